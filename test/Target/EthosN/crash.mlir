// REQUIRES: ethosn-library
// RUN: qnn-opt %s --qnn-outline-ethos-n='variant=8TOPS_2PLE sram-bytes=4194304 keep-small-regions compile-dir=%t' 2>&1 | FileCheck %s

// The library accepts this split, and then divides by zero.
// CHECK: warning: a region stays on the host: the Support Library crashed
// CHECK: ethos-n: 0 regions
!whole = tensor<1x1x3x65536xui8>
!part = tensor<1x1x1x65536xui8>
func.func @main(%x: !whole {qnn.scale = 0.5 : f32}) -> (!part, !part, !part) {
  %a = tensor.extract_slice %x[0, 0, 0, 0] [1, 1, 1, 65536] [1, 1, 1, 1] : !whole to !part
  %b = tensor.extract_slice %x[0, 0, 1, 0] [1, 1, 1, 65536] [1, 1, 1, 1] : !whole to !part
  %c = tensor.extract_slice %x[0, 0, 2, 0] [1, 1, 1, 65536] [1, 1, 1, 1] : !whole to !part
  return %a, %b, %c : !part, !part, !part
}
