// RUN: qnn-opt %s --convert-quant-to-qnn --verify-diagnostics

func.func @casts(%x: tensor<2xf32>, %half: tensor<2xf16>, %unranked: tensor<*xf32>, %rows: tensor<?x2xf32>) {
  // expected-error @below {{has no qnn form: the real type is not f32}}
  %0 = quant.qcast %half : tensor<2xf16> to tensor<2x!quant.uniform<i8:f16, 0.5>>
  // expected-error @below {{the tensor has no rank}}
  %1 = quant.qcast %unranked : tensor<*xf32> to tensor<*x!quant.uniform<i8:f32, 0.5>>
  // expected-error @below {{the storage type is not a 4-, 8- or 16-bit integer, or i32}}
  %2 = quant.qcast %x : tensor<2xf32> to tensor<2x!quant.uniform<i2:f32, 0.5>>
  // expected-error @below {{a zero point is outside the storage type}}
  %3 = quant.qcast %x : tensor<2xf32> to tensor<2x!quant.uniform<i8:f32, 0.5:200>>
  // expected-error @below {{the type is not uniformly quantized}}
  %4 = quant.qcast %x : tensor<2xf32> to tensor<2x!quant.any<i8:f32>>
  // expected-error @below {{blocks need a static shape}}
  %5 = quant.qcast %rows : tensor<?x2xf32> to tensor<?x2x!quant.uniform<i8:f32:{1:1}, {{0.5, 0.25}}>>
  return
}
