// Every pass that does not need a whole model leaves a program without qnn ops
// as it was. qnn-strip-signedness is not among them: it changes signatures.

// DEFINE: %{opt} = qnn-opt %s --allow-unregistered-dialect
// DEFINE: %{same} = diff %t -
// RUN: %{opt} -o %t
// RUN: %{opt} --convert-qnn-to-linalg | %{same}
// RUN: %{opt} --convert-qnn-to-tosa | %{same}
// RUN: %{opt} --convert-qnn-to-vector | %{same}
// RUN: %{opt} --convert-quant-to-qnn | %{same}
// RUN: %{opt} --convert-tosa-to-qnn | %{same}
// RUN: %{opt} --qnn-approximate-math | %{same}
// RUN: %{opt} --qnn-cheapen | %{same}
// RUN: %{opt} --qnn-check-accumulators | %{same}
// RUN: %{opt} --qnn-emulate-fma | %{same}
// RUN: %{opt} --qnn-expand | %{same}
// RUN: %{opt} --qnn-expand-zero-points | %{same}
// RUN: %{opt} --qnn-fold-constants | %{same}
// RUN: %{opt} --qnn-fold-qdq | %{same}
// RUN: %{opt} --qnn-form-tables | %{same}
// RUN: %{opt} --qnn-fuse | %{same}
// RUN: %{opt} --qnn-inline-fused | %{same}
// RUN: %{opt} --qnn-inline-offloaded | %{same}
// RUN: %{opt} --qnn-normalize-layout | %{same}
// RUN: %{opt} --qnn-outline-ethos-n | %{same}

ml_program.global private mutable @state(dense<1> : tensor<4xui8>) : tensor<4xui8>

ml_program.func public @host(%x: tensor<4xui8>, %h: !host.handle, %c: i1) -> tensor<4xui8> {
  %state = ml_program.global_load @state : tensor<4xui8>
  %0 = "host.mix"(%x, %state, %h) {bytes = dense<200> : tensor<4xui8>}
      : (tensor<4xui8>, tensor<4xui8>, !host.handle) -> tensor<4xui8>
  %1 = "host.loop"(%0) ({
  ^bb0(%a: tensor<4xui8>):
    "host.branch"(%c, %a)[^bb1] : (i1, tensor<4xui8>) -> ()
  ^bb1(%b: tensor<4xui8>):
    "host.yield"(%b) : (tensor<4xui8>) -> ()
  }) : (tensor<4xui8>) -> tensor<4xui8>
  ml_program.global_store @state = %1 : tensor<4xui8>
  ml_program.return %1 : tensor<4xui8>
}

"host.kernel"() ({
^bb0(%x: !host.stream<ui8>):
  "host.return"(%x) : (!host.stream<ui8>) -> ()
}) {sym_name = "kernel"} : () -> ()
