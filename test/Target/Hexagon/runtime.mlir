// The object defines all that it calls, and keeps those names to itself.
// RUN: qnn-compile %s --name=m --target=hexagon-v66 -o %t.o 2>&1 | count 0
// RUN: llvm-nm %t.o | FileCheck %s --implicit-check-not=' U '
// RUN: qnn-compile %s --name=m --target=hexagon-unknown-elf:hexagonv66:-small-data \
// RUN:   --engine=linalg -o %t.o 2>&1 | count 0
// RUN: llvm-nm %t.o | FileCheck %s --implicit-check-not=' U '

// CHECK-DAG: t __hexagon_divdf3
// CHECK-DAG: t __hexagon_divdi3
// CHECK-DAG: t __hexagon_muldf3
// CHECK-DAG: t __truncdfhf2
// CHECK-DAG: t memcpy
// CHECK-DAG: t sqrt

func.func @main(%x: tensor<300xf64>, %n: tensor<300xi64>, %d: tensor<300xi64>)
    -> (tensor<300xf64>, tensor<300xi64>, tensor<300xi64>) {
  %0 = math.sqrt %x : tensor<300xf64>
  %1 = arith.mulf %0, %x : tensor<300xf64>
  %2 = arith.divf %0, %1 : tensor<300xf64>
  %3 = arith.truncf %2 : tensor<300xf64> to tensor<300xf16>
  %4 = arith.extf %3 : tensor<300xf16> to tensor<300xf64>
  %5 = arith.divsi %n, %d : tensor<300xi64>
  return %4, %5, %d : tensor<300xf64>, tensor<300xi64>, tensor<300xi64>
}
