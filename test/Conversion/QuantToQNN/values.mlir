// RUN: qnn-opt %s --convert-quant-to-qnn --qnn-fold-constants | FileCheck %s

!quantized = !quant.uniform<i8<-127:127>:f32, 0.5:1>

// Ties go to even, the zero point is added after, and the ends saturate.
// CHECK: dense<[3, 3, -1, 127, -127]>
func.func @main() -> tensor<5x!quantized> {
  %x = arith.constant dense<[0.75, 1.25, -0.9, 100.0, -100.0]> : tensor<5xf32>
  %q = quant.qcast %x : tensor<5xf32> to tensor<5x!quantized>
  return %q : tensor<5x!quantized>
}
