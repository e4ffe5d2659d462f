// RUN: qnn-opt %s --qnn-expand --split-input-file --verify-diagnostics
// RUN: qnn-opt %s --convert-qnn-to-linalg --split-input-file --verify-diagnostics

func.func @rsqrt(%x: tensor<4xi8>, %s: tensor<f32>, %z: tensor<i32>) -> tensor<4xi8> {
  // expected-error @below {{needs constant scales and zero points: TFLite computes 'rsqrt' of 'i8' with a table}}
  %y = qnn.activation rsqrt %x from(%s, %z) to(%s, %z) tflite : tensor<4xi8> -> tensor<4xi8>
  return %y : tensor<4xi8>
}

// -----

func.func @tanh(%x: tensor<4xi16>, %s: tensor<f32>, %z: tensor<i32>) -> tensor<4xi16> {
  // expected-error @below {{TFLite computes 'tanh' of 'i16' with a table}}
  %y = qnn.activation tanh %x from(%s, %z) to(%s, %z) tflite : tensor<4xi16> -> tensor<4xi16>
  return %y : tensor<4xi16>
}
