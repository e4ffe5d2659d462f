// RUN: qnn-opt %s --qnn-outline-ethos-n='keep-small-regions summary=false' --verify-diagnostics -o /dev/null

!t = tensor<1x4x4x2xi8>
!u = tensor<1x4x4x2xui8>
!f = tensor<1x4x4x2xf32>
!sums = tensor<1x4x4x2xi32>

func.func @leaky_relu(%x: !t, %y: !u) {
  %s = qnn.constant dense<0.5> : tensor<f32>
  %z = qnn.constant dense<0> : tensor<i32>
  // expected-remark @below {{leaky relu alpha must be less than 1 and greater than 0, but was -1.34 [alpha]}}
  qnn.activation leaky_relu %x from(%s, %z) to(%s, %z) onnx {alpha = -1.34 : f32} : !t -> !t
  // expected-remark @below {{but was 1 [alpha]}}
  qnn.activation leaky_relu %x from(%s, %z) to(%s, %z) onnx {alpha = 1.0 : f32} : !t -> !t
  // expected-remark @below {{but was 0 [alpha]}}
  qnn.activation leaky_relu %y from(%s, %z) to(%s, %z) onnx : !u -> !u
  // expected-remark @below {{but was 2.32 [alpha]}}
  %0 = qnn.dequantize %y from(%s, %z) : !u -> !f
  // expected-remark @below {{but was 2.32 [alpha]}}
  %1 = qnn.activation leaky_relu %0 {alpha = 2.32 : f32} : !f -> !f
  // expected-remark @below {{but was 2.32 [alpha]}}
  qnn.quantize %1 to(%s, %z) onnx : !f -> !u
  return
}

// No tensor that the NPU cannot take as an input enters a region.
func.func @inputs(%batch: tensor<2x4x4x2xi8>, %deep: tensor<1x1x2x16385xi8>, %wide: !sums,
                  %first: !t {qnn.scale = 0.5 : f32}, %unknown: !t, %dynamic: tensor<?xi8>) {
  // expected-remark @below {{the batch size must be 1, but is 2 [batch]}}
  qnn.clamp %batch, 0, 6 : tensor<2x4x4x2xi8>
  // expected-remark @below {{its input must have at most 16384 channels, but has 16385 [depth]}}
  qnn.clamp %deep, 0, 6 : tensor<1x1x2x16385xi8>
  // expected-remark @below {{[dtype]}}
  qnn.clamp %wide, 0, 6 : !sums
  // expected-remark @below {{[layout]}}
  qnn.max_pool %first {window = array<i64: 1, 1>, layout = "NCHW"} : !t -> !t
  // expected-remark @below {{[activation-per-channel]}}
  qnn.clamp %unknown, 0, 6 : !t
  // expected-remark @below {{[shape]}}
  qnn.clamp %dynamic, 0, 6 : tensor<?xi8>
  return
}

// Any depth is fine at width 1, but not once the tensor is wider.
func.func @outputs(%x: tensor<1x1x1x16385xi8> {qnn.scale = 0.5 : f32}) {
  %z = qnn.constant dense<0> : tensor<i32>
  // expected-remark @below {{its result must have at most 16384 channels, but has 16385 [output]}}
  qnn.pad %x, %z low [0, 0, 1, 0] high [0, 0, 0, 0] : tensor<1x1x1x16385xi8> -> tensor<1x1x2x16385xi8>
  // expected-remark @below {{[output]}}
  qnn.resize nearest_floor asymmetric %x tflite : tensor<1x1x1x16385xi8> -> tensor<1x2x2x16385xi8>
  return
}

func.func @constants(%x: tensor<1x2xi8>) {
  %s = qnn.constant dense<0.5> : tensor<f32>
  %z = qnn.constant dense<0> : tensor<i32>
  %w = qnn.constant dense<1> : tensor<16385x2xi8>
  // expected-remark @below {{its weight tensor must have at most 16384 channels, but has 16385 [constant]}}
  %0 = qnn.dense %x, %w : tensor<1x2xi8>, tensor<16385x2xi8> -> tensor<1x16385xi32>
  // expected-remark @below {{[constant]}}
  qnn.requantize %0 from(%s, %z) weight_scale(%s) to(%s, %z) tflite : tensor<1x16385xi32> -> tensor<1x16385xi8>
  return
}

// Multiplying by a real 1 reinterprets the stored values, under the same rules
// for inputs and the result's type.
func.func @reinterpret(%x: !t, %batch: tensor<2x2xi8>) -> !t {
  %s = qnn.constant dense<0.5> : tensor<f32>
  %z = qnn.constant dense<0> : tensor<i32>
  %one = qnn.constant dense<2> : tensor<i8>
  // expected-remark @below {{[output-type]}}
  qnn.mul %x from(%s, %z), %one from(%s, %z) to(%s, %z) tflite : !t, tensor<i8> -> !u
  // expected-remark @below {{[batch]}}
  qnn.mul %batch from(%s, %z), %one from(%s, %z) to(%s, %z) tflite : tensor<2x2xi8>, tensor<i8> -> tensor<2x2xi8>
  %y = qnn.mul %x from(%s, %z), %one from(%s, %z) to(%s, %z) tflite : !t, tensor<i8> -> !t
  return %y : !t
}

func.func @beyond_the_library(%x: !t {qnn.scale = 0.5 : f32}, %v: tensor<2x1x1x2xi8>) {
  %s = qnn.constant dense<0.5> : tensor<f32>
  %z = qnn.constant dense<0> : tensor<i32>
  %one = qnn.constant dense<1> : tensor<i32>
  %w = qnn.constant dense<1> : tensor<2x1x1x2xi8>
  // expected-remark @below {{[requantize]}}
  qnn.conv2d %x, %w : !t, tensor<2x1x1x2xi8> -> !sums
  // expected-remark @below {{[weights]}}
  %0 = qnn.conv2d %x, %v : !t, tensor<2x1x1x2xi8> -> !sums
  // expected-remark @below {{[weights]}}
  qnn.requantize %0 from(%s, %z) to(%s, %z) tflite : !sums -> !t
  // expected-remark @below {{[dilation]}}
  qnn.max_pool %x {window = array<i64: 2, 2>, dilations = array<i64: 2, 2>} : !t -> tensor<1x2x2x2xi8>
  // expected-remark @below {{[pad-value]}}
  qnn.pad %x, %one low [0, 1, 0, 0] high [0, 0, 0, 0] : !t -> tensor<1x5x4x2xi8>
  // expected-remark @below {{[pad-axes]}}
  qnn.pad %x, %z low [0, 0, 0, 1] high [0, 0, 0, 0] : !t -> tensor<1x4x4x3xi8>
  // expected-remark @below {{[mean-axes]}}
  qnn.mean %x from(%s, %z) to(%s, %z) tflite {axes = array<i64: 3>} : !t -> tensor<1x4x4x1xi8>
  // expected-remark @below {{the slices of a tensor must cover it exactly once [split]}}
  tensor.extract_slice %x[0, 0, 0, 0] [1, 4, 4, 1] [1, 1, 1, 1] : !t to tensor<1x4x4x1xi8>
  // expected-remark @below {{the NPU has no hardswish [op]}}
  qnn.activation hardswish %x from(%s, %z) to(%s, %z) tflite : !t -> !t
  return
}
