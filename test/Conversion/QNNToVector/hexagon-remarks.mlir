// RUN: qnn-opt --convert-qnn-to-vector="target=hexagon-v66 remarks" --verify-diagnostics %s \
// RUN:   | FileCheck %s --implicit-check-not=qnn.fused

// CHECK-LABEL: func @float_product
// CHECK: qnn.dense
func.func @float_product(%x: tensor<2x8xf32>, %w: tensor<4x8xf32>) -> tensor<2x4xf32> {
  // expected-remark @below {{no tuned kernel: 'qnn.dense' has no vector form on this target}}
  %a = qnn.fused {
    %0 = qnn.dense %x, %w : tensor<2x8xf32>, tensor<4x8xf32> -> tensor<2x4xf32>
    qnn.yield %0 : tensor<2x4xf32>
  } : tensor<2x4xf32>
  return %a : tensor<2x4xf32>
}

// The product and the narrowing keep their kernel.
// CHECK-LABEL: func @wide_table
// CHECK: call @kernel
// CHECK: %[[BYTES:.*]] = bufferization.to_tensor {{.*}} to tensor<2x4xi8>
// CHECK: %[[FOUND:.*]] = qnn.lookup %[[BYTES]]
// CHECK: %[[RESULT:.*]] = qnn.clamp %[[FOUND]]
// CHECK: return %[[RESULT]]
func.func @wide_table(%x: tensor<2x8xi8>, %table: tensor<256xi16>) -> tensor<2x4xi16> {
  %w = qnn.constant dense<3> : tensor<4x8xi8>
  // expected-remark @below {{the kernel ends early: 'qnn.lookup' has no vector form on this target}}
  %a = qnn.fused {
    %0 = qnn.dense %x, %w : tensor<2x8xi8>, tensor<4x8xi8> -> tensor<2x4xi32>
    %1 = qnn.narrow %0 : tensor<2x4xi32> -> tensor<2x4xi8>
    %2 = qnn.lookup %1, %table : tensor<2x4xi8>, tensor<256xi16> -> tensor<2x4xi16>
    %3 = qnn.clamp %2, 0, 5 : tensor<2x4xi16>
    qnn.yield %3 : tensor<2x4xi16>
  } : tensor<2x4xi16>
  return %a : tensor<2x4xi16>
}
