// RUN: qnn-opt %s --convert-qnn-to-gpu | FileCheck %s --implicit-check-not='= qnn.'
// RUN: qnn-opt %s --convert-qnn-to-gpu=remarks --verify-diagnostics -o /dev/null

// Upstream's passes alone take it from there to PTX.
// RUN: qnn-opt %s --convert-qnn-to-gpu --qnn-strip-signedness \
// RUN:   --one-shot-bufferize='bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map' \
// RUN:   --qnn-launch-loops | \
// RUN:   mlir-opt --gpu-lower-to-nvvm-pipeline='cubin-chip=sm_80 cubin-features=+ptx70 cubin-format=isa' | \
// RUN:   FileCheck %s --check-prefix=PTX
// PTX: dp4a.u32.s32

// EXAMPLE(convert-qnn-to-gpu)
// CHECK-LABEL: func @dense
// CHECK: arith.constant dense<{{.*}}> : tensor<2x4xi8>
// CHECK-NOT: linalg
// CHECK: call @kernel.product_20x3x2_dp4a_tile_32x16
// CHECK-NOT: linalg
// CHECK: return
func.func @dense(%x: tensor<20x3xui8>) -> tensor<20x2xi8> {
  %w = qnn.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi8>
  %z = qnn.constant dense<7> : tensor<i32>
  %m = qnn.constant dense<[0.5, 0.25]> : tensor<2xf32>
  %0 = qnn.dense %x, %w input_zero_point(%z) : tensor<20x3xui8>, tensor<2x3xi8> -> tensor<20x2xi32>
  %1 = qnn.rescale float %0 multiplier(%m : tensor<2xf32>) : tensor<20x2xi32> -> tensor<20x2xi8>
  return %1 : tensor<20x2xi8>
}

// A second user ends the epilogue.
// CHECK-LABEL: func @two_users
// CHECK: call @kernel.product_4x8x4_dp4a_tile_16x16({{.*}}memref<4x4xi32>) -> ()
// CHECK: linalg.generic
func.func @two_users(%x: tensor<4x8xi8>, %w: tensor<4x8xi8>) -> (tensor<4x4xi32>, tensor<4x4xi8>) {
  %0 = qnn.dense %x, %w : tensor<4x8xi8>, tensor<4x8xi8> -> tensor<4x4xi32>
  %1 = qnn.narrow %0 : tensor<4x4xi32> -> tensor<4x4xi8>
  return %0, %1 : tensor<4x4xi32>, tensor<4x4xi8>
}

// CHECK-LABEL: func @depthwise
// CHECK: call @kernel.product_9x9x8_direct
func.func @depthwise(%x: tensor<1x5x5x8xi8>, %w: tensor<8x3x3x1xi8>) -> tensor<1x3x3x8xi32> {
  // expected-remark @below {{no tiled kernel: its groups are too narrow}}
  %0 = qnn.conv2d %x, %w {groups = 8} : tensor<1x5x5x8xi8>, tensor<8x3x3x1xi8> -> tensor<1x3x3x8xi32>
  return %0 : tensor<1x3x3x8xi32>
}

// CHECK-LABEL: func @floats
// CHECK: call @kernel.product_2x3x4_direct
func.func @floats(%x: tensor<2x3xf32>, %w: tensor<4x3xf32>) -> tensor<2x4xf32> {
  // expected-remark @below {{no tiled kernel: it does not sum products of bytes in 32 bits}}
  %0 = qnn.dense %x, %w : tensor<2x3xf32>, tensor<4x3xf32> -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}

// CHECK-LABEL: func @channel_zero_points
// CHECK: call @kernel.product_4x2x3_direct
func.func @channel_zero_points(%x: tensor<1x2x2x2xi8>, %w: tensor<3x1x1x2xi8>, %z: tensor<2xi32>) -> tensor<1x2x2x3xi32> {
  // expected-remark @below {{no tiled kernel: its input has a zero point for each channel}}
  %0 = qnn.conv2d %x, %w input_zero_point(%z : tensor<2xi32>) : tensor<1x2x2x2xi8>, tensor<3x1x1x2xi8> -> tensor<1x2x2x3xi32>
  return %0 : tensor<1x2x2x3xi32>
}

// CHECK-LABEL: func @open
// CHECK-NOT: call
// CHECK: linalg.generic
func.func @open(%x: tensor<?x3xi8>, %w: tensor<4x3xi8>) -> tensor<?x4xi32> {
  // expected-remark @below {{no tiled kernel: a size is open or 0}}
  %0 = qnn.dense %x, %w : tensor<?x3xi8>, tensor<4x3xi8> -> tensor<?x4xi32>
  return %0 : tensor<?x4xi32>
}

// CHECK-LABEL: func private @kernel.product_20x3x2_dp4a_tile_32x16
// CHECK: gpu.launch {{.*}} workgroup(
// CHECK: gpu.barrier
// CHECK: nvvm.dot.accumulate.4way {{.*}}<unsigned>, {{.*}}<signed>
// CHECK: gpu.barrier
// CHECK: arith.mulf
// CHECK: memref.store {{.*}} memref<20x2xi8>
