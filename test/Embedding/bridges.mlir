// The bridges, as passes and as patterns, inside a host's own ops.

// DEFINE: %{opt} = qnn-opt %s --allow-unregistered-dialect
// DEFINE: %{check} = FileCheck %s --check-prefixes=CHECK
// RUN: %{opt} --convert-tosa-to-qnn | %{check},FROM-TOSA
// RUN: qnn-apply-patterns %s tosa-to-qnn | %{check},FROM-TOSA
// RUN: %{opt} --convert-qnn-to-tosa | %{check},TO-TOSA
// RUN: qnn-apply-patterns %s expand to-tosa | %{check},TO-TOSA
// RUN: %{opt} --convert-quant-to-qnn | %{check},FROM-QUANT
// RUN: qnn-apply-patterns %s quant-to-qnn | %{check},FROM-QUANT

!quantized = tensor<4x!quant.uniform<i8:f32, 0.5:3>>

// CHECK-LABEL: ml_program.func public @model
//       CHECK:   scf.if
//   FROM-TOSA:     qnn.clamp %{{.*}}, -3, 9
//       CHECK:     "host.probe"
//     TO-TOSA:     tosa.clamp %{{.*}} {max_val = 7 : i8, min_val = 1 : i8}
//       CHECK:   "host.launch"
//  FROM-QUANT:     qnn.quantize
//       CHECK:     "host.yield"(%{{.*}}) : (tensor<4x!quant.uniform<i8:f32, 5.000000e-01:3>>)
ml_program.func public @model(%x: tensor<4xi8>, %f: tensor<4xf32>, %c: i1) -> tensor<4xi8> {
  %y = scf.if %c -> tensor<4xi8> {
    %0 = tosa.clamp %x {min_val = -3 : i8, max_val = 9 : i8} : (tensor<4xi8>) -> tensor<4xi8>
    %1 = "host.probe"(%0) : (tensor<4xi8>) -> tensor<4xi8>
    %2 = qnn.clamp %1, 1, 7 : tensor<4xi8>
    scf.yield %2 : tensor<4xi8>
  } else {
    scf.yield %x : tensor<4xi8>
  }
  "host.launch"() ({
    %q = quant.qcast %f : tensor<4xf32> to !quantized
    "host.yield"(%q) : (!quantized) -> ()
  }) : () -> ()
  ml_program.return %y : tensor<4xi8>
}
