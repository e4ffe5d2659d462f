//===- ValueRules.cpp - Constants, shapes as values, and If ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GraphImporter.h"
#include "Rules.h"
#include "Tensors.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::onnx;

template <typename T>
static Value emitScalarOf(NodeContext &node, Type type, T value) {
  return node.constant(TensorData::of<T>({}, type, value));
}

template <typename T>
static Value emitVectorOf(NodeContext &node, Type type, ArrayRef<T> values) {
  return node.constant(
      TensorData::of({static_cast<int64_t>(values.size())}, type, values));
}

static FailureOr<Value> emitTensor(NodeContext &node, const Tensor &tensor) {
  // Unlike an initializer, this may not be a 16-bit float.
  if (failed(getElementType(node.loc, tensor.type)))
    return failure();
  FailureOr<TensorData> data = node.getState().decode(node.loc, tensor);
  if (failed(data))
    return failure();
  return node.constant(*data);
}

static FailureOr<Value> importConstant(NodeContext &node) {
  Type f32 = node.builder.getF32Type(), i64 = node.builder.getI64Type();
  if (const auto *tensor = node.getAttribute<Tensor>("value"))
    return emitTensor(node, *tensor);
  if (const auto *value = node.getAttribute<float>("value_float"))
    return emitScalarOf(node, f32, *value);
  if (const auto *value = node.getAttribute<int64_t>("value_int"))
    return emitScalarOf(node, i64, *value);
  if (const auto *list = node.getAttribute<std::vector<float>>("value_floats"))
    return emitVectorOf<float>(node, f32, *list);
  if (const auto *list = node.getAttribute<std::vector<int64_t>>("value_ints"))
    return emitVectorOf<int64_t>(node, i64, *list);
  return node.error() << "only dense tensors of numbers are supported";
}

static FailureOr<Value> importConstantOfShape(NodeContext &node) {
  const auto *tensor = node.getAttribute<Tensor>("value");
  FailureOr<Value> value =
      tensor ? emitTensor(node, *tensor)
             : emitScalarOf(node, node.builder.getF32Type(), 0.0F);
  FailureOr<Shape> shape = node.getConstantInts(0);
  if (failed(value) || failed(shape))
    return failure();
  if (sizeOf(*value) != 1)
    return node.error() << "the value must have one element";
  return emitBroadcast(node.builder, node.loc, node.reshape(*value, {}),
                       *shape);
}

static FailureOr<Value> importShape(NodeContext &node) {
  int64_t rank = rankOf(node.input(0));
  SliceRange range = SliceRange::clamped(rank, node.getInt("start", 0),
                                         node.getInt("end", rank), 1);
  return emitVectorOf(node, node.builder.getI64Type(),
                      shapeOf(node.input(0)).slice(range.start, range.size));
}

static FailureOr<Value> importSize(NodeContext &node) {
  return emitScalarOf(node, node.builder.getI64Type(), sizeOf(node.input(0)));
}

static FailureOr<Value> importRange(NodeContext &node) {
  // This concerns only 16-bit floats.
  node.ignore({"stash_type"});
  Type type = elementOf(node.input(0));
  SmallVector<TensorData, 3> operands;
  for (size_t index = 0; index < 3; ++index) {
    FailureOr<TensorData> data = node.getConstant(index);
    if (failed(data))
      return failure();
    if (data->size() != 1 || type.isF64())
      return node.error() << "the inputs must be integer or float32 scalars";
    operands.push_back(*data);
  }
  auto read = [&](size_t index) {
    return type.isF32() ? operands[index].getFloat(0)
                        : static_cast<double>(operands[index].getInt(0));
  };
  double count = std::ceil((read(1) - read(0)) / read(2));
  if (!std::isfinite(count) || count > kMaxFoldedElements)
    return node.error() << "the range must have at most " << kMaxFoldedElements
                        << " elements";
  TensorData range = TensorData::zeros(RankedTensorType::get(
      {static_cast<int64_t>(std::max(count, 0.0))}, type));
  llvm::copy(operands[0].getBytes().take_front(range.getBytes().size()),
             range.getMutableBytes().begin());
  for (int64_t i = 1; i < range.size(); ++i) {
    if (type.isF32())
      range.setFloat(i, range.getFloat(i - 1) + operands[2].getFloat(0));
    else
      range.setInt(
          i, static_cast<int64_t>(static_cast<uint64_t>(range.getInt(i - 1)) +
                                  operands[2].getInt(0)));
  }
  return node.constant(range);
}

static FailureOr<Value> importIdentity(NodeContext &node) {
  return node.input(0);
}

static FailureOr<Value> importDropout(NodeContext &node) {
  node.ignore({"ratio", "seed"});
  if (node.input(2)) {
    std::optional<TensorData> isTraining = node.tryConstant(node.input(2));
    if (!isTraining || isTraining->size() != 1 || isTraining->getInt(0))
      return node.error() << "training mode is not supported";
  }
  Type maskType = node.getOpset() < 10 ? elementOf(node.input(0))
                                       : node.builder.getI1Type();
  if (node.getNumOutputs() > 1)
    node.setOutput(1,
                   emitSplat(node.builder, node.loc,
                             getTensorType(node.input(0)).clone(maskType), 1));
  return node.input(0);
}

/// Imports `branch` into a new block of `region`, which yields its outputs.
static FailureOr<SmallVector<Value>>
importBranch(NodeContext &node, const Graph &branch, Region &region) {
  OpBuilder::InsertionGuard guard(node.builder);
  node.builder.createBlock(&region);
  FailureOr<SmallVector<Value>> outputs = node.importSubgraph(branch);
  if (succeeded(outputs))
    node.create<scf::YieldOp>(*outputs);
  return outputs;
}

static FailureOr<SmallVector<Value>>
emitRuntimeIf(NodeContext &node, const Graph &then, const Graph &otherwise) {
  Value condition = node.create<tensor::ExtractOp>(
      node.reshape(node.input(0), {}), ValueRange());
  auto createIf = [&](TypeRange types) {
    return node.create<scf::IfOp>(types, condition, /*addThenBlock=*/false,
                                  /*addElseBlock=*/false);
  };
  // The result types are known only once the branches are imported.
  scf::IfOp untyped = createIf({});
  auto thenOutputs = importBranch(node, then, untyped.getThenRegion());
  if (failed(thenOutputs))
    return failure();
  auto elseOutputs = importBranch(node, otherwise, untyped.getElseRegion());
  if (failed(elseOutputs))
    return failure();
  TypeRange types = ValueRange(*thenOutputs);
  if (types != TypeRange(ValueRange(*elseOutputs)))
    return node.error() << "the branches' outputs must have equal shapes and "
                           "types, unless the condition is a constant";
  scf::IfOp op = createIf(types);
  op.getThenRegion().takeBody(untyped.getThenRegion());
  op.getElseRegion().takeBody(untyped.getElseRegion());
  untyped.erase();
  return SmallVector<Value>(op.getResults());
}

static FailureOr<Value> importIf(NodeContext &node) {
  const auto *then = node.getAttribute<std::unique_ptr<Graph>>("then_branch");
  const auto *otherwise =
      node.getAttribute<std::unique_ptr<Graph>>("else_branch");
  if (!then || !otherwise || sizeOf(node.input(0)) != 1)
    return node.error() << "needs two branches and a condition of one element";
  std::optional<TensorData> known = node.tryConstant(node.input(0));
  FailureOr<SmallVector<Value>> outputs =
      known ? node.importSubgraph(known->getInt(0) ? **then : **otherwise)
            : emitRuntimeIf(node, **then, **otherwise);
  if (failed(outputs))
    return failure();
  if (outputs->empty() || outputs->size() != node.getNumOutputs())
    return node.error() << "a branch must have as many outputs as the node";
  for (auto [index, value] : llvm::enumerate(*outputs))
    node.setOutput(index, value);
  return outputs->front();
}

ArrayRef<Rule> onnx::getValueRules() {
  static constexpr Rule kRules[] = {
      {"Constant", "", importConstant},
      {"ConstantOfShape", "I", importConstantOfShape},
      {"Dropout", "Aab", importDropout},
      {"Identity", "A", importIdentity},
      {"If", "B", importIf},
      {"Range", "NTT", importRange},
      {"Shape", "A", importShape},
      {"Size", "A", importSize},
  };
  return kRules;
}
