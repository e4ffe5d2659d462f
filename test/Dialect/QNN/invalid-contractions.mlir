// RUN: qnn-opt %s --split-input-file --verify-diagnostics

func.func @mixed_types(%x: tensor<1x3xf32>, %w: tensor<2x3xi8>) {
  // expected-error @below {{input, weights and result must all be integers or all f32}}
  %0 = qnn.dense %x, %w : tensor<1x3xf32>, tensor<2x3xi8> -> tensor<1x2xf32>
  return
}

// -----

func.func @float_zero_point(%x: tensor<1x3xf32>, %z: tensor<i32>) {
  // expected-error @below {{takes no zero points on f32}}
  %0 = qnn.dense %x, %x input_zero_point(%z) : tensor<1x3xf32>, tensor<1x3xf32> -> tensor<1x1xf32>
  return
}

// -----

func.func @input_zero_point_range(%x: tensor<1x3xi8>) {
  %zx = qnn.constant dense<128> : tensor<i32>
  // expected-error @below {{input zero point must be from -128 to 127, but is 128}}
  %0 = qnn.dense %x, %x input_zero_point(%zx) : tensor<1x3xi8>, tensor<1x3xi8> -> tensor<1x1xi32>
  return
}

// -----

func.func @weight_zero_point_range(%x: tensor<1x3xi8>, %w: tensor<2x3xui4>) {
  %zw = qnn.constant dense<[15, 16]> : tensor<2xi32>
  // expected-error @below {{weight zero point must be from 0 to 15, but is 16}}
  %0 = qnn.dense %x, %w weight_zero_point(%zw : tensor<2xi32>) : tensor<1x3xi8>, tensor<2x3xui4> -> tensor<1x2xi32>
  return
}

// -----

func.func @zero_points_of_rows(%x: tensor<4x3xi8>, %zx: tensor<3xi32>) {
  // expected-error @below {{input zero point must be one value or have shape [4], but has shape [3]}}
  %0 = qnn.dense %x, %x input_zero_point(%zx : tensor<3xi32>) : tensor<4x3xi8>, tensor<4x3xi8> -> tensor<4x4xi32>
  return
}

// -----

func.func @zero_points_of_filters(%x: tensor<1x5x5x3xi8>, %w: tensor<4x1x1x3xi8>, %zw: tensor<3xi32>) {
  // expected-error @below {{weight zero point must be one value or have shape [4], but has shape [3]}}
  %0 = qnn.conv2d %x, %w weight_zero_point(%zw : tensor<3xi32>)
      : tensor<1x5x5x3xi8>, tensor<4x1x1x3xi8> -> tensor<1x5x5x4xi32>
  return
}

// -----

func.func @layout(%x: tensor<1x1x1x1xi8>) {
  // expected-error @below {{layout must be NHWC or NCHW, but is 'CHWN'}}
  %0 = qnn.conv2d %x, %x {layout = "CHWN"} : tensor<1x1x1x1xi8>, tensor<1x1x1x1xi8> -> tensor<1x1x1x1xi32>
  return
}

// -----

func.func @kernel_layout(%x: tensor<1x1x1x1xi8>) {
  // expected-error @below {{kernel layout must be OHWI, HWIO, OIHW, HWOI, IHWO or IOHW, but is 'OWHI'}}
  %0 = qnn.conv2d %x, %x {kernel_layout = "OWHI"} : tensor<1x1x1x1xi8>, tensor<1x1x1x1xi8> -> tensor<1x1x1x1xi32>
  return
}

// -----

func.func @input_rank(%x: tensor<1x1x1xi8>, %w: tensor<1x1x1x1xi8>) {
  // expected-error @below {{input must have rank 4, but has rank 3}}
  %0 = qnn.conv2d %x, %w : tensor<1x1x1xi8>, tensor<1x1x1x1xi8> -> tensor<1x1x1x1xi32>
  return
}

// -----

func.func @weight_rank(%x: tensor<1x1x1x1xi8>, %w: tensor<1x1xi8>) {
  // expected-error @below {{weights must have rank 4, but have rank 2}}
  %0 = qnn.conv2d %x, %w : tensor<1x1x1x1xi8>, tensor<1x1xi8> -> tensor<1x1x1x1xi32>
  return
}

// -----

func.func @no_groups(%x: tensor<1x1x1x1xi8>) {
  // expected-error @below {{groups must be from 1 to 2147483647, but got 0}}
  %0 = qnn.conv2d %x, %x {groups = 0} : tensor<1x1x1x1xi8>, tensor<1x1x1x1xi8> -> tensor<1x1x1x1xi32>
  return
}

// -----

func.func @channels(%x: tensor<1x1x1x6xi8>, %w: tensor<4x1x1x6xi8>) {
  // expected-error @below {{input has 6 channels, but the weights and groups take 12}}
  %0 = qnn.conv2d %x, %w {groups = 2} : tensor<1x1x1x6xi8>, tensor<4x1x1x6xi8> -> tensor<1x1x1x4xi32>
  return
}

// -----

func.func @uneven_groups(%x: tensor<1x1x1x6xi8>, %w: tensor<5x1x1x3xi8>) {
  // expected-error @below {{cannot split 5 channels into 2 groups}}
  %0 = qnn.conv2d %x, %w {groups = 2} : tensor<1x1x1x6xi8>, tensor<5x1x1x3xi8> -> tensor<1x1x1x5xi32>
  return
}

// -----

func.func @empty_kernel(%x: tensor<1x1x1x1xi8>, %w: tensor<1x0x1x1xi8>) {
  // expected-error @below {{window sizes must be from 1 to 2147483647, but got 0}}
  %0 = qnn.conv2d %x, %w : tensor<1x1x1x1xi8>, tensor<1x0x1x1xi8> -> tensor<1x2x1x1xi32>
  return
}

// -----

func.func @strides(%x: tensor<1x1x1x1xi8>) {
  // expected-error @below {{strides must be from 1 to 2147483647, but got 0}}
  %0 = qnn.conv2d %x, %x {strides = array<i64: 1, 0>} : tensor<1x1x1x1xi8>, tensor<1x1x1x1xi8> -> tensor<1x1x1x1xi32>
  return
}

// -----

func.func @dilations(%x: tensor<1x1x1x1xi8>) {
  // expected-error @below {{dilations must be from 1 to 2147483647, but got 2147483648}}
  %0 = qnn.conv2d %x, %x {dilations = array<i64: 2147483648, 1>}
      : tensor<1x1x1x1xi8>, tensor<1x1x1x1xi8> -> tensor<1x1x1x1xi32>
  return
}

// -----

func.func @padding(%x: tensor<1x1x1x1xi8>) {
  // expected-error @below {{padding must be from 0 to 2147483647, but got -1}}
  %0 = qnn.conv2d %x, %x {padding = array<i64: -1, 0, 1, 0>}
      : tensor<1x1x1x1xi8>, tensor<1x1x1x1xi8> -> tensor<1x1x1x1xi32>
  return
}

// -----

func.func @large_window(%x: tensor<1x3x3x1xi8>) {
  // expected-error @below {{window spans 5 elements, but the padded input has 4}}
  %0 = qnn.conv2d %x, %x {dilations = array<i64: 2, 1>, padding = array<i64: 1, 0, 0, 0>}
      : tensor<1x3x3x1xi8>, tensor<1x3x3x1xi8> -> tensor<1x1x1x1xi32>
  return
}

// -----

func.func @result_shape(%x: tensor<?x3x8x?xi8>, %w: tensor<3x3x3x4xi8>) {
  // expected-error @below {{result must have shape [?, 4, 3, ?], but has shape [?, 4, 4, ?]}}
  %0 = qnn.conv2d %x, %w {layout = "NCHW", kernel_layout = "HWIO", strides = array<i64: 2, 2>}
      : tensor<?x3x8x?xi8>, tensor<3x3x3x4xi8> -> tensor<?x4x4x?xi32>
  return
}

// -----

func.func @output_padding(%x: tensor<1x2x2x1xi8>) {
  // expected-error @below {{output padding must be from 0 to 2147483647, but got -1}}
  %0 = qnn.conv2d_transpose %x, %x {output_padding = array<i64: -1, 0>}
      : tensor<1x2x2x1xi8>, tensor<1x2x2x1xi8> -> tensor<1x2x3x1xi32>
  return
}

// -----

func.func @cropped_away(%x: tensor<1x2x2x1xi8>) {
  // expected-error @below {{padding leaves no result}}
  %0 = qnn.conv2d_transpose %x, %x {padding = array<i64: 2, 0, 1, 0>}
      : tensor<1x2x2x1xi8>, tensor<1x2x2x1xi8> -> tensor<1x0x3x1xi32>
  return
}

// -----

func.func @transposed_result_shape(%x: tensor<1x3x3x4xi8>, %w: tensor<3x2x2x4xi8>) {
  // expected-error @below {{result must have shape [1, 7, 4, 6], but has shape [1, 7, 4, 3]}}
  %0 = qnn.conv2d_transpose %x, %w
      {groups = 2, strides = array<i64: 2, 1>, output_padding = array<i64: 1, 0>}
      : tensor<1x3x3x4xi8>, tensor<3x2x2x4xi8> -> tensor<1x7x4x3xi32>
  return
}

// -----

func.func @dense_rank(%x: tensor<3xi8>) {
  // expected-error @below {{needs an input of rank 1 or more and weights of rank 2}}
  %0 = qnn.dense %x, %x : tensor<3xi8>, tensor<3xi8> -> tensor<1xi32>
  return
}

// -----

func.func @depth(%x: tensor<2x3xi8>) {
  // expected-error @below {{input has rows of 3 elements, but the weights take 2}}
  %0 = qnn.batch_matmul %x, %x : tensor<2x3xi8>, tensor<2x3xi8> -> tensor<2x3xi32>
  return
}

// -----

func.func @matmul_rank(%x: tensor<3xi8>, %w: tensor<3x2xi8>) {
  // expected-error @below {{needs operands of rank 2 or more}}
  %0 = qnn.batch_matmul %x, %w : tensor<3xi8>, tensor<3x2xi8> -> tensor<2xi32>
  return
}

// -----

func.func @batches(%x: tensor<2x1x1xi8>, %w: tensor<3x1x1xi8>) {
  // expected-error @below {{cannot broadcast the batch dimensions of [2, 1, 1] and [3, 1, 1]}}
  %0 = qnn.batch_matmul %x, %w : tensor<2x1x1xi8>, tensor<3x1x1xi8> -> tensor<3x1x1xi32>
  return
}

// -----

func.func @huge_size(%x: tensor<1x4294967296xi8>) {
  // expected-error @below {{operand sizes must be from 0 to 2147483647, but got 4294967296}}
  %0 = qnn.dense %x, %x : tensor<1x4294967296xi8>, tensor<1x4294967296xi8> -> tensor<1x1xi32>
  return
}
