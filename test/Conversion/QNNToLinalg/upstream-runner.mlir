// RUN: qnn-opt %s --convert-qnn-to-linalg --qnn-strip-signedness \
// RUN: | mlir-opt --one-shot-bufferize=bufferize-function-boundaries --convert-linalg-to-loops \
// RUN:     --expand-strided-metadata --lower-affine --convert-scf-to-cf --convert-to-llvm \
// RUN:     --reconcile-unrealized-casts \
// RUN: | mlir-runner -e main --entry-point-result=void \
// RUN:     --shared-libs=%llvm_lib/libmlir_runner_utils.so,%llvm_lib/libmlir_c_runner_utils.so \
// RUN: | FileCheck %s

func.func private @printMemrefF32(tensor<*xf32>)

func.func @layer(%x: tensor<?x3xui8>) -> tensor<?x2xf32> {
  %w = qnn.constant dense<[[2, 3, 4], [0, -1, 1]]> : tensor<2x3xi8>
  %bias = qnn.constant dense<[3, -1]> : tensor<2xi32>
  %zx = qnn.constant dense<128> : tensor<i32>
  %zw = qnn.constant dense<1> : tensor<i32>
  %zero = qnn.constant dense<0> : tensor<i32>
  %one = qnn.constant dense<1.0> : tensor<f32>
  %four = qnn.constant dense<4.0> : tensor<f32>
  %0 = qnn.dense %x, %w input_zero_point(%zx) weight_zero_point(%zw)
      : tensor<?x3xui8>, tensor<2x3xi8> -> tensor<?x2xi32>
  %1 = qnn.bias_add %0, %bias : tensor<?x2xi32>, tensor<2xi32>
  %2 = qnn.requantize %1 from(%one, %zero) to(%four, %zx) onnx : tensor<?x2xi32> -> tensor<?x2xui8>
  %3 = qnn.dequantize %2 from(%four, %zx) : tensor<?x2xui8> -> tensor<?x2xf32>
  return %3 : tensor<?x2xf32>
}

// The sums are 17, -6, 765 and -382. A quarter of them rounds to 4, -2, 191 and
// -96, and 191 saturates at 127.
// CHECK: 16, -8]
// CHECK-NEXT: [508, -384]
func.func @main() {
  %x = qnn.constant dense<[[129, 130, 131], [255, 255, 255]]> : tensor<2x3xui8>
  %dynamic = tensor.cast %x : tensor<2x3xui8> to tensor<?x3xui8>
  %y = call @layer(%dynamic) : (tensor<?x3xui8>) -> tensor<?x2xf32>
  %unranked = tensor.cast %y : tensor<?x2xf32> to tensor<*xf32>
  call @printMemrefF32(%unranked) : (tensor<*xf32>) -> ()
  return
}
