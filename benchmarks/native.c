//===- native.c - What the race needs beside Python -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#define _GNU_SOURCE
#include "QNN/Runtime/qnn_thread_pool.h"
#include "QNN/Runtime/qnn_threads.h"

#include <time.h>

const qnn_threads *create_threads(int32_t count) {
  qnn_thread_pool *pool = qnn_thread_pool_create(count);
  return pool ? &pool->threads : NULL;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void note_time(void *starts, int32_t layer) {
  ((double *)starts)[layer] = now();
}

/* One thread, which writes the time at which each layer starts. */
const qnn_threads *create_profiler(double *starts) {
  static qnn_profiled_threads threads = {{NULL, NULL, 1}, note_time, NULL};
  threads.profiler = starts;
  return &threads.threads;
}

#if defined(__x86_64__) && defined(__linux__)
#include <asm/prctl.h>
#include <cpuid.h>
#include <signal.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#define FOUR(STEP, A, B, C, D) STEP(A) STEP(B) STEP(C) STEP(D)
#define TWELVE(STEP)                                                           \
  FOUR(STEP, 0, 1, 2, 3) FOUR(STEP, 4, 5, 6, 7) FOUR(STEP, 8, 9, 10, 11)
#define VNNI_512(N) "vpdpbusd %%zmm14, %%zmm15, %%zmm" #N "\n"
#define VNNI_256(N) "%{vex%} vpdpbusd %%ymm14, %%ymm15, %%ymm" #N "\n"
#define MADD_256(N)                                                            \
  "vpmaddwd %%ymm14, %%ymm15, %%ymm13\n"                                       \
  "vpaddd %%ymm13, %%ymm" #N ", %%ymm" #N "\n"
#define RUN(STEP)                                                              \
  for (int i = 0; i < ROUNDS; ++i)                                             \
  __asm__ volatile(TWELVE(STEP)::                                              \
                       : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5",       \
                         "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11",     \
                         "xmm13")

enum { ROUNDS = 1000000 };

/* Exact multiply-accumulates a second on registers alone, with the best dot
 * that CPUID admits to; 0 without AVX2. */
double measure_peak(void) {
  unsigned eax, ebx, ecx, edx, extended, unused;
  __cpuid_count(7, 1, extended, unused, unused, unused);
  __cpuid_count(7, 0, eax, ebx, ecx, edx);
  double start = now(), products = 0;
  if (ecx & bit_AVX512VNNI) {
    RUN(VNNI_512);
    products = 64;
  } else if (extended & bit_AVXVNNI) {
    RUN(VNNI_256);
    products = 32;
  } else if (ebx & bit_AVX2) {
    RUN(MADD_256);
    products = 16;
  } else {
    return 0;
  }
  __asm__ volatile("vzeroupper");
  return 12 * products * ROUNDS / (now() - start);
}

static void answer_cpuid(int number, siginfo_t *info, void *context) {
  greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const unsigned char *code = (const unsigned char *)registers[REG_RIP];
  if (info->si_code != SI_KERNEL || code[0] != 0x0f || code[1] != 0xa2) {
    signal(number, SIG_DFL);
    return;
  }
  unsigned leaf = registers[REG_RAX], subleaf = registers[REG_RCX];
  unsigned eax, ebx, ecx, edx;
  syscall(SYS_arch_prctl, ARCH_SET_CPUID, 1);
  __cpuid_count(leaf, subleaf, eax, ebx, ecx, edx);
  syscall(SYS_arch_prctl, ARCH_SET_CPUID, 0);
  if (leaf == 7 && subleaf == 0) {
    ebx &= ~(bit_AVX512F | bit_AVX512DQ | bit_AVX512IFMA | bit_AVX512CD |
             bit_AVX512BW | bit_AVX512VL);
    ecx = edx = 0;
  } else if (leaf == 7) {
    eax = edx = 0;
  }
  registers[REG_RAX] = eax;
  registers[REG_RBX] = ebx;
  registers[REG_RCX] = ecx;
  registers[REG_RDX] = edx;
  registers[REG_RIP] += 2;
}

/* Makes CPUID, in this process, deny everything newer than AVX2. It is the only
 * way to limit runtimes that have no option for it. Returns 0 on success. */
int limit_to_avx2(void) {
  struct sigaction action = {.sa_sigaction = answer_cpuid,
                             .sa_flags = SA_SIGINFO};
  return sigaction(SIGSEGV, &action, NULL) ||
         syscall(SYS_arch_prctl, ARCH_SET_CPUID, 0);
}
#else
double measure_peak(void) { return 0; }
int limit_to_avx2(void) { return 1; }
#endif
