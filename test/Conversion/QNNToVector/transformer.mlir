// RUN: qnn-opt --qnn-fuse --convert-qnn-to-vector='target=x86-64-avx2 remarks' --verify-diagnostics %s \
// RUN:   | FileCheck %s --check-prefixes=CHECK,AVX2
// RUN: qnn-opt --qnn-fuse --convert-qnn-to-vector=target=x86-64-avx512vnni %s \
// RUN:   | FileCheck %s --check-prefixes=CHECK,VNNI
// RUN: qnn-opt --qnn-fuse --convert-qnn-to-vector=target=aarch64-dotprod %s \
// RUN:   | FileCheck %s --check-prefixes=CHECK,DOT

// CHECK-LABEL: func.func @run_time_weights
// CHECK:       qnn.block_dense
func.func @run_time_weights(%x: tensor<64xf32>, %w: tensor<8x32xui8>, %s: tensor<8x2xf32>) -> tensor<8xf32> {
  // expected-remark @below {{no tuned kernel: its weights or their parameters are not constant}}
  %y = qnn.block_dense %x, %w scales(%s : tensor<8x2xf32>) {bits = 4, block_size = 32}
      : tensor<64xf32>, tensor<8x32xui8> -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// The keys and values are read where they lie.
// CHECK-LABEL: func.func @cache
// CHECK:       call @kernel.attention_1x4x1xnx16({{.*}}) : (memref<1x4x1x16xf32>, memref<1x2x100x16xf32>, index,
func.func @cache(%q: tensor<1x4x1x16xf32>, %cache: tensor<1x2x100x16xf32>,
                 %mask: tensor<?xi8> {qnn.ranges = [{least = 1, greatest = 100}]}) -> tensor<1x4x1x16xf32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %mask, %c0 : tensor<?xi8>
  %k = tensor.extract_slice %cache[0, 0, 0, 0] [1, 2, %n, 16] [1, 1, 1, 1] : tensor<1x2x100x16xf32> to tensor<1x2x?x16xf32>
  %y = qnn.attention %q, %k, %k {after = 0}
      : tensor<1x4x1x16xf32>, tensor<1x2x?x16xf32>, tensor<1x2x?x16xf32> -> tensor<1x4x1x16xf32>
  return %y : tensor<1x4x1x16xf32>
}

// 4,096 bytes of weights and 1,024 of scales, then the slack.
// CHECK-LABEL: func.func @packed
// CHECK:       memref.get_global {{.*}} : memref<5632xi8>
// CHECK:       func.func private @kernel.blocks_8x64x128
// AVX2:        llvm.x86.avx2.pmadd.ub.sw
// VNNI:        llvm.x86.avx512.vpdpbusd.512
// DOT:         llvm.aarch64.neon.sdot
func.func @packed(%x: tensor<8x64xf32>) -> tensor<8x128xf32> {
  %w = qnn.constant dense<0x3A> : tensor<128x32xui8>
  %s = qnn.constant dense<0.1> : tensor<128x2xf32>
  %y = qnn.block_dense %x, %w scales(%s : tensor<128x2xf32>) {bits = 4, block_size = 32, round_input}
      : tensor<8x64xf32>, tensor<128x32xui8> -> tensor<8x128xf32>
  return %y : tensor<8x128xf32>
}
