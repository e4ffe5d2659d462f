// RUN: qnn-opt --qnn-cheapen --split-input-file %s | FileCheck %s
// RUN: qnn-opt --qnn-cheapen=avoid-floats --split-input-file %s | FileCheck %s --check-prefix=INTEGERS

// EXAMPLE(qnn-cheapen)
// (a + b) / 2, ties upward: both factors are 2^14 at a shift of 15.
// CHECK-LABEL: @average
// CHECK:      linalg.generic
// CHECK:        %[[HALF:.*]] = arith.constant 16384 : i32
// CHECK-COUNT-2: arith.muli
// CHECK:        %[[SHIFT:.*]] = arith.constant 15 : i32
// CHECK:        arith.shrsi %{{.*}}, %[[SHIFT]]
// CHECK:      qnn.narrow %{{.*}} : tensor<512xi32> -> tensor<512xui8>
// CHECK-NOT:  qnn.add
func.func @average(%a: tensor<512xui8>, %b: tensor<512xui8>) -> tensor<512xui8> {
  %one = qnn.constant dense<1.0> : tensor<f32>
  %two = qnn.constant dense<2.0> : tensor<f32>
  %zero = qnn.constant dense<0> : tensor<i32>
  %0 = qnn.add %a from(%one, %zero), %b from(%one, %zero) to(%two, %zero) tflite
      : tensor<512xui8>, tensor<512xui8> -> tensor<512xui8>
  return %0 : tensor<512xui8>
}

// -----

// Ties to even go both ways, which no single offset does.
// CHECK-LABEL: @ties_to_even
// CHECK: qnn.add
func.func @ties_to_even(%a: tensor<512xui8>, %b: tensor<512xui8>) -> tensor<512xui8> {
  %one = qnn.constant dense<1.0> : tensor<f32>
  %two = qnn.constant dense<2.0> : tensor<f32>
  %zero = qnn.constant dense<0> : tensor<i32>
  %0 = qnn.add %a from(%one, %zero), %b from(%one, %zero) to(%two, %zero) onnx
      : tensor<512xui8>, tensor<512xui8> -> tensor<512xui8>
  return %0 : tensor<512xui8>
}

// -----

// CHECK-LABEL: @run_time_scale
// CHECK: qnn.requantize
func.func @run_time_scale(%a: tensor<512xui8>, %scale: tensor<f32>) -> tensor<512xi8> {
  %one = qnn.constant dense<1.0> : tensor<f32>
  %zero = qnn.constant dense<0> : tensor<i32>
  %0 = qnn.requantize %a from(%scale, %zero) to(%one, %zero) tflite : tensor<512xui8> -> tensor<512xi8>
  return %0 : tensor<512xi8>
}

// -----

// CHECK-LABEL: @change_of_sign
// CHECK:     arith.xori %{{.*}} : i8
// CHECK-NOT: qnn.narrow
func.func @change_of_sign(%a: tensor<512xui8>) -> tensor<512xi8> {
  %one = qnn.constant dense<1.0> : tensor<f32>
  %from = qnn.constant dense<131> : tensor<i32>
  %to = qnn.constant dense<3> : tensor<i32>
  %0 = qnn.requantize %a from(%one, %from) to(%one, %to) tflite : tensor<512xui8> -> tensor<512xi8>
  return %0 : tensor<512xi8>
}

// -----

// A product over 63 is never a tie.
// CHECK-LABEL: @product
// CHECK: qnn.mul
// INTEGERS-LABEL: @product
// INTEGERS-NOT: qnn.mul
// INTEGERS: qnn.narrow %{{.*}} : tensor<512xi32> -> tensor<512xui8>
func.func @product(%a: tensor<512xui8>, %b: tensor<512xui8>) -> tensor<512xui8> {
  %one = qnn.constant dense<1.0> : tensor<f32>
  %scale = qnn.constant dense<63.0> : tensor<f32>
  %zero = qnn.constant dense<120> : tensor<i32>
  %0 = qnn.mul %a from(%one, %zero), %b from(%one, %zero) to(%scale, %zero) onnx
      : tensor<512xui8>, tensor<512xui8> -> tensor<512xui8>
  return %0 : tensor<512xui8>
}
