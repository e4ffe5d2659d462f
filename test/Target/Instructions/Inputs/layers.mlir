// A convolution with TFLite's rounding and a table, and a dense layer with ONNX's.
!image = tensor<1x8x8x32xi8>
!sums = tensor<1x8x8x32xi32>
func.func @main(%x: !image, %y: tensor<8x64xui8>, %table: tensor<256xi8>) -> (!image, tensor<8x32xui8>) {
  %s = qnn.constant dense<0.05> : tensor<f32>
  %sw = qnn.constant dense<0.0013> : tensor<f32>
  %z0 = qnn.constant dense<0> : tensor<i32>
  %z = qnn.constant dense<7> : tensor<i32>
  %w = qnn.constant dense<3> : tensor<32x1x1x32xi8>
  %0 = qnn.conv2d %x, %w : !image, tensor<32x1x1x32xi8> -> !sums
  %1 = qnn.requantize %0 from(%s, %z0) weight_scale(%sw) to(%s, %z) tflite : !sums -> !image
  %2 = qnn.lookup %1, %table : !image, tensor<256xi8> -> !image

  %v = qnn.constant dense<-5> : tensor<32x64xi8>
  %3 = qnn.dense %y, %v input_zero_point(%z) : tensor<8x64xui8>, tensor<32x64xi8> -> tensor<8x32xi32>
  %4 = qnn.requantize %3 from(%s, %z0) weight_scale(%sw) to(%s, %z) onnx : tensor<8x32xi32> -> tensor<8x32xui8>
  return %2, %4 : !image, tensor<8x32xui8>
}
