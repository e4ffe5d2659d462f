!image = tensor<1x8x8x4xui8>
!sums = tensor<1x8x8x4xi32>

func.func @main(%x: tensor<1x8x8x4xf32>) -> tensor<1x2xui8> {
  %s = qnn.constant dense<0.5> : tensor<f32>
  %sw = qnn.constant dense<[0.01, 0.02, 0.03, 0.04]> : tensor<4xf32>
  %sd = qnn.constant dense<0.01> : tensor<f32>
  %z = qnn.constant dense<7> : tensor<i32>
  %zero = qnn.constant dense<0> : tensor<i32>
  %w = qnn.constant dense<3> : tensor<4x3x3x4xi8>
  %wd = qnn.constant dense<3> : tensor<2x4xi8>
  %b = qnn.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %k = qnn.constant dense<[9, 8, 7, 6]> : tensor<4xui8>
  %q = qnn.quantize %x to(%s, %z) tflite : tensor<1x8x8x4xf32> -> !image loc("in\"put")
  %0 = qnn.pad %q, %z low [0, 1, 1, 0] high [0, 1, 1, 0] : !image -> tensor<1x10x10x4xui8>
  %1 = qnn.conv2d %0, %w input_zero_point(%z) : tensor<1x10x10x4xui8>, tensor<4x3x3x4xi8> -> !sums
  %2 = qnn.bias_add %1, %b : !sums, tensor<4xi32>
  %3 = qnn.requantize %2 from(%s, %zero) weight_scale(%sw : tensor<4xf32>) to(%s, %z) tflite : !sums -> !image
  %4 = qnn.clamp %3, 7, 200 : !image
  %5 = qnn.add %4 from(%s, %z), %q from(%s, %z) to(%s, %z) tflite : !image, !image -> !image
  %6 = qnn.mul %5 from(%s, %z), %k from(%s, %z) to(%s, %z) tflite : !image, tensor<4xui8> -> !image
  %7 = qnn.mean %6 from(%s, %z) to(%s, %z) tflite {axes = array<i64: 1, 2>} : !image -> tensor<1x1x1x4xui8>
  %8 = tensor.collapse_shape %7 [[0, 1, 2], [3]] : tensor<1x1x1x4xui8> into tensor<1x4xui8>
  %9 = qnn.dense %8, %wd input_zero_point(%z) : tensor<1x4xui8>, tensor<2x4xi8> -> tensor<1x2xi32>
  %y = qnn.requantize %9 from(%s, %zero) weight_scale(%sd) to(%sd, %zero) tflite : tensor<1x2xi32> -> tensor<1x2xui8>
  return %y : tensor<1x2xui8>
}
