// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: qnn-compile %s -o 2nd-try.o --max-threads=2
// RUN: FileCheck %s < 2nd-try.h
// RUN: llvm-nm --extern-only --defined-only 2nd-try.o | FileCheck %s --check-prefix=SYMBOLS
// RUN: qnn-compile %s -o net.ll --target=x86-64-avx512vnni --engine=linalg
// RUN: FileCheck %s --check-prefix=IR --implicit-check-not=fmuladd --implicit-check-not=malloc < net.ll
// RUN: qnn-compile %s -o - --emit=asm --name=net --target=aarch64 --engine=linalg \
// RUN:   | FileCheck %s --check-prefix=ASM --implicit-check-not=fmla --implicit-check-not=fmadd
// RUN: qnn-compile %s -o - --emit=llvm --name=net --target=riscv32-unknown-elf::+m,+f \
// RUN:   | FileCheck %s --check-prefix=SMALL
// RUN: qnn-compile %s -o - --stop-after-stage=arena | FileCheck %s --check-prefix=ARENA
// RUN: qnn-opt %s -qnn-pipeline='name=net engine=linalg' | FileCheck %s --check-prefix=PIPELINE
// RUN: qnn-compile --help | FileCheck %s --check-prefix=HELP --implicit-check-not=amdgpu
// RUN: qnn-compile --version | FileCheck %s --check-prefix=VERSION

// CHECK: #define MODEL_2ND_TRY_MAX_THREADS 2
// CHECK: int model_2nd_try_run(void *arena,
// CHECK: #define MODEL_2ND_TRY_INPUT0_NAME "*/\042\012\077\077/\134"
// CHECK-NEXT: #define MODEL_2ND_TRY_INPUT0_TYPE float
// CHECK: #define MODEL_2ND_TRY_INPUT0_SHAPE {2, 64}
// CHECK: #define MODEL_2ND_TRY_INPUT0_BYTES 512
// CHECK: #define MODEL_2ND_TRY_OUTPUT1_TYPE uint8_t
// CHECK: #define MODEL_2ND_TRY_OUTPUT1_SCALE 2.50000000e-01f
// CHECK-NEXT: #define MODEL_2ND_TRY_OUTPUT1_ZERO_POINT (3)

// SYMBOLS-NOT: {{.}}
// SYMBOLS: {{^.*}} T model_2nd_try_arena_size
// SYMBOLS-NEXT: T model_2nd_try_can_run
// SYMBOLS-NEXT: T model_2nd_try_init
// SYMBOLS-NEXT: T model_2nd_try_run
// SYMBOLS-NOT: {{.}}

// IR: fmul <16 x float>
// IR: "min-legal-vector-width"="512" "prefer-vector-width"="512"
// ASM: fmul v{{[0-9]+}}.4s
// SMALL: i32 @net_arena_size()
// ARENA: qnn.arena_bytes
// PIPELINE: llvm.func @net_run
// HELP: --max-threads
// VERSION: qnn-mlir {{[0-9.]+}} (LLVM {{[0-9.]+}}

// RUN: mkdir failures && cd failures
// RUN: not qnn-compile %s -o a.o --name='a;b' 2>&1 | FileCheck %s --check-prefix=NAME
// RUN: not qnn-compile %s -o a.o --target=aarch65 2>&1 | FileCheck %s --check-prefix=TARGET
// RUN: not qnn-compile %s -o a.o --target=x86_64-linux:z80 2>&1 | FileCheck %s --check-prefix=CPU
// RUN: not qnn-compile %s -o a.o --target=x86_64-linux::+avx9 2>&1 | FileCheck %s --check-prefix=FEATURE
// RUN: not qnn-compile %s -o a.o --target=powerpc64-linux 2>&1 | FileCheck %s --check-prefix=ENDIAN
// RUN: not qnn-compile %s -o a.o --engine=reference 2>&1 | FileCheck %s --check-prefix=ENGINE
// RUN: not qnn-compile %s -o a.o --max-threads=0 2>&1 | FileCheck %s --check-prefix=THREADS
// RUN: not qnn-compile %s -o a.o --input-shape=1x 2>&1 | FileCheck %s --check-prefix=SHAPE
// RUN: not qnn-compile %s -o a.exe 2>&1 | FileCheck %s --check-prefix=EXTENSION
// RUN: not qnn-compile %s -o none/a.o 2>&1 | FileCheck %s --check-prefix=FOLDER
// RUN: ls -A | count 0

// NAME: error: the name 'a;b' must be a letter
// TARGET: error: unknown target 'aarch65'; expected one of host, x86-64,
// CPU: error: unknown CPU 'z80'
// FEATURE: error: unknown feature 'avx9'
// ENDIAN: is not little-endian
// ENGINE: error: the reference engine interprets a model
// THREADS: error: the number of threads must be from 1 to 256
// SHAPE: error: --input-shape takes sizes such as
// EXTENSION: error: -o must end in .o, .so, .wasm, .ptx, .s or .ll
// FOLDER: error: cannot write 'none/a.o': No such file or directory

func.func @main(%x: tensor<2x64xf32> {qnn.name = "*/\"\n??/\\"}, %q: tensor<ui8>)
    -> (tensor<2x64xf32>, tensor<ui8> {qnn.scale = 0.25 : f32, qnn.zero_point = 3 : i32}) {
  %0 = arith.mulf %x, %x : tensor<2x64xf32>
  %1 = arith.addf %0, %x : tensor<2x64xf32>
  return %1, %q : tensor<2x64xf32>, tensor<ui8>
}
