//===- SourceOp.h - One TFLite op, as a rule sees it ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_TFLITE_SOURCEOP_H
#define QNN_LIB_TARGET_TFLITE_SOURCEOP_H

#include "ModelFile.h"
#include "QNN/Dialect/QNN/IR/QNN.h"
#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "QNN/Target/Import/Emitters.h"
#include "QNN/Target/Import/Limits.h"

namespace mlir::qnn::tflite {

class ModelImporter;

inline bool holdsQuantizedValues(Type type) {
  return type && (type.isInteger(8) || type.isInteger(16));
}

/// An operand, which is false if absent. Its shape is the computed one: those
/// that a file stores for intermediate tensors can be stale.
struct Operand {
  const Tensor *tensor = nullptr;
  Value value;
  /// The key of the state that this is, or is a handle to.
  std::string variable;

  explicit operator bool() const { return tensor != nullptr; }
  ArrayRef<int64_t> getShape() const { return getTensorType(value).getShape(); }
  int64_t getRank() const { return getTensorType(value).getRank(); }
  Type getElementType() const { return tensor->elementType; }
  bool isFloat() const { return getElementType().isF32(); }
  bool isQuantized() const { return holdsQuantizedValues(getElementType()); }
};

struct Quantization {
  float scale = 1;
  int32_t zeroPoint = 0;
};

/// A `Quantization` as the operands of a qnn op; both null for floats.
struct Parameters {
  Value scale, zeroPoint;
};

class SourceOp {
public:
  SourceOp(ModelImporter &importer, const schema::SubGraph &graph,
           const schema::Operator &source, StringRef name, Location loc);

  /// An error that starts with the op's name.
  InFlightDiagnostic emitError();
  /// Whether `emitError` was called.
  bool hasFailed() const { return errorEmitted; }

  const Operand &getInput(size_t index) const {
    return index < inputs.size() ? inputs[index] : absent;
  }
  Value getValue(size_t index) const { return getInput(index).value; }
  /// The values of all operands, none of which may be absent.
  FailureOr<SmallVector<Value>> getAllValues();
  const Tensor &getOutput(size_t index = 0) const {
    return *results[index].tensor;
  }
  RankedTensorType getResultType(ArrayRef<int64_t> shape) const {
    return RankedTensorType::get(shape, getOutput().elementType);
  }

  /// The op's options, or their defaults if the file has none.
  template <typename Options>
  const Options &getOptions() const {
    // A vtable without fields, then a table that points back to it.
    alignas(4) static constexpr uint8_t kEmpty[] = {4, 0, 4, 0, 4, 0, 0, 0};
    const void *table =
        hasOptions<Options>() ? source.builtin_options() : &kEmpty[4];
    return *static_cast<const Options *>(table);
  }
  template <typename Options>
  bool hasOptions() const {
    return source.builtin_options() &&
           source.builtin_options_type() ==
               schema::BuiltinOptionsTraits<Options>::enum_value;
  }

  /// The elements of an operand that must be an integer constant.
  FailureOr<SmallVector<int64_t>> getInts(size_t index);
  FailureOr<int64_t> getInt(size_t index);

  LogicalResult checkRank(size_t index, int64_t rank);
  /// Checks that an operand is present, and has this shape and type.
  LogicalResult checkOperand(size_t index, ArrayRef<int64_t> shape, Type type);
  /// Checks that two operands have the same element type.
  LogicalResult checkSameType(size_t first, size_t second);
  /// The shape that the given operands broadcast to.
  FailureOr<SmallVector<int64_t>> getBroadcastShape(ArrayRef<size_t> indices);

  /// A tensor's one scale and zero point. If it has no valid pair, this fails
  /// the op and gives a harmless one, so a rule need not check each call.
  Quantization getQuantization(const Tensor &tensor);
  Parameters createParameters(const Tensor &tensor);
  /// Also takes one pair per channel of `tensor.quantizedAxis`.
  Parameters createChannelParameters(const Tensor &tensor);

  /// For kernels that copy stored values, and that TFLite refuses to run unless
  /// both tensors are quantized alike.
  LogicalResult checkNoRescaling(const Tensor &from, const Tensor &to);
  /// The same, from each quantized operand to each result.
  LogicalResult checkNoRescaling();
  /// For kernels whose result is always quantized as `fixed`.
  LogicalResult checkFixedOutput(Quantization fixed);

  /// The exponent of a tensor's scale, if that is close to a power of two.
  std::optional<int> getScaleExponent(const Tensor &tensor);
  /// `tflite`, or null if operand 0 is a float.
  ConventionAttr getConvention() const;

  /// Sets one result, whose element type must be the one in the file.
  LogicalResult define(FailureOr<Value> value, size_t index = 0);
  LogicalResult defineAll(const FailureOr<SmallVector<Value>> &values);
  /// Sets the result to `value` after a fused activation.
  LogicalResult defineActivated(Value value, schema::Activation activation);

  ModelImporter &importer;
  const schema::SubGraph &graph;
  const schema::Operator &source;
  ImplicitLocOpBuilder builder;
  Location loc;
  SmallVector<Operand, 3> inputs;
  SmallVector<Operand, 1> results;

private:
  StringRef name;
  Operand absent;
  bool errorEmitted = false;
};

/// A tensor's name as a diagnostic prints it: quoted and escaped.
StringAttr quoteName(Location loc, const Tensor &tensor);

/// `input` with a new dimension of size 1 at `axis`.
FailureOr<Value> insertAxis(SourceOp &op, Value input, int64_t axis);

/// `qnn.activation` on floats.
Value createFloatActivation(OpBuilder &builder, Location loc, Value input,
                            ActivationKind kind, float alpha = 0,
                            float beta = 0);

} // namespace mlir::qnn::tflite

#endif // QNN_LIB_TARGET_TFLITE_SOURCEOP_H
