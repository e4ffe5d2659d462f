// RUN: qnn-opt %s --convert-tosa-to-qnn --verify-diagnostics

func.func @wide(%x: tensor<1x2x2xi16>, %z: tensor<1xi16>, %table: tensor<513xi16>)
    -> (tensor<1x2x2xi48>, tensor<1x2x2xi32>) {
  // expected-remark @below {{'tosa.matmul' stays in TOSA: qnn has no such integer type}}
  %0 = tosa.matmul %x, %x, %z, %z
      : (tensor<1x2x2xi16>, tensor<1x2x2xi16>, tensor<1xi16>, tensor<1xi16>) -> tensor<1x2x2xi48>
  // expected-remark @below {{a 16-bit table interpolates}}
  %1 = tosa.table %x, %table : (tensor<1x2x2xi16>, tensor<513xi16>) -> tensor<1x2x2xi32>
  return %0, %1 : tensor<1x2x2xi48>, tensor<1x2x2xi32>
}

func.func @windows(%x: tensor<1x2x2x1xi8>, %z: tensor<1xi8>, %bias: tensor<1xi32>)
    -> (tensor<1x2x2x1xi8>, tensor<1x4x3x1xi32>) {
  // expected-remark @below {{with padding, its multiplier varies over the image}}
  %0 = tosa.avg_pool2d %x, %z, %z
      {acc_type = i32, kernel = array<i64: 2, 2>, stride = array<i64: 1, 1>, pad = array<i64: 0, 1, 0, 1>}
      : (tensor<1x2x2x1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x2x1xi8>
  // expected-remark @below {{it pads the front of its result}}
  %1 = tosa.transpose_conv2d %x, %x, %bias, %z, %z
      {acc_type = i32, stride = array<i64: 1, 1>, out_pad = array<i64: 1, 0, 0, 0>}
      : (tensor<1x2x2x1xi8>, tensor<1x2x2x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x3x1xi32>
  return %0, %1 : tensor<1x2x2x1xi8>, tensor<1x4x3x1xi32>
}

func.func @inexact(%x: tensor<4xi8>, %m: tensor<1xi32>, %n: tensor<1xi8>, %z: tensor<1xi8>) -> tensor<4xi8> {
  // expected-remark @below {{INEXACT_ROUND does not define its bits}}
  %0 = tosa.rescale %x, %m, %n, %z, %z
      {scale32 = true, rounding_mode = INEXACT_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false}
      : (tensor<4xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<4xi8>
  return %0 : tensor<4xi8>
}

!quantized = tensor<4x!quant.uniform<i8:f32, 0.5>>
func.func @quantized_types(%x: !quantized) -> !quantized {
  // expected-remark @below {{it has quantized types}}
  %0 = tosa.clamp %x {min_val = 0 : i8, max_val = 6 : i8} : (!quantized) -> !quantized
  return %0 : !quantized
}
