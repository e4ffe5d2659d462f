// RUN: qnn-opt --qnn-fuse --convert-qnn-to-vector="target=x86-64 remarks" --verify-diagnostics %s \
// RUN:   | FileCheck %s
// RUN: qnn-opt --qnn-fuse --convert-qnn-to-vector=target=x86-64 --remarks-filter=qnn %s 2>&1 >/dev/null \
// RUN:   | FileCheck %s --check-prefix=ENGINE

// ENGINE: [Missed] kernel | Category:qnn {{.*}}no winograd kernel
// ENGINE: [Passed] kernel | Category:qnn {{.*}}matrix 4x18x2

// CHECK-LABEL: @second_best
// CHECK-COUNT-2: call @kernel.matrix_
func.func @second_best(%x: tensor<1x4x4x2xi8>, %w: tensor<2x3x3x2xi8>, %v: tensor<2x3x3x1xi8>)
    -> (tensor<1x2x2x2xi32>, tensor<1x2x2x2xi32>) {
  // expected-remark @below {{no winograd kernel: its weights or zero points are not constant}}
  %a = qnn.conv2d %x, %w : tensor<1x4x4x2xi8>, tensor<2x3x3x2xi8> -> tensor<1x2x2x2xi32>
  // expected-remark @below {{no depthwise kernel: its weights or their zero points are not constant}}
  %b = qnn.conv2d %x, %v {groups = 2} : tensor<1x4x4x2xi8>, tensor<2x3x3x1xi8> -> tensor<1x2x2x2xi32>
  return %a, %b : tensor<1x2x2x2xi32>, tensor<1x2x2x2xi32>
}

// CHECK-LABEL: @plain_loops
// CHECK-NOT: call
// CHECK: return
!cube = tensor<16x16x16xf32>
func.func @plain_loops(%x: !cube, %init: tensor<16x16xf32>, %table: tensor<9xf32>, %at: tensor<4xindex>)
    -> (!cube, tensor<16x16xf32>, tensor<4xf32>) {
  // expected-remark @below {{no tuned kernel: it leaves the last dimension in place}}
  %a = linalg.transpose ins(%x : !cube) outs(%x : !cube) permutation = [1, 0, 2]
  // expected-remark @below {{no tuned kernel: it is no plain reduction of one tensor's last dimension}}
  %b = linalg.reduce {arith.addf} ins(%x : !cube) outs(%init : tensor<16x16xf32>) dimensions = [0]
  %empty = tensor.empty() : tensor<4xf32>
  // expected-remark @below {{no tuned kernel: it has under 4 channels, or 2048 elements}}
  %c = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
                       iterator_types = ["parallel"]}
      ins(%at : tensor<4xindex>) outs(%empty : tensor<4xf32>) {
  ^bb0(%i: index, %unused: f32):
    %element = tensor.extract %table[%i] : tensor<9xf32>
    linalg.yield %element : f32
  } -> tensor<4xf32>
  return %a, %b, %c : !cube, tensor<16x16xf32>, tensor<4xf32>
}
