// Every op of version 1 of the dialect. Saved files are never edited.

func.func @main() -> (
    tensor<4xi8>, tensor<3xf32>, tensor<3xui8>, tensor<3xf32>, tensor<2xf32>, tensor<4xi8>,
    tensor<1x2x2x1xi32>, tensor<1x1x5x1xi32>, tensor<1x2xi32>, tensor<2x1x1xi32>,
    tensor<2x2xi32>, tensor<3xi8>, tensor<2xi8>, tensor<2xi8>, tensor<2xi8>, tensor<3xui8>,
    tensor<4xui8>, tensor<2xi16>, tensor<1x1x3x1xi8>, tensor<1x1x2x1xi8>, tensor<2x1xi8>,
    tensor<3xui8>, tensor<1x1x2x1xi32>, tensor<2xui8>, tensor<3xi8>, tensor<5xui8>,
    tensor<1x1x3x1xi8>, tensor<1x1xi8>, tensor<3xi8>, tensor<3xui8>) {
  %s0.00390625 = qnn.constant dense<0.00390625> : tensor<f32>
  %s0.01 = qnn.constant dense<0.01> : tensor<f32>
  %s0.25 = qnn.constant dense<0.25> : tensor<f32>
  %s0.5 = qnn.constant dense<0.5> : tensor<f32>
  %s1.0 = qnn.constant dense<1.0> : tensor<f32>
  %s2.0 = qnn.constant dense<2.0> : tensor<f32>
  %z0 = qnn.constant dense<0> : tensor<i32>
  %z1 = qnn.constant dense<1> : tensor<i32>
  %z128 = qnn.constant dense<128> : tensor<i32>

  %quantize.x = qnn.constant dense<[0.25, 0.75, -0.25, 100.0]> : tensor<4xf32>
  %quantize = qnn.quantize %quantize.x to(%s0.5, %z1) onnx : tensor<4xf32> -> tensor<4xi8>

  %dequantize.x = qnn.constant dense<[0, 128, 255]> : tensor<3xui8>
  %dequantize = qnn.dequantize %dequantize.x from(%s0.5, %z128) : tensor<3xui8> -> tensor<3xf32>

  %dynamic_quantize.x = qnn.constant dense<[-102.0, 0.0, 408.0]> : tensor<3xf32>
  %dynamic_quantize, %dynamic_quantize.scale, %dynamic_quantize.zero_point = qnn.dynamic_quantize %dynamic_quantize.x
      : (tensor<3xf32>) -> (tensor<3xui8>, tensor<f32>, tensor<i32>)

  %simulated_quantize.x = qnn.constant dense<[0.25, -0.75, 100.0]> : tensor<3xf32>
  %simulated_quantize = qnn.simulated_quantize %simulated_quantize.x to(%s0.5, %z1) as i8 : tensor<3xf32>

  %simulated_dequantize.x = qnn.constant dense<[2.0, -1.0]> : tensor<2xf32>
  %simulated_dequantize = qnn.simulated_dequantize %simulated_dequantize.x from(%s0.5, %z1) as i8 : tensor<2xf32>

  %requantize.x = qnn.constant dense<[5, -5, 6, 1000]> : tensor<4xi32>
  %requantize = qnn.requantize %requantize.x from(%s0.25, %z0) to(%s1.0, %z0) tflite
      : tensor<4xi32> -> tensor<4xi8>

  %conv2d.x = qnn.constant dense<[[[[1], [2]], [[3], [4]]]]> : tensor<1x2x2x1xui8>
  %conv2d.w = qnn.constant dense<1> : tensor<1x2x2x1xi8>
  %conv2d = qnn.conv2d %conv2d.x, %conv2d.w input_zero_point(%z1) {padding = array<i64: 0, 0, 1, 1>}
      : tensor<1x2x2x1xui8>, tensor<1x2x2x1xi8> -> tensor<1x2x2x1xi32>

  %conv2d_transpose.x = qnn.constant dense<[[[[1], [2]]]]> : tensor<1x1x2x1xi8>
  %conv2d_transpose.w = qnn.constant dense<[[[[1], [10], [100]]]]> : tensor<1x1x3x1xi8>
  %conv2d_transpose = qnn.conv2d_transpose %conv2d_transpose.x, %conv2d_transpose.w {strides = array<i64: 1, 2>}
      : tensor<1x1x2x1xi8>, tensor<1x1x3x1xi8> -> tensor<1x1x5x1xi32>

  %dense.x = qnn.constant dense<[[1, 2, 3]]> : tensor<1x3xui8>
  %dense.w = qnn.constant dense<[[1, 1, 1], [1, 0, -1]]> : tensor<2x3xi8>
  %dense = qnn.dense %dense.x, %dense.w input_zero_point(%z1)
      : tensor<1x3xui8>, tensor<2x3xi8> -> tensor<1x2xi32>

  %batch_matmul.x = qnn.constant dense<[[[1, 2]], [[3, 4]]]> : tensor<2x1x2xi8>
  %batch_matmul.w = qnn.constant dense<[[10], [1]]> : tensor<2x1xi8>
  %batch_matmul = qnn.batch_matmul %batch_matmul.x, %batch_matmul.w
      : tensor<2x1x2xi8>, tensor<2x1xi8> -> tensor<2x1x1xi32>

  %bias_add.x = qnn.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %bias_add.b = qnn.constant dense<[10, 20]> : tensor<2xi32>
  %bias_add = qnn.bias_add %bias_add.x, %bias_add.b : tensor<2x2xi32>, tensor<2xi32>

  %add.a = qnn.constant dense<[1, 3, 100]> : tensor<3xi8>
  %add.b = qnn.constant dense<[2, 2, 100]> : tensor<3xi8>
  %add = qnn.add %add.a from(%s1.0, %z0), %add.b from(%s1.0, %z0) to(%s2.0, %z0) onnx
      : tensor<3xi8>, tensor<3xi8> -> tensor<3xi8>

  %sub.a = qnn.constant dense<[3, -3]> : tensor<2xi8>
  %sub.b = qnn.constant dense<1> : tensor<i8>
  %sub = qnn.sub %sub.a from(%s1.0, %z0), %sub.b from(%s1.0, %z0) to(%s2.0, %z0)
      tvm_tonearest : tensor<2xi8>, tensor<i8> -> tensor<2xi8>

  %mul.a = qnn.constant dense<[3, -3]> : tensor<2xi8>
  %mul.b = qnn.constant dense<5> : tensor<1xi8>
  %mul = qnn.mul %mul.a from(%s0.5, %z0), %mul.b from(%s1.0, %z0) to(%s1.0, %z0) tflite
      : tensor<2xi8>, tensor<1xi8> -> tensor<2xi8>

  %prelu.a = qnn.constant dense<[4, -4]> : tensor<2xi8>
  %prelu.b = qnn.constant dense<1> : tensor<1xi8>
  %prelu = qnn.prelu %prelu.a from(%s1.0, %z0), %prelu.b from(%s0.25, %z0) to(%s1.0, %z0) onnx
      : tensor<2xi8>, tensor<1xi8> -> tensor<2xi8>

  %clamp.x = qnn.constant dense<[0, 100, 255]> : tensor<3xui8>
  %clamp = qnn.clamp %clamp.x, 3, 200 : tensor<3xui8>

  %activation.x = qnn.constant dense<[-128, 0, 2, 127]> : tensor<4xi8>
  %activation = qnn.activation sigmoid %activation.x from(%s0.5, %z0) to(%s0.01, %z0) onnx
      : tensor<4xi8> -> tensor<4xui8>

  %lookup.x = qnn.constant dense<[0, -1]> : tensor<2xi8>
  %lookup.table = tensor.generate {
  ^bb0(%lookup.i: index):
    %lookup.entry = arith.index_cast %lookup.i : index to i16
    tensor.yield %lookup.entry : i16
  } : tensor<256xi16>
  %lookup = qnn.lookup %lookup.x, %lookup.table : tensor<2xi8>, tensor<256xi16> -> tensor<2xi16>

  %max_pool.x = qnn.constant dense<[[[[-5], [-3], [-9]]]]> : tensor<1x1x3x1xi8>
  %max_pool = qnn.max_pool %max_pool.x {window = array<i64: 1, 2>, padding = array<i64: 0, 0, 0, 1>}
      : tensor<1x1x3x1xi8> -> tensor<1x1x3x1xi8>

  %avg_pool.x = qnn.constant dense<[[[[-2], [-3], [8]]]]> : tensor<1x1x3x1xi8>
  %avg_pool = qnn.avg_pool %avg_pool.x from(%s1.0, %z0) to(%s1.0, %z0) tflite
      {window = array<i64: 1, 2>} : tensor<1x1x3x1xi8> -> tensor<1x1x2x1xi8>

  %mean.x = qnn.constant dense<[[1, 2], [10, 30]]> : tensor<2x2xi8>
  %mean = qnn.mean %mean.x from(%s1.0, %z0) to(%s0.5, %z0) onnx {axes = array<i64: 1>}
      : tensor<2x2xi8> -> tensor<2x1xi8>

  %softmax.x = qnn.constant dense<[9, 9, -100]> : tensor<3xi8>
  %softmax = qnn.softmax %softmax.x from(%s0.5, %z0) to(%s0.00390625, %z0) tflite
      : tensor<3xi8> -> tensor<3xui8>

  %sum_pool.x = qnn.constant dense<[[[[200], [100], [1]]]]> : tensor<1x1x3x1xui8>
  %sum_pool = qnn.sum_pool %sum_pool.x {window = array<i64: 1, 2>}
      : tensor<1x1x3x1xui8> -> tensor<1x1x2x1xi32>

  %constant = qnn.constant dense<[0, 255]> : tensor<2xui8>

  %concatenate.a = qnn.constant dense<[1, 2]> : tensor<2xi8>
  %concatenate.b = qnn.constant dense<[5]> : tensor<1xi8>
  %concatenate = qnn.concatenate %concatenate.a, %concatenate.b from([%s1.0, %s2.0], [%z0, %z1]) to(%s1.0, %z0) onnx
      {axis = 0} : tensor<2xi8>, tensor<1xi8> -> tensor<3xi8>

  %pad.x = qnn.constant dense<[1, 2]> : tensor<2xui8>
  %pad = qnn.pad %pad.x, %z128 low [1] high [2] : tensor<2xui8> -> tensor<5xui8>

  %resize.x = qnn.constant dense<[[[[0], [5]]]]> : tensor<1x1x2x1xi8>
  %resize = qnn.resize bilinear align_corners %resize.x tflite
      : tensor<1x1x2x1xi8> -> tensor<1x1x3x1xi8>

  %fused.x = qnn.constant dense<[[3, 4]]> : tensor<1x2xi8>
  %fused = qnn.fused {
    %fused.sum = qnn.dense %fused.x, %fused.x : tensor<1x2xi8>, tensor<1x2xi8> -> tensor<1x1xi32>
    %fused.narrow = qnn.narrow %fused.sum zero_point(%z1) : tensor<1x1xi32> -> tensor<1x1xi8>
    qnn.yield %fused.narrow : tensor<1x1xi8>
  } : tensor<1x1xi8>

  %rescale.x = qnn.constant dense<[2, -2, 1000]> : tensor<3xi32>
  %rescale.m = qnn.constant dense<3> : tensor<i32>
  %rescale.n = qnn.constant dense<2> : tensor<i32>
  %rescale = qnn.rescale upward %rescale.x multiplier(%rescale.m) shift(%rescale.n)
      : tensor<3xi32> -> tensor<3xi8>

  %narrow.x = qnn.constant dense<[0.5, 1.5, -7.0]> : tensor<3xf32>
  %narrow = qnn.narrow %narrow.x zero_point(%z1) : tensor<3xf32> -> tensor<3xui8>

  return
    %quantize, %dequantize, %dynamic_quantize, %simulated_quantize, %simulated_dequantize,
    %requantize, %conv2d, %conv2d_transpose, %dense, %batch_matmul, %bias_add, %add, %sub, %mul,
    %prelu, %clamp, %activation, %lookup, %max_pool, %avg_pool, %mean, %softmax, %sum_pool,
    %constant, %concatenate, %pad, %resize, %fused, %rescale, %narrow
    :
    tensor<4xi8>, tensor<3xf32>, tensor<3xui8>, tensor<3xf32>, tensor<2xf32>, tensor<4xi8>,
    tensor<1x2x2x1xi32>, tensor<1x1x5x1xi32>, tensor<1x2xi32>, tensor<2x1x1xi32>,
    tensor<2x2xi32>, tensor<3xi8>, tensor<2xi8>, tensor<2xi8>, tensor<2xi8>, tensor<3xui8>,
    tensor<4xui8>, tensor<2xi16>, tensor<1x1x3x1xi8>, tensor<1x1x2x1xi8>, tensor<2x1xi8>,
    tensor<3xui8>, tensor<1x1x2x1xi32>, tensor<2xui8>, tensor<3xi8>, tensor<5xui8>,
    tensor<1x1x3x1xi8>, tensor<1x1xi8>, tensor<3xi8>, tensor<3xui8>
}
