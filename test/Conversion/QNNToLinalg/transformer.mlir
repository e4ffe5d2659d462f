// RUN: qnn-opt --convert-qnn-to-linalg %s | FileCheck %s --implicit-check-not=qnn.block --implicit-check-not=qnn.attention

// The weights stay packed, and no tensor holds the blocks' sums.
// CHECK-LABEL: @rounded
//   CHECK-NOT:   tensor<?x2x5x
//       CHECK:   iterator_types = ["parallel", "reduction", "parallel"]
//       CHECK:     scf.for
//       CHECK:       tensor.extract {{.*}} : tensor<4x5xi8>
func.func @rounded(%x: tensor<?x7xf32>, %w: tensor<5x4xui8>, %s: tensor<5x2xf32>) -> tensor<?x5xf32> {
  %y = qnn.block_dense %x, %w scales(%s : tensor<5x2xf32>) {bits = 4, block_size = 4, round_input}
      : tensor<?x7xf32>, tensor<5x4xui8> -> tensor<?x5xf32>
  return %y : tensor<?x5xf32>
}

// CHECK-LABEL: @rows
//       CHECK:   linalg.generic {{.*}} outs({{.*}} : tensor<?x7xf32>)
func.func @rows(%i: tensor<?xi64>, %w: tensor<5x4xui8>, %s: tensor<5x2xf32>) -> tensor<?x7xf32> {
  %y = qnn.block_gather %i, %w scales(%s : tensor<5x2xf32>) {bits = 4, block_size = 4, depth = 7}
      : tensor<?xi64>, tensor<5x4xui8> -> tensor<?x7xf32>
  return %y : tensor<?x7xf32>
}

// Grouped keys are not repeated.
// CHECK-LABEL: @grouped
//       CHECK:   linalg.generic {{.*}} ins({{.*}} : tensor<1x2x3x?x8xf32>, tensor<1x2x?x8xf32>)
func.func @grouped(%q: tensor<1x6x?x8xf32>, %k: tensor<1x2x?x8xf32>) -> tensor<1x6x?x8xf32> {
  %y = qnn.attention %q, %k, %k {after = 0}
      : tensor<1x6x?x8xf32>, tensor<1x2x?x8xf32>, tensor<1x2x?x8xf32> -> tensor<1x6x?x8xf32>
  return %y : tensor<1x6x?x8xf32>
}
