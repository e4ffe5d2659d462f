// RUN: qnn-opt %s --convert-qnn-to-linalg --split-input-file | FileCheck %s --implicit-check-not=qnn.

// Ranks of 0 and 1, empty tensors, and types that know more or less than their
// operands: each lowers to IR that verifies.

// CHECK-COUNT-6: func.func @f

func.func @f(%x: tensor<i8>, %r: tensor<f32>, %s: tensor<f32>, %z: tensor<i32>) -> (tensor<i8>, tensor<i8>, tensor<ui8>, tensor<i8>) {
  %0 = qnn.add %x from(%s, %z), %x from(%s, %z) to(%s, %z) tflite : tensor<i8>, tensor<i8> -> tensor<i8>
  %1 = qnn.quantize %r to(%s, %z) onnx : tensor<f32> -> tensor<i8>
  %2:3 = qnn.dynamic_quantize %r : (tensor<f32>) -> (tensor<ui8>, tensor<f32>, tensor<i32>)
  %3 = qnn.mean %x from(%s, %z) to(%s, %z) tflite {axes = array<i64>} : tensor<i8> -> tensor<i8>
  return %0, %1, %2#0, %3 : tensor<i8>, tensor<i8>, tensor<ui8>, tensor<i8>
}
// -----
func.func @f(%x: tensor<0x4xi8>, %k: tensor<3x0xi8>, %s: tensor<f32>, %z: tensor<i32>) -> (tensor<0x4xi8>, tensor<3x2xi32>, tensor<0x0xi32>) {
  %c = qnn.constant dense<3> : tensor<i32>
  %w = qnn.constant dense<> : tensor<2x0xi8>
  %n = qnn.constant dense<> : tensor<0x4xi8>
  %0 = qnn.softmax %x from(%s, %z) to(%s, %z) onnx {axis = 0} : tensor<0x4xi8> -> tensor<0x4xi8>
  %2 = qnn.dense %k, %w input_zero_point(%c) weight_zero_point(%c) : tensor<3x0xi8>, tensor<2x0xi8> -> tensor<3x2xi32>
  %3 = qnn.dense %x, %n input_zero_point(%c) weight_zero_point(%c) : tensor<0x4xi8>, tensor<0x4xi8> -> tensor<0x0xi32>
  return %0, %2, %3 : tensor<0x4xi8>, tensor<3x2xi32>, tensor<0x0xi32>
}
// -----
func.func @f(%x: tensor<4xi8>, %w: tensor<2x4xi8>, %z: tensor<i32>) -> tensor<2xi32> {
  %0 = qnn.dense %x, %w input_zero_point(%z) weight_zero_point(%z) : tensor<4xi8>, tensor<2x4xi8> -> tensor<2xi32>
  return %0 : tensor<2xi32>
}
// -----
func.func @f(%x: tensor<?x?x?x?xui8>, %w: tensor<?x?x?x?xui8>, %z: tensor<?xi32>) -> (tensor<1x3x3x4xi32>, tensor<?x?x?x?xi32>) {
  %0 = qnn.conv2d %x, %w input_zero_point(%z : tensor<?xi32>) weight_zero_point(%z : tensor<?xi32>) {groups = 2, padding = array<i64: 1,1,1,1>} : tensor<?x?x?x?xui8>, tensor<?x?x?x?xui8> -> tensor<1x3x3x4xi32>
  %1 = qnn.conv2d_transpose %x, %w input_zero_point(%z : tensor<?xi32>) {groups = 2, strides = array<i64: 2, 2>, padding = array<i64: 1,1,1,1>} : tensor<?x?x?x?xui8>, tensor<?x?x?x?xui8> -> tensor<?x?x?x?xi32>
  return %0, %1 : tensor<1x3x3x4xi32>, tensor<?x?x?x?xi32>
}
// -----
func.func @f(%x: tensor<1x4x4x2xi8>, %d: tensor<?x?x?x2xi8>, %s: tensor<f32>, %z: tensor<i32>) -> (tensor<?x?x?x?xi8>, tensor<1x4x4x2xi8>, tensor<?x?x?x?xi8>, tensor<?x?x?x?xi8>, tensor<1x1x1x2xi8>, tensor<1x1x1x2xi8>) {
  %0 = qnn.avg_pool %x from(%s, %z) to(%s, %z) tflite {window = array<i64: 3,3>, padding = array<i64: 1,1,1,1>} : tensor<1x4x4x2xi8> -> tensor<?x?x?x?xi8>
  %1 = qnn.avg_pool %d from(%s, %z) to(%s, %z) onnx {window = array<i64: 3,3>, padding = array<i64: 1,1,1,1>} : tensor<?x?x?x2xi8> -> tensor<1x4x4x2xi8>
  %2 = qnn.concatenate %x, %d from([%s, %s],[%z, %z]) to(%s, %z) onnx {axis = 3} : tensor<1x4x4x2xi8>, tensor<?x?x?x2xi8> -> tensor<?x?x?x?xi8>
  %3 = qnn.prelu %d from(%s, %z), %x from(%s, %z) to(%s, %z) tflite : tensor<?x?x?x2xi8>, tensor<1x4x4x2xi8> -> tensor<?x?x?x?xi8>
  %4 = qnn.mean %d from(%s, %z) to(%s, %z) tflite {axes = array<i64: 1,2>} : tensor<?x?x?x2xi8> -> tensor<1x1x1x2xi8>
  %5 = qnn.avg_pool %d from(%s, %z) to(%s, %z) onnx {window = array<i64: 3,3>} : tensor<?x?x?x2xi8> -> tensor<1x1x1x2xi8>
  return %0, %1, %2, %3, %4, %5 : tensor<?x?x?x?xi8>, tensor<1x4x4x2xi8>, tensor<?x?x?x?xi8>, tensor<?x?x?x?xi8>, tensor<1x1x1x2xi8>, tensor<1x1x1x2xi8>
}
// -----
func.func @f(%x: tensor<2x3xi8>, %b: tensor<2x3xi32>, %t: tensor<256xf16>, %i: tensor<256xi1>) -> (tensor<2x3xf16>, tensor<2x3xi1>) {
  %0 = qnn.lookup %x, %t : tensor<2x3xi8>, tensor<256xf16> -> tensor<2x3xf16>
  %1 = qnn.lookup %x, %i : tensor<2x3xi8>, tensor<256xi1> -> tensor<2x3xi1>
  return %0, %1 : tensor<2x3xf16>, tensor<2x3xi1>
}
