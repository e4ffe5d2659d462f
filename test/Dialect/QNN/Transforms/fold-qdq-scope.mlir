// RUN: sed s/CONVENTION/onnx/ %s | qnn-opt --split-input-file --qnn-fold-qdq=scope=all | FileCheck %s --check-prefixes=CHECK,FUSED,ISLAND-FUSED
// RUN: sed s/CONVENTION/onnx/ %s | qnn-opt --split-input-file --qnn-fold-qdq=scope=qdq-models | FileCheck %s --check-prefixes=CHECK,FUSED,ISLAND
// RUN: sed s/CONVENTION/tflite/ %s | qnn-opt --split-input-file --qnn-fold-qdq=scope=qdq-models | FileCheck %s --check-prefixes=CHECK,LITERAL,ISLAND
// RUN: sed s/CONVENTION/onnx/ %s | qnn-opt --split-input-file --qnn-fold-qdq=scope=exact | FileCheck %s --check-prefixes=CHECK,LITERAL,ISLAND

// CHECK-LABEL: @qdq
//       FUSED:   qnn.mean %arg0 from(
//     LITERAL:   qnn.mean {{.*}} -> tensor<1xf32>
func.func @qdq(%x: tensor<4xi8>, %s: tensor<f32>, %z: tensor<i32>) -> tensor<1xi8> {
  %f = qnn.dequantize %x from(%s, %z) : tensor<4xi8> -> tensor<4xf32>
  %m = qnn.mean %f {axes = array<i64: 0>} : tensor<4xf32> -> tensor<1xf32>
  %y = qnn.quantize %m to(%s, %z) CONVENTION : tensor<1xf32> -> tensor<1xi8>
  return %y : tensor<1xi8>
}

// -----

// The reshape changes no bit, so it is folded in every scope.
//  CHECK-LABEL: @islands
//        CHECK:   qnn.requantize
//   CHECK-NEXT:   tensor.collapse_shape {{.*}} into tensor<4xi8>
// ISLAND-FUSED:   qnn.mean %{{.*}} from(
//       ISLAND:   qnn.mean {{.*}} -> tensor<1xf32>
func.func @islands(%x: tensor<2x2xi32>, %s: tensor<f32>, %z: tensor<i32>) -> tensor<1xi8> {
  %q = qnn.requantize %x from(%s, %z) to(%s, %z) CONVENTION : tensor<2x2xi32> -> tensor<2x2xi8>
  %f = qnn.dequantize %q from(%s, %z) : tensor<2x2xi8> -> tensor<2x2xf32>
  %r = tensor.collapse_shape %f [[0, 1]] : tensor<2x2xf32> into tensor<4xf32>
  %m = qnn.mean %r {axes = array<i64: 0>} : tensor<4xf32> -> tensor<1xf32>
  %y = qnn.quantize %m to(%s, %z) CONVENTION : tensor<1xf32> -> tensor<1xi8>
  return %y : tensor<1xi8>
}
