//===- startup.c - From reset to main -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include <stdint.h>
#include <unistd.h>

extern char dataStart[], dataEnd[], dataInFlash[], end[], stackTop[];
void initialise_monitor_handles(void);
int main(void);

void reset(void) {
  // CPACR turns on the FPU.
  *(volatile uint32_t *)0xE000ED88 |= 0xF << 20;
  __asm__ volatile("dsb; isb");
  const char *from = dataInFlash;
  for (char *to = dataStart; to != dataEnd; ++to)
    *to = *from++;
  for (char *to = dataEnd; to != end; ++to)
    *to = 0;
  initialise_monitor_handles();
  _exit(main());
}

static void fault(void) { _exit(2); }

__attribute__((section(".vectors"))) const struct {
  void *stack;
  void (*handlers[3])(void);
} vectors = {stackTop, {reset, fault, fault}};
