// RUN: qnn-compile %s --name=m --target=hexagon-v66 -o %t.s
// RUN: FileCheck %s --implicit-check-not=sfmpy --implicit-check-not=qnn.hvx \
// RUN:   --implicit-check-not=vinsert < %t.s

// Both conventions run from bytes to bytes in integer vectors.

!image = tensor<1x4x4x24xi8>
!sums = tensor<1x4x4x24xi32>
func.func @main(%x: !image, %table: tensor<256xi8>, %a: tensor<2x4x64xui8>)
    -> (!image, tensor<2x4x32xui8>) {
  %s = qnn.constant dense<0.05> : tensor<f32>
  %z0 = qnn.constant dense<0> : tensor<i32>
  %z = qnn.constant dense<7> : tensor<i32>

  // Activations are the scalar operand, of which a packet takes two.
  // CHECK-DAG: .w += vrmpy(v{{[0-9]+}}.ub,r{{[0-9]+}}.b)
  // CHECK-DAG: .w += vmpyo(v{{[0-9]+}}.w,v{{[0-9]+}}.h):<<1:sat:shift
  // CHECK-DAG: .b = vpack(v{{[0-9]+}}.h,v{{[0-9]+}}.h):sat
  // A row of 24 results is part of a register.
  // CHECK-DAG: if (q{{[0-3]}}) vmem(
  %sw = qnn.constant dense<0.0013> : tensor<f32>
  %w = qnn.constant dense<3> : tensor<24x1x1x24xi8>
  %0 = qnn.conv2d %x, %w : !image, tensor<24x1x1x24xi8> -> !sums
  %1 = qnn.requantize %0 from(%s, %z0) weight_scale(%sw) to(%s, %z) tflite : !sums -> !image

  // CHECK-DAG: .w += vrmpy(v{{[0-9]+}}.b,v{{[0-9]+}}.b)
  // CHECK-DAG: .b |= vlut32(
  %d = qnn.constant dense<9> : tensor<24x3x3x1xi8>
  %2 = qnn.conv2d %1, %d {groups = 24, padding = array<i64: 1, 1, 1, 1>}
      : !image, tensor<24x3x3x1xi8> -> !sums
  %3 = qnn.requantize %2 from(%s, %z0) weight_scale(%sw) to(%s, %z) tflite : !sums -> !image
  %4 = qnn.lookup %3, %table : !image, tensor<256xi8> -> !image

  // A power of two makes ties, which go to even: no linear form has those steps.
  // CHECK-DAG: .uw += vrmpy(v{{[0-9]+}}.ub,r{{[0-9]+}}.ub)
  // CHECK-DAG: vnormamt(
  // CHECK-DAG: .ub = vpack(v{{[0-9]+}}.h,v{{[0-9]+}}.h):sat
  %one = qnn.constant dense<1.0> : tensor<f32>
  %power = qnn.constant dense<256.0> : tensor<f32>
  %v = qnn.constant dense<5> : tensor<2x64x32xi8>
  %5 = qnn.batch_matmul %a, %v : tensor<2x4x64xui8>, tensor<2x64x32xi8> -> tensor<2x4x32xi32>
  %6 = qnn.requantize %5 from(%one, %z0) to(%power, %z) onnx : tensor<2x4x32xi32> -> tensor<2x4x32xui8>
  return %4, %6 : !image, tensor<2x4x32xui8>
}
