// RUN: qnn-capi-test | FileCheck %s --check-prefix=HANDLE
// HANDLE: qnn: before 0, after 1

// RUN: qnn-capi-test transform %s | FileCheck %s --implicit-check-not=qnn.
// RUN: qnn-capi-test transform %s 'builtin.module(qnn-lowering-pipeline{engine=linalg})' \
// RUN:   | FileCheck %s --implicit-check-not=qnn.
// CHECK: linalg.

// RUN: not qnn-capi-test transform %s 'builtin.module(qnn-pipeline{target=abacus})' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=TARGET
// RUN: not qnn-capi-test compile %s abacus %t.o 2>&1 | FileCheck %s --check-prefix=TARGET
// TARGET: abacus

// RUN: echo '<!DOCTYPE html>' > %t.onnx
// RUN: not qnn-capi-test transform %t.onnx 2>&1 | FileCheck %s --check-prefix=WRONG
// WRONG: .onnx{{.*}}this is not a model

func.func @main(%x: tensor<2x3xi8>, %w: tensor<4x3xi8>) -> tensor<2x4xi32> {
  %y = qnn.dense %x, %w : tensor<2x3xi8>, tensor<4x3xi8> -> tensor<2x4xi32>
  return %y : tensor<2x4xi32>
}
