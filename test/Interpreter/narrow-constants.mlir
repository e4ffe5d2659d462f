// RUN: qnn-opt %s --qnn-fold-constants --cse | FileCheck %s

// A computed 4-bit constant is the same attribute as a written one.
// CHECK: %[[BOTH:.*]] = qnn.constant dense<[-3, 7]> : tensor<2xi4>
// CHECK: return %[[BOTH]], %[[BOTH]]
func.func @main() -> (tensor<2xi4>, tensor<2xi4>) {
  %written = qnn.constant dense<[-3, 7]> : tensor<2xi4>
  %wide = qnn.constant dense<[-3, 100]> : tensor<2xi32>
  %computed = qnn.narrow %wide : tensor<2xi32> -> tensor<2xi4>
  return %written, %computed : tensor<2xi4>, tensor<2xi4>
}
