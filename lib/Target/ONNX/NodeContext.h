//===- NodeContext.h - What a rule sees of one node -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_ONNX_NODECONTEXT_H
#define QNN_LIB_TARGET_ONNX_NODECONTEXT_H

#include "Model.h"
#include "QNN/Dialect/QNN/IR/QNN.h"
#include "QNN/Dialect/QNN/IR/TensorData.h"
#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "llvm/ADT/BitVector.h"

namespace mlir::qnn::onnx {

class GraphImporter;
struct ImportState;
struct Rule;

using Shape = SmallVector<int64_t>;

inline ArrayRef<int64_t> shapeOf(Value value) {
  return getTensorType(value).getShape();
}
inline int64_t rankOf(Value value) { return getTensorType(value).getRank(); }
inline int64_t sizeOf(Value value) {
  return getTensorType(value).getNumElements();
}
inline Type elementOf(Value value) {
  return getTensorType(value).getElementType();
}

/// A node's inputs and attributes, and the means to emit its ops.
class NodeContext {
public:
  NodeContext(GraphImporter &graph, const Node &node, int64_t index,
              ArrayRef<Value> inputs, Location loc);

  /// Checks the inputs, runs `rule` and gives the outputs. An attribute that
  /// the rule does not read is an error.
  FailureOr<SmallVector<Value>> apply(const Rule &rule);

  /// Starts an error that names the op.
  InFlightDiagnostic error() const;
  int64_t getOpset() const;
  ImportState &getState() const;

  /// Null for an absent input.
  Value input(size_t index) const {
    return index < inputs.size() ? inputs[index] : Value();
  }
  ArrayRef<Value> getInputs() const { return inputs; }
  size_t getNumOutputs() const { return node.outputs.size(); }
  /// Gives an output after the first, which the rule returns.
  void setOutput(size_t index, Value value);

  /// `value` as a constant, if it does not depend on the model's inputs and the
  /// limits allow; otherwise `value`.
  Value fold(Value value);
  /// The elements of `value`, if they do not depend on the model's inputs.
  std::optional<TensorData> tryConstant(Value value);
  /// The elements of an input, or an error if they are not known.
  FailureOr<TensorData> getConstant(size_t index);
  FailureOr<Shape> getConstantInts(size_t index);
  /// Fails with an error if `scale` is known, and not positive and finite.
  LogicalResult checkScaleValues(Value scale);
  /// A list that was an attribute in early opsets and is now an optional input.
  /// It is empty if neither is there.
  FailureOr<Shape> getIntsFrom(StringRef attribute, size_t index);

  /// Null if absent. An attribute of another kind fails the node.
  template <typename T>
  const T *getAttribute(StringRef name) {
    const AttributeValue *value = findAttribute(name);
    if (value && !std::holds_alternative<T>(*value))
      reportWrongKind(name);
    return std::get_if<T>(value);
  }
  int64_t getInt(StringRef name, int64_t fallback);
  bool getFlag(StringRef name, bool fallback = false) {
    return getInt(name, fallback) != 0;
  }
  /// For flags that ONNX Runtime compares with 1. Others would read a value
  /// such as 2 as set, so it fails the node.
  bool getStrictFlag(StringRef name, bool fallback = false);
  float getFloat(StringRef name, float fallback);
  StringRef getString(StringRef name, StringRef fallback);
  Shape getInts(StringRef name, ArrayRef<int64_t> fallback = {});
  /// Accepts attributes that cannot change the result.
  void ignore(ArrayRef<StringRef> names);
  /// An error for a string attribute with a value that the rule lacks.
  InFlightDiagnostic unsupported(StringRef attribute, StringRef value) const;

  /// Imports a graph that has no inputs at the end of the current block.
  FailureOr<SmallVector<Value>> importSubgraph(const Graph &subgraph);

  template <typename OpTy, typename... Args>
  OpTy create(Args &&...args) {
    return OpTy::create(builder, loc, std::forward<Args>(args)...);
  }
  /// The same elements in `shape`. A constant stays one.
  Value reshape(Value value, ArrayRef<int64_t> shape);
  Value constant(const TensorData &data) {
    return createConstant(builder, loc, data);
  }
  /// A type for a result, or an error if `shape` is beyond the limits.
  FailureOr<RankedTensorType> getResultType(ArrayRef<int64_t> shape,
                                            Type element) const;
  /// NumPy's broadcast of the values' shapes, or an error.
  FailureOr<Shape> getBroadcastShape(ArrayRef<Value> values) const;

  OpBuilder &builder;
  Location loc;

private:
  LogicalResult checkInputs(StringRef signature);

  const AttributeValue *findAttribute(StringRef name);
  void reportWrongKind(StringRef name);

  GraphImporter &graph;
  const Node &node;
  int64_t index;
  ArrayRef<Value> inputs;
  SmallVector<Value> outputs;
  llvm::BitVector unreadAttributes;
  bool hasBadAttribute = false;
};

} // namespace mlir::qnn::onnx

#endif // QNN_LIB_TARGET_ONNX_NODECONTEXT_H
