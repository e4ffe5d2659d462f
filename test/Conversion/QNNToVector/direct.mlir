// DEFINE: %{lower} = qnn-opt %s --qnn-fuse
// RUN: %{lower} --convert-qnn-to-vector=target=cortex-m4 | FileCheck %s --check-prefixes=CHECK,DSP
// RUN: %{lower} --convert-qnn-to-vector=target=cortex-m55 | FileCheck %s --check-prefixes=CHECK,MVE
// RUN: %{lower} --convert-qnn-to-vector=target=cortex-m0plus | FileCheck %s --check-prefixes=CHECK,PLAIN
// RUN: %{lower} --convert-qnn-to-vector="target=cortex-m4 force-kernel=direct:tile=2x2" \
// RUN:   | FileCheck %s --check-prefix=FORCED
// RUN: %{lower} --convert-qnn-to-vector="target=cortex-m4 force-kernel=direct:tile=9x9" 2>&1 \
// RUN:   | FileCheck %s --check-prefix=UNMET
// RUN: %{lower} --convert-qnn-to-vector="target=cortex-m4 remarks" 2>&1 | FileCheck %s --check-prefix=REFUSED

// CHECK: call @kernel.direct_36x288x32(
// CHECK: call @kernel.taps_3x3_over_4x4x32(
// DSP: qnn.kernel = "direct 36x288x32 smlad tile
// DSP: llvm.arm.smlad
// MVE: qnn.kernel = "direct 36x288x32 vmlava tile
// MVE: llvm.arm.mve.vmldava
// PLAIN: qnn.kernel = "direct 36x288x32 mla tile
// FORCED: qnn.kernel = "direct 36x288x32 smlad tile 2x2"
// UNMET: warning: no layer takes the forced kernel 'direct:tile=9x9'
func.func @layers(%x: tensor<1x8x8x32xi8>, %y: tensor<1x6x6x32xi8>)
    -> (tensor<1x6x6x32xi32>, tensor<1x4x4x32xi32>) {
  %w = qnn.constant dense<3> : tensor<32x3x3x32xi8>
  %v = qnn.constant dense<3> : tensor<32x3x3x1xi8>
  %a = qnn.conv2d %x, %w : tensor<1x8x8x32xi8>, tensor<32x3x3x32xi8> -> tensor<1x6x6x32xi32>
  %b = qnn.conv2d %y, %v {groups = 32} : tensor<1x6x6x32xi8>, tensor<32x3x3x1xi8> -> tensor<1x4x4x32xi32>
  return %a, %b : tensor<1x6x6x32xi32>, tensor<1x4x4x32xi32>
}

// REFUSED: remark: no direct kernel: its weights are not one constant matrix
func.func @varying(%x: tensor<1x8x8x4xi8>, %w: tensor<4x1x1x4xi8>) -> tensor<1x8x8x4xi32> {
  %y = qnn.conv2d %x, %w : tensor<1x8x8x4xi8>, tensor<4x1x1x4xi8> -> tensor<1x8x8x4xi32>
  return %y : tensor<1x8x8x4xi32>
}
