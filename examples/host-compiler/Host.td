//===- Host.td - A dialect with one quantized op --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_EXAMPLES_HOST_COMPILER_HOST_TD
#define QNN_EXAMPLES_HOST_COMPILER_HOST_TD

include "QNN/Dialect/QNN/IR/QNNBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Host_Dialect : Dialect {
  let name = "host";
  let cppNamespace = "::host";
  // For the attribute that names a convention.
  let dependentDialects = ["::mlir::qnn::QNNDialect"];
}

def Host_LayerOp : Op<Host_Dialect, "layer", [Pure]> {
  let summary = "A quantized matrix product, followed by a ReLU";
  let description = [{
    Computes `max(0, scale * (input @ transpose(weights)))`, rounded as the
    framework `convention` rounds and saturated to int8.
  }];
  let arguments = (ins 2DTensorOf<[I8]>:$input, 2DTensorOf<[I8]>:$weights,
                       F32Attr:$scale, QNN_ConventionAttr:$convention);
  let results = (outs 2DTensorOf<[I8]>:$result);
  let assemblyFormat = [{
    $input `,` $weights `scale` $scale $convention attr-dict
    `:` functional-type(operands, results)
  }];
}

#endif // QNN_EXAMPLES_HOST_COMPILER_HOST_TD
