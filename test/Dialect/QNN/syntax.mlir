// RUN: qnn-opt %s | qnn-opt | FileCheck %s

// CHECK-LABEL: @layer
func.func @layer(%x: tensor<1x8x8x3xui8>, %w: tensor<4x3x3x3xi8>, %bias: tensor<4xi32>,
                 %s: tensor<f32>, %sw: tensor<4xf32>, %z: tensor<i32>) -> tensor<1x4x4x4xui8> {
  %zero = qnn.constant dense<0> : tensor<i32>
  // CHECK: qnn.conv2d %arg0, %arg1 input_zero_point(%arg5) {padding = array<i64: 0, 0, 1, 1>, strides = array<i64: 2, 2>}
  %0 = qnn.conv2d %x, %w input_zero_point(%z) {padding = array<i64: 0, 0, 1, 1>, strides = array<i64: 2, 2>}
      : tensor<1x8x8x3xui8>, tensor<4x3x3x3xi8> -> tensor<1x4x4x4xi32>
  %1 = qnn.bias_add %0, %bias : tensor<1x4x4x4xi32>, tensor<4xi32>
  // CHECK: weight_scale(%arg4 : tensor<4xf32>) to(%arg3, %arg5) tflite precision single_product
  %2 = qnn.requantize %1 from(%s, %zero) weight_scale(%sw : tensor<4xf32>) to(%s, %z) tflite precision single_product
      : tensor<1x4x4x4xi32> -> tensor<1x4x4x4xui8>
  %3 = qnn.clamp %2, 3, 200 : tensor<1x4x4x4xui8>
  // CHECK: qnn.activation sigmoid %{{.*}} from(%arg3, %arg5) to(%arg3, %arg5) onnx
  %4 = qnn.activation sigmoid %3 from(%s, %z) to(%s, %z) onnx : tensor<1x4x4x4xui8> -> tensor<1x4x4x4xui8>
  %5 = qnn.add %3 from(%s, %z), %4 from(%s, %z) to(%s, %z) tvm_upward
      : tensor<1x4x4x4xui8>, tensor<1x4x4x4xui8> -> tensor<1x4x4x4xui8>
  return %5 : tensor<1x4x4x4xui8>
}
