func.func @main(%x: tensor<8x64xf32>, %w: tensor<32x64xf32>) -> tensor<8x32xf32> {
  %0 = qnn.dense %x, %w : tensor<8x64xf32>, tensor<32x64xf32> -> tensor<8x32xf32>
  return %0 : tensor<8x32xf32>
}
