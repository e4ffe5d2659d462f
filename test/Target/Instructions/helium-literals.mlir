// The loop of its exponentials has predicated blocks, and is too long for its
// literals to lie after it.
// RUN: qnn-compile %s --name=m --target=cortex-m55 --emit=asm -o - | FileCheck %s --implicit-check-not=.LCPI

// CHECK: vpst
func.func @main(%x: tensor<4x35x109xf32>) -> tensor<4x35x109xf32> {
  %y = qnn.softmax %x {axis = -1, beta = 1.0 : f32} : tensor<4x35x109xf32> -> tensor<4x35x109xf32>
  return %y : tensor<4x35x109xf32>
}
