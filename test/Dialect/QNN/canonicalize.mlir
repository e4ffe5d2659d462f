// RUN: qnn-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @identities
// CHECK-NEXT: return %arg0, %arg1
func.func @identities(%x: tensor<1x2x2x3xui8>, %acc: tensor<3xi32>, %z: tensor<i32>)
    -> (tensor<1x2x2x3xui8>, tensor<3xi32>) {
  %s = qnn.constant dense<0.1> : tensor<f32>
  %0 = qnn.clamp %x, 0, 255 : tensor<1x2x2x3xui8>
  %1 = qnn.pad %0, %z low [0, 0, 0, 0] high [0, 0, 0, 0] : tensor<1x2x2x3xui8> -> tensor<1x2x2x3xui8>
  %2 = qnn.max_pool %1 {window = array<i64: 1, 1>} : tensor<1x2x2x3xui8> -> tensor<1x2x2x3xui8>
  %3 = qnn.requantize %2 from(%s, %z) to(%s, %z) tflite : tensor<1x2x2x3xui8> -> tensor<1x2x2x3xui8>
  %4 = qnn.concatenate %3 from([%s], [%z]) to(%s, %z) onnx {axis = 0}
      : tensor<1x2x2x3xui8> -> tensor<1x2x2x3xui8>
  %5 = qnn.dequantize %4 from(%s, %z) : tensor<1x2x2x3xui8> -> tensor<1x2x2x3xf32>
  %6 = qnn.quantize %5 to(%s, %z) onnx : tensor<1x2x2x3xf32> -> tensor<1x2x2x3xui8>
  %table = qnn.constant dense<"0x000102030405060708090A0B0C0D0E0F101112131415161718191A1B1C1D1E1F202122232425262728292A2B2C2D2E2F303132333435363738393A3B3C3D3E3F404142434445464748494A4B4C4D4E4F505152535455565758595A5B5C5D5E5F606162636465666768696A6B6C6D6E6F707172737475767778797A7B7C7D7E7F808182838485868788898A8B8C8D8E8F909192939495969798999A9B9C9D9E9FA0A1A2A3A4A5A6A7A8A9AAABACADAEAFB0B1B2B3B4B5B6B7B8B9BABBBCBDBEBFC0C1C2C3C4C5C6C7C8C9CACBCCCDCECFD0D1D2D3D4D5D6D7D8D9DADBDCDDDEDFE0E1E2E3E4E5E6E7E8E9EAEBECEDEEEFF0F1F2F3F4F5F6F7F8F9FAFBFCFDFEFF"> : tensor<256xui8>
  %7 = qnn.lookup %6, %table : tensor<1x2x2x3xui8>, tensor<256xui8> -> tensor<1x2x2x3xui8>

  %zeros = qnn.constant dense<0> : tensor<3xi32>
  %8 = qnn.bias_add %acc, %zeros : tensor<3xi32>, tensor<3xi32>
  %9 = qnn.narrow %8 : tensor<3xi32> -> tensor<3xi32>
  return %7, %9 : tensor<1x2x2x3xui8>, tensor<3xi32>
}

// Each of these looks like an identity, but changes some value.
// CHECK-LABEL: @near_identities
func.func @near_identities(%x: tensor<3xi8>, %wide: tensor<3xi32>, %real: tensor<3xf32>,
                           %unknown: tensor<f32>, %z: tensor<i32>)
    -> (tensor<3xi32>, tensor<3xi32>, tensor<3xi8>, tensor<3xi8>, tensor<3xf32>, tensor<3xf32>) {
  %s = qnn.constant dense<0.1> : tensor<f32>
  // A ratio of 1 shifts left by one bit first, which wraps.
  // CHECK: qnn.requantize
  %0 = qnn.requantize %wide from(%s, %z) to(%s, %z) tflite : tensor<3xi32> -> tensor<3xi32>
  // A float holds only 24 bits.
  // CHECK: qnn.quantize
  %1 = qnn.dequantize %wide from(%s, %z) : tensor<3xi32> -> tensor<3xf32>
  %2 = qnn.quantize %1 to(%s, %z) onnx : tensor<3xf32> -> tensor<3xi32>
  // The product may overflow.
  // CHECK: qnn.quantize
  %huge = qnn.constant dense<3.0e38> : tensor<f32>
  %3 = qnn.dequantize %x from(%huge, %z) : tensor<3xi8> -> tensor<3xf32>
  %4 = qnn.quantize %3 to(%huge, %z) onnx : tensor<3xf32> -> tensor<3xi8>
  // CHECK: qnn.quantize
  %5 = qnn.dequantize %x from(%unknown, %z) : tensor<3xi8> -> tensor<3xf32>
  %6 = qnn.quantize %5 to(%unknown, %z) onnx : tensor<3xf32> -> tensor<3xi8>
  // This order rounds.
  // CHECK: qnn.quantize
  // CHECK: qnn.dequantize
  %7 = qnn.quantize %real to(%s, %z) onnx : tensor<3xf32> -> tensor<3xi8>
  %8 = qnn.dequantize %7 from(%s, %z) : tensor<3xi8> -> tensor<3xf32>
  // -0 + 0 is +0, and float sums do not associate.
  // CHECK-COUNT-2: qnn.bias_add
  %zeros = qnn.constant dense<0.0> : tensor<3xf32>
  %9 = qnn.bias_add %real, %zeros : tensor<3xf32>, tensor<3xf32>
  %10 = qnn.bias_add %9, %zeros : tensor<3xf32>, tensor<3xf32>
  return %0, %2, %4, %6, %8, %10
      : tensor<3xi32>, tensor<3xi32>, tensor<3xi8>, tensor<3xi8>, tensor<3xf32>, tensor<3xf32>
}

// CHECK-LABEL: @zero_points_of_zero
func.func @zero_points_of_zero(%x: tensor<2x2xi8>, %z: tensor<i32>) -> tensor<2x2xi8> {
  %zero = qnn.constant dense<0> : tensor<i32>
  %zeros = qnn.constant dense<0> : tensor<2xi32>
  // CHECK-NEXT: qnn.dense %arg0, %arg0 input_zero_point(%arg1) :
  %0 = qnn.dense %x, %x input_zero_point(%z) weight_zero_point(%zeros : tensor<2xi32>)
      : tensor<2x2xi8>, tensor<2x2xi8> -> tensor<2x2xi32>
  // CHECK-NEXT: shift(%arg1) output_zero_point(%arg1) :
  %1 = qnn.rescale twice %0 multiplier(%z) shift(%z) input_zero_point(%zero) output_zero_point(%z)
      : tensor<2x2xi32> -> tensor<2x2xi32>
  // CHECK-NEXT: qnn.narrow %{{[0-9]+}} :
  %2 = qnn.narrow %1 zero_point(%zero) : tensor<2x2xi32> -> tensor<2x2xi8>
  return %2 : tensor<2x2xi8>
}

// CHECK-LABEL: @clamps
func.func @clamps(%x: tensor<3xi8>) -> (tensor<3xi8>, tensor<3xi8>) {
  %0 = qnn.clamp %x, -10, 20 : tensor<3xi8>
  // CHECK-NEXT: qnn.clamp %arg0, 0, 20
  %overlapping = qnn.clamp %0, 0, 100 : tensor<3xi8>
  // CHECK-NEXT: qnn.clamp %arg0, 50, 50
  %apart = qnn.clamp %0, 50, 100 : tensor<3xi8>
  return %overlapping, %apart : tensor<3xi8>, tensor<3xi8>
}

// CHECK-LABEL: @biases
func.func @biases(%x: tensor<2x2xi32>) -> tensor<2x2xi32> {
  // CHECK: %[[SUM:.*]] = qnn.constant dense<[2, -2]>
  // CHECK: %[[COLUMNS:.*]] = qnn.bias_add %arg0, %[[SUM]] :
  // CHECK: qnn.bias_add %[[COLUMNS]], %{{.*}} {axis = 0
  %bias = qnn.constant dense<[1, 2147483647]> : tensor<2xi32>
  %0 = qnn.bias_add %x, %bias {axis = 1} : tensor<2x2xi32>, tensor<2xi32>
  %1 = qnn.bias_add %0, %bias : tensor<2x2xi32>, tensor<2xi32>
  %2 = qnn.bias_add %1, %bias {axis = 0} : tensor<2x2xi32>, tensor<2xi32>
  return %2 : tensor<2x2xi32>
}

// CHECK-LABEL: @pads
func.func @pads(%x: tensor<1x1x2x2xi8>, %w: tensor<1x1x1x1xi8>, %z: tensor<i32>)
    -> (tensor<1x1x6x5xi32>, tensor<1x1x5x5xi32>) {
  // CHECK-NEXT: %[[PAD:.*]] = qnn.pad %arg0, %arg2 low [0, 0, 1, 2] high [0, 0, 2, 1]
  %0 = qnn.pad %x, %z low [0, 0, 1, 0] high [0, 0, 0, 1] : tensor<1x1x2x2xi8> -> tensor<1x1x3x3xi8>
  %1 = qnn.pad %0, %z low [0, 0, 0, 2] high [0, 0, 2, 0] : tensor<1x1x3x3xi8> -> tensor<1x1x5x5xi8>
  // CHECK-NEXT: qnn.conv2d %arg0, {{.*}} padding = array<i64: 2, 2, 2, 1>
  %same = qnn.conv2d %1, %w input_zero_point(%z) {layout = "NCHW", padding = array<i64: 1, 0, 0, 0>}
      : tensor<1x1x5x5xi8>, tensor<1x1x1x1xi8> -> tensor<1x1x6x5xi32>
  // CHECK-NEXT: qnn.conv2d %[[PAD]]
  %other = qnn.conv2d %1, %w {layout = "NCHW"}
      : tensor<1x1x5x5xi8>, tensor<1x1x1x1xi8> -> tensor<1x1x5x5xi32>
  return %same, %other : tensor<1x1x6x5xi32>, tensor<1x1x5x5xi32>
}

// CHECK-LABEL: @views
func.func @views(%x: tensor<2x3xui8>) -> (tensor<2x3xui8>, tensor<3x2xui8>) {
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<2x3xui8> into tensor<6xui8>
  %signless = tensor.bitcast %flat : tensor<6xui8> to tensor<6xi8>
  %wide = arith.constant dense<[2, 3]> : tensor<2xindex>
  %0 = tensor.reshape %signless(%wide) : (tensor<6xi8>, tensor<2xindex>) -> tensor<2x3xi8>
  %back = tensor.bitcast %0 : tensor<2x3xi8> to tensor<2x3xui8>
  // CHECK-NEXT: arith.constant dense<[3, 2]>
  // CHECK-NEXT: %[[TALL:.*]] = tensor.reshape %arg0
  %tall = arith.constant dense<[3, 2]> : tensor<2xindex>
  %1 = tensor.reshape %flat(%tall) : (tensor<6xui8>, tensor<2xindex>) -> tensor<3x2xui8>
  // CHECK-NEXT: return %arg0, %[[TALL]]
  return %back, %1 : tensor<2x3xui8>, tensor<3x2xui8>
}

// Equal types do not make equal shapes here.
// CHECK-LABEL: @dynamic_view
// CHECK-NEXT: tensor.reshape
func.func @dynamic_view(%x: tensor<?x?xi8>, %shape: tensor<2xindex>) -> tensor<?x?xi8> {
  %0 = tensor.reshape %x(%shape) : (tensor<?x?xi8>, tensor<2xindex>) -> tensor<?x?xi8>
  return %0 : tensor<?x?xi8>
}

// Splats are not expanded beyond a limit, whatever size their type has.
// CHECK-LABEL: @huge_splats
// CHECK-COUNT-2: qnn.bias_add
func.func @huge_splats(%x: tensor<2000000000xi64>) -> tensor<2000000000xi64> {
  %bias = qnn.constant dense<1> : tensor<2000000000xi64>
  %0 = qnn.bias_add %x, %bias : tensor<2000000000xi64>, tensor<2000000000xi64>
  %1 = qnn.bias_add %0, %bias : tensor<2000000000xi64>, tensor<2000000000xi64>
  return %1 : tensor<2000000000xi64>
}
