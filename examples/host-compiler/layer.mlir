// host-opt layer.mlir --host-pipeline | mlir-runner --entry-point-result=void \
//   --shared-libs=libmlir_runner_utils.so,libmlir_c_runner_utils.so

!input = tensor<2x3xi8>
!output = tensor<2x2xi8>

func.func private @printMemrefI32(tensor<*xi32>)

func.func @print(%y: !output) {
  %wide = arith.extsi %y : !output to tensor<2x2xi32>
  %unranked = tensor.cast %wide : tensor<2x2xi32> to tensor<*xi32>
  call @printMemrefI32(%unranked) : (tensor<*xi32>) -> ()
  return
}

// The sums are 10, -3, 600 and -100. A quarter of 10 is a tie, which ONNX rounds
// to even and TFLite away from zero.
//      CHECK: [2, 0]
// CHECK-NEXT: [127, 0]
//      CHECK: [3, 0]
// CHECK-NEXT: [127, 0]
func.func @main() {
  %x = arith.constant dense<[[2, 1, 1], [100, 100, 100]]> : !input
  %w = arith.constant dense<[[4, 1, 1], [-2, 1, 0]]> : !input
  %onnx = host.layer %x, %w scale 0.25 onnx : (!input, !input) -> !output
  call @print(%onnx) : (!output) -> ()
  %tflite = host.layer %x, %w scale 0.25 tflite : (!input, !input) -> !output
  call @print(%tflite) : (!output) -> ()
  return
}
