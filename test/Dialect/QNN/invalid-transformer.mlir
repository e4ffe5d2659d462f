// RUN: qnn-opt %s --split-input-file --verify-diagnostics

func.func @bits(%x: tensor<8xf32>, %w: tensor<3x4xui8>, %s: tensor<3x2xf32>) {
  // expected-error @below {{bits must be 2, 4 or 8, but is 3}}
  %0 = qnn.block_dense %x, %w scales(%s : tensor<3x2xf32>) {bits = 3, block_size = 4}
      : tensor<8xf32>, tensor<3x4xui8> -> tensor<3xf32>
  return
}

// -----

func.func @scalar(%x: tensor<f32>, %w: tensor<3x4xui8>, %s: tensor<3x2xf32>) {
  // expected-error @below {{needs an input of rank 1 or more}}
  %0 = qnn.block_dense %x, %w scales(%s : tensor<3x2xf32>) {bits = 4, block_size = 4}
      : tensor<f32>, tensor<3x4xui8> -> tensor<3xf32>
  return
}

// -----

func.func @open_depth(%x: tensor<?xf32>, %w: tensor<3x4xui8>, %s: tensor<3x2xf32>) {
  // expected-error @below {{needs fixed sizes for the weights and their rows}}
  %0 = qnn.block_dense %x, %w scales(%s : tensor<3x2xf32>) {bits = 4, block_size = 4}
      : tensor<?xf32>, tensor<3x4xui8> -> tensor<3xf32>
  return
}

// -----

func.func @open_result(%x: tensor<8xf32>, %w: tensor<3x4xui8>, %s: tensor<3x2xf32>) {
  // expected-error @below {{needs a result whose last size is fixed}}
  %0 = qnn.block_dense %x, %w scales(%s : tensor<3x2xf32>) {bits = 4, block_size = 4}
      : tensor<8xf32>, tensor<3x4xui8> -> tensor<?xf32>
  return
}

// -----

func.func @block_size(%x: tensor<8xf32>, %w: tensor<3x4xui8>, %s: tensor<3x2xf32>) {
  // expected-error @below {{block size must be}}
  %0 = qnn.block_dense %x, %w scales(%s : tensor<3x2xf32>) {bits = 4, block_size = 0}
      : tensor<8xf32>, tensor<3x4xui8> -> tensor<3xf32>
  return
}

// -----

func.func @short_rows(%x: tensor<9xf32>, %w: tensor<3x4xui8>, %s: tensor<3x3xf32>) {
  // expected-error @below {{rows of 4 bytes cannot hold 9 weights of 4 bits}}
  %0 = qnn.block_dense %x, %w scales(%s : tensor<3x3xf32>) {bits = 4, block_size = 4}
      : tensor<9xf32>, tensor<3x4xui8> -> tensor<3xf32>
  return
}

// -----

func.func @scales(%x: tensor<8xf32>, %w: tensor<3x4xui8>, %s: tensor<3x2xf32>) {
  // expected-error @below {{scales and zero points must have shape [3, 3], not [3, 2]}}
  %0 = qnn.block_dense %x, %w scales(%s : tensor<3x2xf32>) {bits = 4, block_size = 3}
      : tensor<8xf32>, tensor<3x4xui8> -> tensor<3xf32>
  return
}

// -----

func.func @rounds_integers(%x: tensor<8xi8>, %w: tensor<3x4xui8>, %s: tensor<3x2xf32>) {
  // expected-error @below {{only rounds an input of f32}}
  %0 = qnn.block_dense %x, %w scales(%s : tensor<3x2xf32>) {bits = 4, block_size = 4, round_input}
      : tensor<8xi8>, tensor<3x4xui8> -> tensor<3xf32>
  return
}

// -----

func.func @float_zero_points(%x: tensor<8xi8>, %w: tensor<3x4xui8>, %s: tensor<3x2xf32>) {
  // expected-error @below {{takes no f32 zero points where it sums integers}}
  %0 = qnn.block_dense %x, %w scales(%s : tensor<3x2xf32>) zero_points(%s : tensor<3x2xf32>) {bits = 4, block_size = 4}
      : tensor<8xi8>, tensor<3x4xui8> -> tensor<3xf32>
  return
}

// -----

func.func @empty_table(%x: tensor<2xi32>, %w: tensor<0x4xui8>, %s: tensor<0x2xf32>) {
  // expected-error @below {{rows must be}}
  %0 = qnn.block_gather %x, %w scales(%s : tensor<0x2xf32>) {bits = 4, block_size = 4, depth = 8}
      : tensor<2xi32>, tensor<0x4xui8> -> tensor<2x8xf32>
  return
}

// -----

func.func @gathered_shape(%x: tensor<2xi32>, %w: tensor<3x4xui8>, %s: tensor<3x2xf32>) {
  // expected-error @below {{result must have shape [2, 8]}}
  %0 = qnn.block_gather %x, %w scales(%s : tensor<3x2xf32>) {bits = 4, block_size = 4, depth = 8}
      : tensor<2xi32>, tensor<3x4xui8> -> tensor<2x7xf32>
  return
}

// -----

func.func @open_heads(%q: tensor<1x?x3x8xf32>, %k: tensor<1x2x5x8xf32>) {
  // expected-error @below {{needs heads whose number and sizes are fixed}}
  %0 = qnn.attention %q, %k, %k
      : tensor<1x?x3x8xf32>, tensor<1x2x5x8xf32>, tensor<1x2x5x8xf32> -> tensor<1x?x3x8xf32>
  return
}

// -----

func.func @groups(%q: tensor<1x3x3x8xf32>, %k: tensor<1x2x5x8xf32>) {
  // expected-error @below {{do not fit each other}}
  %0 = qnn.attention %q, %k, %k
      : tensor<1x3x3x8xf32>, tensor<1x2x5x8xf32>, tensor<1x2x5x8xf32> -> tensor<1x3x3x8xf32>
  return
}

// -----

func.func @mask(%q: tensor<1x2x3x8xf32>, %k: tensor<1x2x5x8xf32>, %e: tensor<1x1x3x4xf32>) {
  // expected-error @below {{cannot broadcast a mask of [1, 1, 3, 4] to the scores, [1, 2, 3, 5]}}
  %0 = qnn.attention %q, %k, %k mask(%e : tensor<1x1x3x4xf32>)
      : tensor<1x2x3x8xf32>, tensor<1x2x5x8xf32>, tensor<1x2x5x8xf32> -> tensor<1x2x3x8xf32>
  return
}

// -----

func.func @lengths(%q: tensor<1x2x3x8xf32>, %k: tensor<1x2x5x8xf32>, %e: tensor<2xi32>) {
  // expected-error @below {{needs positions and lengths for 1 batches, not 2}}
  %0 = qnn.attention %q, %k, %k lengths(%e : tensor<2xi32>)
      : tensor<1x2x3x8xf32>, tensor<1x2x5x8xf32>, tensor<1x2x5x8xf32> -> tensor<1x2x3x8xf32>
  return
}

// -----

func.func @window(%q: tensor<1x2x3x8xf32>, %k: tensor<1x2x5x8xf32>) {
  // expected-error @below {{before and after must be from 0 to 268435456}}
  %0 = qnn.attention %q, %k, %k {before = -1}
      : tensor<1x2x3x8xf32>, tensor<1x2x5x8xf32>, tensor<1x2x5x8xf32> -> tensor<1x2x3x8xf32>
  return
}

// -----

func.func @softcap(%q: tensor<1x2x3x8xf32>, %k: tensor<1x2x5x8xf32>) {
  // expected-error @below {{softcap must be finite, and not negative}}
  %0 = qnn.attention %q, %k, %k {softcap = -1.0 : f32}
      : tensor<1x2x3x8xf32>, tensor<1x2x5x8xf32>, tensor<1x2x5x8xf32> -> tensor<1x2x3x8xf32>
  return
}
