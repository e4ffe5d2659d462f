// DEFINE: %{compile} = qnn-compile %s -o %t.o

// RUN: %{compile} --target=aarch64-dotprd 2>&1 | FileCheck %s -DPART=dotprd -DNAME=aarch64-dotprod
// RUN: %{compile} --target=aarch64-linux-dotprod 2>&1 | FileCheck %s -DPART=dotprod -DNAME=aarch64-dotprod
// RUN: %{compile} --target=x86_64-avx2 --engine=linalg 2>&1 | FileCheck %s -DPART=avx2 -DNAME=x86-64-avx2
// RUN: %{compile} --target=hexagon-v65 2>&1 | FileCheck %s -DPART=v65 -DNAME=hexagon-v66
// RUN: qnn-opt %s --qnn-pipeline=target=x86_64-avx2 2>&1 | FileCheck %s -DPART=avx2 -DNAME=x86-64-avx2
// CHECK: warning: {{.*}} is no target's name, and as a triple its '[[PART]]' means nothing{{.*}}did you mean '[[NAME]]'?
// CHECK-NOT: warning

// RUN: not %{compile} --target=x86-64-avx512vni 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: unknown target {{.*}} the nearest name is 'x86-64-avx512vnni'

// RUN: %{compile} --target=wasm32 2>&1 | count 0
// RUN: %{compile} --target=wasm32-unknown-unknown 2>&1 | count 0
// RUN: %{compile} --target=wasm32-wasip1 2>&1 | count 0
// RUN: %{compile} --target=riscv32-esp-elf 2>&1 | count 0
// RUN: %{compile} --target=thumbv7em-none-eabi 2>&1 | count 0
// RUN: %{compile} --target=aarch64-none 2>&1 | count 0
// RUN: %{compile} --target=aarch64-linux-android24 2>&1 | count 0
// RUN: %{compile} --target=arm64-apple-ios17.0-simulator 2>&1 | count 0
// RUN: %{compile} --target=x86_64-alpine-linux-musl 2>&1 | count 0
// RUN: %{compile} --target=x86_64-w64-mingw32 2>&1 | count 0

func.func @main(%x: tensor<4xi8>) -> tensor<4xi8> {
  return %x : tensor<4xi8>
}
