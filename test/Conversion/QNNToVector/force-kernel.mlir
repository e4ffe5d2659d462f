// DEFINE: %{force} = qnn-opt %s --qnn-fuse
// RUN: %{force} --convert-qnn-to-vector="target=x86-64-avx2 force-kernel=matrix:tile=2x16:dot=vpmaddwd" \
// RUN:   | FileCheck %s --check-prefix=MATRIX
// RUN: %{force} --convert-qnn-to-vector="target=x86-64-avx2 force-kernel=winograd:patch=2:tile=3x8" \
// RUN:   | FileCheck %s --check-prefix=WINOGRAD
// RUN: %{force} --convert-qnn-to-vector="target=x86-64-avx2 force-kernel=matrix:tile=9x64 remarks" 2>&1 \
// RUN:   | FileCheck %s --check-prefix=UNMET
// RUN: %{force} --convert-qnn-to-vector="target=x86-64-avx2 force-kernel=pool" 2>&1 \
// RUN:   | FileCheck %s --check-prefix=NONE
// RUN: not %{force} --convert-qnn-to-vector=force-kernel=fft 2>&1 | FileCheck %s --check-prefix=KIND
// RUN: not %{force} --convert-qnn-to-vector=force-kernel=matrix:patch=2 2>&1 | FileCheck %s --check-prefix=KEY
// RUN: not %{force} --convert-qnn-to-vector=force-kernel=matrix:tile=4 2>&1 | FileCheck %s --check-prefix=KEY

// MATRIX: call @kernel.matrix_36x288x32(
// MATRIX: call @kernel.depthwise_3x3_over_4x4x32(
// MATRIX: qnn.kernel = "matrix 36x288x32 vpmaddwd tile 2x16"
// WINOGRAD: qnn.kernel = "winograd 36x288x32 vpmaddwd tile 3x8 patch 2"
// UNMET: remark: no forced kernel: the forced tile or dot does not fit it on this target
// UNMET: warning: no layer takes the forced kernel 'matrix:tile=9x64': the forced tile
// NONE: warning: no layer takes the forced kernel 'pool': none is of the sort that it is for
// KIND: error: force-kernel: unknown kind 'fft'; the kinds are taps, direct, depthwise, matrix, winograd,
// KEY: error: force-kernel: expected matrix[:tile=ROWSxCHANNELS][:dot=NAME], but got '{{patch=2|tile=4}}'
func.func @layers(%x: tensor<1x8x8x32xi8>, %y: tensor<1x6x6x32xi8>)
    -> (tensor<1x6x6x32xi32>, tensor<1x4x4x32xi32>) {
  %w = qnn.constant dense<3> : tensor<32x3x3x32xi8>
  %v = qnn.constant dense<3> : tensor<32x3x3x1xi8>
  %a = qnn.conv2d %x, %w : tensor<1x8x8x32xi8>, tensor<32x3x3x32xi8> -> tensor<1x6x6x32xi32>
  %b = qnn.conv2d %y, %v {groups = 32} : tensor<1x6x6x32xi8>, tensor<32x3x3x1xi8> -> tensor<1x4x4x32xi32>
  return %a, %b : tensor<1x6x6x32xi32>, tensor<1x4x4x32xi32>
}
