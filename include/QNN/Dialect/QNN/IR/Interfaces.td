//===- Interfaces.td - What ops say of themselves -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_DIALECT_QNN_IR_INTERFACES_TD
#define QNN_DIALECT_QNN_IR_INTERFACES_TD

include "mlir/IR/OpBase.td"

class QNN_Interface<string name, list<Interface> bases = []>
    : OpInterface<name, bases> {
  let cppNamespace = "::mlir::qnn";
}

// A method without arguments. With no `fallback`, the op must have it.
class QNN_Query<string type, string name, string doc = "", code fallback = "">
    : InterfaceMethod<doc, type, name, (ins), "", fallback>;

defvar QNN_Tensor = "::mlir::TypedValue<::mlir::RankedTensorType>";
defvar QNN_Sizes = "::llvm::ArrayRef<int64_t>";

// A kernel is built around it, in a `qnn.fused`.
def QNN_Anchor : NativeOpTrait<"QNNAnchor">;
// An elementwise primitive that such a kernel can go on to compute.
def QNN_FollowsAnchor : NativeOpTrait<"QNNFollowsAnchor">;
// Its result has the scale and zero point of its first operand.
def QNN_KeepsQuantization : NativeOpTrait<"QNNKeepsQuantization">;

def QNN_ContractionInterface : QNN_Interface<"ContractionInterface"> {
  let description = "Sums products of an input and weights, less zero points.";
  let methods = [
    QNN_Query<QNN_Tensor, "getInput">,
    QNN_Query<QNN_Tensor, "getWeights">,
    QNN_Query<QNN_Tensor, "getInputZeroPoint">,
    QNN_Query<QNN_Tensor, "getWeightZeroPoint">,
    QNN_Query<"::mlir::OpOperand &", "getInputMutable">,
    QNN_Query<"::mlir::OpOperand &", "getWeightsMutable">,
    QNN_Query<"::mlir::MutableOperandRange", "getInputZeroPointMutable">,
    QNN_Query<"::mlir::MutableOperandRange", "getWeightZeroPointMutable">,
    QNN_Query<"::mlir::RankedTensorType", "getType">,
    QNN_Query<"::mlir::qnn::ChannelAxes", "getChannelAxes">,
    QNN_Query<"int64_t", "getGroups", "", "return 1;">,
    QNN_Query<"int64_t", "getReductionLength",
              "The most products in one sum. A dynamic size counts as 1.", [{
      return multiplySizes(
          $_op.getInput().getType().getDimSize($_op.getChannelAxes().input));
    }]>,
    QNN_Query<"int64_t", "getMultiplyAccumulates",
              "The products in all sums, counted in the same way.", [{
      return multiplySizes($_op.getType().getShape(), $_op.getReductionLength());
    }]>
  ];
}

def QNN_ImageInterface : QNN_Interface<"ImageInterface"> {
  let description = "Its first operand and its result are images of one layout.";
  let methods = [
    QNN_Query<"::mlir::qnn::ImageAxes", "getImageAxes", "",
              "return ImageAxes($_op.getLayout());">,
    InterfaceMethod<"", "void", "setLayout", (ins "::llvm::StringRef":$layout)>
  ];
}

def QNN_WindowInterface
    : QNN_Interface<"WindowInterface", [QNN_ImageInterface]> {
  let description = "Moves a window over an image.";
  let methods = [
    QNN_Query<QNN_Sizes, "getWindow">,
    QNN_Query<QNN_Sizes, "getStrides">,
    QNN_Query<QNN_Sizes, "getDilations">,
    QNN_Query<QNN_Sizes, "getPadding">
  ];
}

def QNN_ConvolutionInterface : QNN_Interface<"ConvolutionInterface",
    [QNN_ContractionInterface, QNN_WindowInterface]> {
  let description = "A contraction over windows.";
  let methods = [
    QNN_Query<"::mlir::qnn::KernelAxes", "getKernelAxes", "",
              "return KernelAxes($_op.getKernelLayout());">,
    InterfaceMethod<"", "void", "setKernelLayout",
                    (ins "::llvm::StringRef":$layout)>,
    QNN_Query<"bool", "isTransposed",
              "Whether the window moves over the result, not the input.",
              "return false;">,
    QNN_Query<QNN_Sizes, "getOutputPadding", "", [{
      static constexpr int64_t kNone[] = {0, 0};
      return kNone;
    }]>
  ];
}

def QNN_ElementwiseInterface : QNN_Interface<"ElementwiseInterface"> {
  let description = [{
    Each result comes from one element of each data operand, which broadcast as
    in NumPy, and from the parameters that follow those operands.
  }];
  let methods = [
    QNN_Query<"unsigned", "getNumDataOperands", "", "return 1;">,
    QNN_Query<"int64_t", "getAxis", "Along which parameters run.", "return -1;">,
    InterfaceMethod<"", "void", "setAxis", (ins "int64_t":$axis), "", "(void)axis;">,
    QNN_Query<"int64_t", "getBlockSize", "If not 0, parameters cover blocks.",
              "return 0;">,
    QNN_Query<"int", "getStepsPerElement",
              "About how much arithmetic it is: 0, 1, or 2 for more.", "return 2;">
  ];
}

def QNN_QuantizedInterface : QNN_Interface<"QuantizedInterface"> {
  let description = "States the scales and zero points of its tensors.";
  let methods = [
    QNN_Query<"::llvm::SmallVector<::mlir::qnn::Quantized, 2>",
              "getQuantizedOperands", "", "return {};">,
    QNN_Query<"::mlir::qnn::Quantized", "getQuantizedResult", "", "return {};">
  ];
}

def QNN_BlockWeightsInterface : QNN_Interface<"BlockWeightsInterface"> {
  let description = "Reads packed rows, each block of which has its own scale.";
  let methods = [
    QNN_Query<QNN_Tensor, "getWeights">,
    QNN_Query<QNN_Tensor, "getScales">,
    QNN_Query<QNN_Tensor, "getZeroPoints">,
    QNN_Query<"int64_t", "getBits">,
    QNN_Query<"int64_t", "getBlockSize">,
    QNN_Query<"int64_t", "getDepth", "The weights in a row.">
  ];
}

def QNN_CompoundInterface : QNN_Interface<"CompoundInterface"> {
  let description = "Its sizes and its work follow from no other interface.";
  let methods = [
    InterfaceMethod<"The sizes that must be equal.", "::mlir::qnn::SizePairs",
        "pairSizes", (ins "::mlir::qnn::SizeAnalysis &":$sizes)>,
    InterfaceMethod<"Its multiply-accumulates.", "::mlir::qnn::Size",
        "countProducts", (ins "::mlir::qnn::SizeAnalysis &":$sizes)>
  ];
}

#endif // QNN_DIALECT_QNN_IR_INTERFACES_TD
