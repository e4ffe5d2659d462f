// RUN: rm -rf %t && mkdir %t
// RUN: not qnn-compile %s -o %t/a.o --target=aarch64 2>&1 | FileCheck %s
// RUN: ls -A %t | count 0

// CHECK: error: cannot generate code for 'aarch64': Cannot select
func.func @main(%x: tensor<i32>) -> tensor<i32> {
  %0 = tensor.extract %x[] : tensor<i32>
  %1 = llvm.call_intrinsic "llvm.x86.bmi.pdep.32"(%0, %0) : (i32, i32) -> i32
  %2 = tensor.from_elements %1 : tensor<i32>
  return %2 : tensor<i32>
}
