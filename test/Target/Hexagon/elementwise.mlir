// No op is left to plain loops, and none computes in scalar floats.
// RUN: sed s/CONVENTION/tflite/ %s > %t.tflite.mlir
// RUN: sed s/CONVENTION/onnx/ %s > %t.onnx.mlir
// RUN: qnn-opt %t.tflite.mlir --qnn-lowering-pipeline=target=hexagon-v66 \
// RUN:   | FileCheck %s --implicit-check-not=linalg.
// RUN: qnn-opt %t.onnx.mlir --qnn-lowering-pipeline=target=hexagon-v66 \
// RUN:   | FileCheck %s --implicit-check-not=linalg.
// RUN: qnn-compile %t.onnx.mlir --name=m --target=hexagon-v66 -o %t.s
// RUN: FileCheck %s --check-prefix=ASM --implicit-check-not=sfmpy --implicit-check-not=sfadd \
// RUN:   --implicit-check-not=vextract --implicit-check-not=vinsert < %t.s

// CHECK-DAG: qnn.kernel = "elementwise
// CHECK-DAG: qnn.kernel = "max pool 2x2"
// CHECK-DAG: qnn.kernel = "sum pool 3x3"
// CHECK-DAG: qnn.kernel = "sum pool 8x8"
// ASM: vmax(

!image = tensor<1x8x8x128xi8>
!half = tensor<1x4x4x128xi8>
!pixel = tensor<1x1x1x128xi8>
!joined = tensor<1x8x8x256xi8>
func.func @main(%a: !image, %b: !image)
    -> (!image, !image, !image, !image, !joined, !half, !image, !pixel) {
  %sa = qnn.constant dense<0.031> : tensor<f32>
  %sb = qnn.constant dense<0.047> : tensor<f32>
  %s = qnn.constant dense<0.059> : tensor<f32>
  %z = qnn.constant dense<7> : tensor<i32>
  %0 = qnn.add %a from(%sa, %z), %b from(%sb, %z) to(%s, %z) CONVENTION : !image, !image -> !image
  %1 = qnn.sub %a from(%sa, %z), %b from(%sb, %z) to(%s, %z) CONVENTION : !image, !image -> !image
  %2 = qnn.mul %a from(%sa, %z), %b from(%sb, %z) to(%s, %z) CONVENTION : !image, !image -> !image
  %3 = qnn.requantize %a from(%sa, %z) to(%s, %z) CONVENTION : !image -> !image
  %4 = qnn.concatenate %a, %b from([%sa, %sb], [%z, %z]) to(%s, %z) CONVENTION {axis = 3}
      : !image, !image -> !joined
  %5 = qnn.max_pool %a {window = array<i64: 2, 2>, strides = array<i64: 2, 2>} : !image -> !half
  %6 = qnn.avg_pool %a from(%s, %z) to(%s, %z) CONVENTION
      {window = array<i64: 3, 3>, padding = array<i64: 1, 1, 1, 1>} : !image -> !image
  %7 = qnn.mean %a from(%sa, %z) to(%s, %z) CONVENTION {axes = array<i64: 1, 2>} : !image -> !pixel
  return %0, %1, %2, %3, %4, %5, %6, %7
      : !image, !image, !image, !image, !joined, !half, !image, !pixel
}
