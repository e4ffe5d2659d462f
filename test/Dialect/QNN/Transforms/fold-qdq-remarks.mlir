// RUN: qnn-opt %s --qnn-fold-qdq --verify-diagnostics -o /dev/null
// RUN: not qnn-opt %s --qnn-fold-qdq=strict 2>&1 | FileCheck %s --check-prefix=STRICT
// RUN: qnn-opt %s --qnn-fold-qdq='round-bias remarks=false' 2>&1 | FileCheck %s --check-prefix=ROUND --implicit-check-not=remark:

// STRICT: error: 'qnn.bias_add' stays in float
// ROUND: qnn.constant dense<[1, -2]> : tensor<2xi32>
func.func @fine_bias(%x: tensor<1x2xi8>, %w: tensor<2x2xi8>) -> tensor<1x2xi8> {
  %s = qnn.constant dense<0.5> : tensor<f32>
  %z = qnn.constant dense<0> : tensor<i32>
  %b = qnn.constant dense<[0.3, -0.4]> : tensor<2xf32>
  %fx = qnn.dequantize %x from(%s, %z) : tensor<1x2xi8> -> tensor<1x2xf32>
  %fw = qnn.dequantize %w from(%s, %z) : tensor<2x2xi8> -> tensor<2x2xf32>
  %0 = qnn.dense %fx, %fw : tensor<1x2xf32>, tensor<2x2xf32> -> tensor<1x2xf32>
  // expected-remark @below {{its bias is no whole number}}
  %1 = qnn.bias_add %0, %b : tensor<1x2xf32>, tensor<2xf32>
  %y = qnn.quantize %1 to(%s, %z) onnx : tensor<1x2xf32> -> tensor<1x2xi8>
  return %y : tensor<1x2xi8>
}

func.func @contractions(%x: tensor<1x2xi8>, %w: tensor<2x2xi8>, %real: tensor<2x2xf32>)
    -> (tensor<2x2xf32>, tensor<1x2xf32>, tensor<1x2xf32>) {
  %s = qnn.constant dense<0.5> : tensor<f32>
  %sk = qnn.constant dense<[0.5, 0.25]> : tensor<2xf32>
  %z = qnn.constant dense<0> : tensor<i32>
  %fx = qnn.dequantize %x from(%s, %z) : tensor<1x2xi8> -> tensor<1x2xf32>
  %fw = qnn.dequantize %w from(%sk : tensor<2xf32>, %z) {axis = 1} : tensor<2x2xi8> -> tensor<2x2xf32>
  // expected-remark @below {{'qnn.dense' stays in float: its input does not come from a per-tensor dequantize}}
  %0 = qnn.dense %real, %fw : tensor<2x2xf32>, tensor<2x2xf32> -> tensor<2x2xf32>
  // expected-remark @below {{its weights do not come from a dequantize}}
  %1 = qnn.dense %fx, %real : tensor<1x2xf32>, tensor<2x2xf32> -> tensor<1x2xf32>
  // expected-remark @below {{its weights' parameters are not per tensor or output channel}}
  %2 = qnn.dense %fx, %fw : tensor<1x2xf32>, tensor<2x2xf32> -> tensor<1x2xf32>
  return %0, %1, %2 : tensor<2x2xf32>, tensor<1x2xf32>, tensor<1x2xf32>
}

func.func @others(%x: tensor<1x2x2x1xi8>)
    -> (tensor<1x2x2x1xf32>, tensor<1x4x4x1xi8>, tensor<1x1x1x1xi8>, tensor<1x2x2x1xi8>) {
  %s = qnn.constant dense<0.5> : tensor<f32>
  %t = qnn.constant dense<0.25> : tensor<f32>
  %z = qnn.constant dense<0> : tensor<i32>
  %f = qnn.dequantize %x from(%s, %z) : tensor<1x2x2x1xi8> -> tensor<1x2x2x1xf32>
  // expected-remark @below {{its result does not go only to one per-tensor quantize}}
  %0 = qnn.activation tanh %f : tensor<1x2x2x1xf32> -> tensor<1x2x2x1xf32>
  // expected-remark @below {{integer resize truncates where quantize rounds}}
  %r = qnn.resize bilinear half_pixel %f onnx : tensor<1x2x2x1xf32> -> tensor<1x4x4x1xf32>
  %1 = qnn.quantize %r to(%s, %z) onnx : tensor<1x4x4x1xf32> -> tensor<1x4x4x1xi8>
  // expected-remark @below {{average pool does not rescale}}
  %p = qnn.avg_pool %f {window = array<i64: 2, 2>} : tensor<1x2x2x1xf32> -> tensor<1x1x1x1xf32>
  %2 = qnn.quantize %p to(%t, %z) tflite : tensor<1x1x1x1xf32> -> tensor<1x1x1x1xi8>
  // These two become a table, so nothing is said of them.
  %a = qnn.activation exp %f : tensor<1x2x2x1xf32> -> tensor<1x2x2x1xf32>
  %b = qnn.activation erf %a : tensor<1x2x2x1xf32> -> tensor<1x2x2x1xf32>
  %3 = qnn.quantize %b to(%t, %z) onnx : tensor<1x2x2x1xf32> -> tensor<1x2x2x1xi8>
  return %0, %1, %2, %3 : tensor<1x2x2x1xf32>, tensor<1x4x4x1xi8>, tensor<1x1x1x1xi8>, tensor<1x2x2x1xi8>
}
