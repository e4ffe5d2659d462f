// RUN: qnn-opt %s --qnn-fold-qdq=scope=exact --qnn-fold-constants | FileCheck %s

// Each column becomes a row of nibbles plus 8: 9 and 10 make 169.
// CHECK-LABEL: @along_the_depth
//       CHECK:   qnn.constant dense<{{\[\[}}169, 203], [103, 5]]> : tensor<2x2xui8>
//       CHECK:   qnn.block_dense
//   CHECK-NOT:   zero_points
func.func @along_the_depth(%x: tensor<3x4xf32>) -> tensor<3x2xf32> {
  %w = qnn.constant dense<[[1, -1], [2, -2], [3, -3], [4, -8]]> : tensor<4x2xi4>
  %s = qnn.constant dense<[[0.5, 1.0], [2.0, 3.0]]> : tensor<2x2xf32>
  %z = qnn.constant dense<0> : tensor<2x2xi32>
  %r = qnn.dequantize %w from(%s : tensor<2x2xf32>, %z : tensor<2x2xi32>) {axis = 0, block_size = 2}
      : tensor<4x2xi4> -> tensor<4x2xf32>
  %y = qnn.batch_matmul %x, %r : tensor<3x4xf32>, tensor<4x2xf32> -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @along_the_results
//   CHECK-NOT:   qnn.block_dense
func.func @along_the_results(%x: tensor<3x2xf32>) -> tensor<3x4xf32> {
  %w = qnn.constant dense<[[1, -1], [2, -2], [3, -3], [4, -8]]> : tensor<4x2xi4>
  %s = qnn.constant dense<[[0.5, 1.0], [2.0, 3.0]]> : tensor<2x2xf32>
  %z = qnn.constant dense<0> : tensor<2x2xi32>
  %r = qnn.dequantize %w from(%s : tensor<2x2xf32>, %z : tensor<2x2xi32>) {axis = 0, block_size = 2}
      : tensor<4x2xi4> -> tensor<4x2xf32>
  %y = qnn.dense %x, %r : tensor<3x2xf32>, tensor<4x2xf32> -> tensor<3x4xf32>
  return %y : tensor<3x4xf32>
}
