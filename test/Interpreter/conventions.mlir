// RUN: qnn-run --engine=reference --as-written %s | FileCheck %s
// RUN: qnn-run --engine=linalg %s | FileCheck %s

!wide = tensor<6xi32>
!narrow = tensor<6xi8>

func.func @main() -> (!narrow, !narrow, !narrow, !narrow, !narrow, !narrow, !narrow,
                      tensor<2xi16>, tensor<1x1x1x1xi8>, tensor<3xi8>) {
  %zero = qnn.constant dense<0> : tensor<i32>
  %one = qnn.constant dense<1.0> : tensor<f32>
  %four = qnn.constant dense<4.0> : tensor<f32>

  // A quarter of these is 0.5, -0.5, 1.25, -1.5, 2.5 and -1.25.
  %x = qnn.constant dense<[2, -2, 5, -6, 10, -5]> : !wide
  // Rounding twice takes 1.25 through 1.5.
  // CHECK: [1, -1, 2, -2, 3, -1]
  %tflite = qnn.requantize %x from(%one, %zero) to(%four, %zero) tflite : !wide -> !narrow
  // CHECK: [1, -1, 1, -2, 3, -1]
  %litert = qnn.requantize %x from(%one, %zero) to(%four, %zero) litert : !wide -> !narrow
  // CHECK: [0, 0, 1, -2, 2, -1]
  %onnx = qnn.requantize %x from(%one, %zero) to(%four, %zero) onnx : !wide -> !narrow
  // CHECK: [1, 0, 1, -1, 3, -1]
  %upward = qnn.requantize %x from(%one, %zero) to(%four, %zero) tvm_upward : !wide -> !narrow
  // CHECK: [1, -1, 1, -2, 3, -1]
  %nearest = qnn.requantize %x from(%one, %zero) to(%four, %zero) tvm_tonearest : !wide -> !narrow

  // CHECK: [0, 0, 0, 0, 0, 0]
  %huge = qnn.constant dense<1.0e12> : tensor<f32>
  %vanished = qnn.requantize %x from(%one, %zero) to(%huge, %zero) tflite : !wide -> !narrow
  // CHECK: [127, -128, 127, -128, 127, -128]
  %saturated = qnn.requantize %x from(%huge, %zero) to(%one, %zero) tvm_upward : !wide -> !narrow

  // A third has the 16-bit multiplier 21845 / 2^16, so 90000 gives 29999.54.
  // CHECK: [30000, -32768]
  %three = qnn.constant dense<3.0> : tensor<f32>
  %long = qnn.constant dense<[90000, -5000000000]> : tensor<2xi64>
  %short = qnn.requantize %long from(%one, %zero) to(%three, %zero) tflite
      : tensor<2xi64> -> tensor<2xi16>

  // TVM rescales first, to -2 and -1, and then truncates.
  // CHECK: [-1]
  %image = qnn.constant dense<[[[[-7], [-5]]]]> : tensor<1x1x2x1xi8>
  %average = qnn.avg_pool %image from(%one, %zero) to(%four, %zero) tvm_upward
      {window = array<i64: 1, 2>} : tensor<1x1x2x1xi8> -> tensor<1x1x1x1xi8>

  // k = 4, p = [0, -5, -11], q = [0, 1, 2] and E = [16, 6, 2]: just under 128 * E / 24.
  // CHECK: [85, 31, 10]
  %logits = qnn.constant dense<[8, 4, 0]> : tensor<3xi8>
  %quarter = qnn.constant dense<0.25> : tensor<f32>
  %step = qnn.constant dense<0.0078125> : tensor<f32>
  %softmax = qnn.softmax %logits from(%quarter, %zero) to(%step, %zero) tvm_upward
      : tensor<3xi8> -> tensor<3xi8>

  return %tflite, %litert, %onnx, %upward, %nearest, %vanished, %saturated, %short, %average,
         %softmax : !narrow, !narrow, !narrow, !narrow, !narrow, !narrow, !narrow,
                    tensor<2xi16>, tensor<1x1x1x1xi8>, tensor<3xi8>
}
