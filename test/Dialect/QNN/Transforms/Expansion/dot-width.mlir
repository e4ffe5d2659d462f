// RUN: qnn-opt %s --qnn-expand-zero-points=dot-width=4 | FileCheck %s

// The bias is that of K = 3: 3 * 10 * 7 - 10 * 6.
// CHECK-LABEL: @three
// CHECK: %[[X:.*]] = tensor.pad %arg0 low[0, 0] high[0, 1]
// CHECK: %[[W:.*]] = qnn.constant dense<{{\[\[}}1, 2, 3, 0]]>
// CHECK: qnn.dense %[[X]], %[[W]] :
// CHECK: qnn.constant dense<150>
func.func @three(%x: tensor<4x3xi8>) -> tensor<4x1xi32> {
  %w = qnn.constant dense<[[1, 2, 3]]> : tensor<1x3xi8>
  %zx = qnn.constant dense<10> : tensor<i32>
  %zw = qnn.constant dense<7> : tensor<i32>
  %y = qnn.dense %x, %w input_zero_point(%zx) weight_zero_point(%zw)
      : tensor<4x3xi8>, tensor<1x3xi8> -> tensor<4x1xi32>
  return %y : tensor<4x1xi32>
}

// CHECK-LABEL: @thirteen
// CHECK: qnn.conv2d {{.*}} : tensor<1x5x5x16xi8>, tensor<2x1x1x16xi8>
func.func @thirteen(%x: tensor<1x5x5x13xi8>, %w: tensor<2x1x1x13xi8>) -> tensor<1x5x5x2xi32> {
  %y = qnn.conv2d %x, %w : tensor<1x5x5x13xi8>, tensor<2x1x1x13xi8> -> tensor<1x5x5x2xi32>
  return %y : tensor<1x5x5x2xi32>
}

// CHECK-LABEL: @eight
// CHECK-NEXT: qnn.batch_matmul %arg0, %arg1
func.func @eight(%x: tensor<3x8xi8>, %w: tensor<8x2xi8>) -> tensor<3x2xi32> {
  %y = qnn.batch_matmul %x, %w : tensor<3x8xi8>, tensor<8x2xi8> -> tensor<3x2xi32>
  return %y : tensor<3x2xi32>
}
