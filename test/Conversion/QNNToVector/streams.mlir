// DEFINE: %{lower} = qnn-opt %s --qnn-fuse
// RUN: %{lower} --convert-qnn-to-vector="target=x86-64-avx2" | FileCheck %s --check-prefix=APART
// RUN: %{lower} --convert-qnn-to-vector="target=x86-64-avx2 max-arena=200000" \
// RUN:   | FileCheck %s --check-prefix=APART
// RUN: %{lower} --convert-qnn-to-vector="target=x86-64-avx2 max-arena=50000" \
// RUN:   | FileCheck %s --check-prefix=STREAM --implicit-check-not=32x32x96x
// RUN: %{lower} --convert-qnn-to-vector="target=x86-64-avx2 force-kernel=stream:rows=3" \
// RUN:   | FileCheck %s --check-prefix=FORCED
// RUN: not %{lower} --convert-qnn-to-vector="force-kernel=stream:rows=0" 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ZERO

// The tensor between the two takes 96 KiB. It is stored unsigned, as this
// target's dot takes its activations.
// APART: call @kernel.matrix_1024x8x96({{.*}}memref<1x32x32x96xi8>
// APART: tensor<1x32x32x96xui8>
// APART: call @kernel.depthwise_3x3_over_16x16x96(

// STREAM:     call @kernel.stream_16x16x96(
// STREAM-NOT: call
// STREAM:     qnn.kernel = "stream 16x16x96 by {{[0-9]}}: matrix 1024x8x96, depthwise 3x3 over 16x16x96"
// 1024 * 8 * 96 + 256 * 9 * 96.
// STREAM-SAME: qnn.macs = 1007616

// FORCED: qnn.kernel = "stream 16x16x96 by 3:
// FORCED-SAME: qnn.tasks = 6
// ZERO: error: force-kernel: expected stream[:rows=N], but got 'rows=0'
func.func @expand(%x: tensor<1x32x32x8xi8>) -> tensor<1x16x16x96xi32> {
  %w = qnn.constant dense<3> : tensor<96x1x1x8xi8>
  %v = qnn.constant dense<5> : tensor<96x3x3x1xi8>
  %m = qnn.constant dense<0.01> : tensor<f32>
  %0 = qnn.conv2d %x, %w : tensor<1x32x32x8xi8>, tensor<96x1x1x8xi8> -> tensor<1x32x32x96xi32>
  %1 = qnn.rescale float %0 multiplier(%m : tensor<f32>) : tensor<1x32x32x96xi32> -> tensor<1x32x32x96xi8>
  %2 = qnn.conv2d %1, %v {groups = 96, strides = array<i64: 2, 2>, padding = array<i64: 0, 0, 1, 1>}
      : tensor<1x32x32x96xi8>, tensor<96x3x3x1xi8> -> tensor<1x16x16x96xi32>
  return %2 : tensor<1x16x16x96xi32>
}
