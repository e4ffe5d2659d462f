//===- RecurrentRules.cpp - LSTM and GRU ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arithmetic.h"
#include "MatMul.h"
#include "Rules.h"
#include "Scan.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::onnx;

namespace {
/// Positions of the inputs. Each quantized matrix's zero point follows its
/// scale.
enum Input : uint8_t {
  kSequence,
  kInputWeights,
  kHiddenWeights,
  kBias,
  kLengths,
  kInitialHidden,
  kInitialCell,
  kPeepholes,
  kInputScale,
  kHiddenScale = kInputScale + 2,
};

/// Emits a recurrent layer, one direction at a time.
class Recurrence {
public:
  Recurrence(NodeContext &node, bool isLSTM)
      : node(node), isLSTM(isLSTM), numGates(isLSTM ? 4 : 3),
        isQuantized(!elementOf(node.input(kInputWeights)).isF32()),
        isBatchFirst(node.getFlag("layout")),
        resetsProduct(!isLSTM && node.getFlag("linear_before_reset")) {}

  FailureOr<Value> emit();

private:
  LogicalResult readAttributes();
  LogicalResult checkShapes(Value sequence);
  FailureOr<ScanResult> emitDirection(Value sequence);
  FailureOr<ScanState> emitLSTMStep(Value input, ValueRange state);
  FailureOr<ScanState> emitGRUStep(Value input, Value hidden);

  /// Swaps the first two dimensions of a tensor whose batch comes first.
  Value swapBatch(Value value);
  /// The current direction's part of `value`, which may be null.
  Value select(Value value);
  /// Units `first` to `first + count`, of `width` each, of the last axis.
  Value getUnits(Value value, int64_t first, int64_t count = 1);
  Value add(Value lhs, Value rhs) {
    return rhs ? emitBinary(node, Binary::Add, lhs, rhs) : lhs;
  }
  Value multiply(Value lhs, Value rhs) {
    return rhs ? emitBinary(node, Binary::Mul, lhs, rhs) : Value();
  }
  Value sigmoid(Value x) {
    return emitActivation(node, ActivationKind::Sigmoid, x);
  }
  Value tanh(Value x) { return emitActivation(node, ActivationKind::Tanh, x); }

  /// A matrix with one column for each unit of each gate.
  struct Weights {
    Value matrix, scale, zeroPoint, bias;
  };
  Weights getWeights(Input matrix, Input scale, int64_t firstBias);
  FailureOr<Value> project(Value x, const Weights &weights);

  NodeContext &node;
  bool isLSTM;
  int64_t numGates;
  bool isQuantized, isBatchFirst, resetsProduct;
  bool isReversed = false;
  int64_t width = 0, numDirections = 1, direction = 0;
  Weights recurrent;
};
} // namespace

LogicalResult Recurrence::readAttributes() {
  StringRef way = node.getString("direction", "forward");
  if (way != "forward" && way != "reverse" && way != "bidirectional")
    return node.unsupported("direction", way);
  isReversed = way == "reverse";
  numDirections = way == "bidirectional" ? 2 : 1;
  if (node.getFlag("input_forget"))
    return node.error() << "input_forget is not supported";
  // The default functions take no parameters.
  node.ignore({"activation_alpha", "activation_beta"});
  if (const auto *names =
          node.getAttribute<std::vector<std::string>>("activations"))
    for (auto [index, name] : llvm::enumerate(*names))
      if (!StringRef(name).equals_insensitive(
              index % (numGates - 1) == 0 ? "sigmoid" : "tanh"))
        return node.unsupported("activation", name);
  Value weights = node.input(kHiddenWeights);
  if (rankOf(weights) != 3 || rankOf(node.input(kSequence)) != 3)
    return node.error() << "the input and the weights must have rank 3";
  width = shapeOf(weights)[isQuantized ? 1 : 2];
  if (width == 0 || node.getInt("hidden_size", width) != width)
    return node.error() << "hidden_size disagrees with the weights";
  return success();
}

LogicalResult Recurrence::checkShapes(Value sequence) {
  int64_t batch = shapeOf(sequence)[1], units = numGates * width;
  auto matrix = [&](int64_t depth) {
    return isQuantized ? Shape{numDirections, depth, units}
                       : Shape{numDirections, units, depth};
  };
  Shape state = {numDirections, batch, width};
  if (isBatchFirst)
    std::swap(state[0], state[1]);
  SmallVector<Shape, 12> expected = {Shape(shapeOf(node.input(kSequence))),
                                     matrix(shapeOf(sequence)[2]),
                                     matrix(width),
                                     {numDirections, 2 * units},
                                     {batch},
                                     state,
                                     state,
                                     {numDirections, 3 * width}};
  for (size_t index = kInputScale; index < node.getInputs().size(); ++index)
    expected.push_back(rankOf(node.input(index)) == 1
                           ? Shape{numDirections}
                           : Shape{numDirections, units});
  for (auto [index, shape] : llvm::enumerate(expected))
    if (node.input(index) && shapeOf(node.input(index)) != ArrayRef(shape))
      return node.error() << "input " << index << " must have shape "
                          << formatShape(shape) << ", not "
                          << formatShape(shapeOf(node.input(index)));
  if (sizeOf(sequence) == 0)
    return node.error() << "the input is empty";
  if (!node.input(kLengths))
    return success();
  FailureOr<Shape> lengths = node.getConstantInts(kLengths);
  if (succeeded(lengths) && *lengths != Shape(batch, shapeOf(sequence)[0]))
    return node.error() << "sequences shorter than the input are not supported";
  return lengths;
}

Value Recurrence::swapBatch(Value value) {
  if (!value || !isBatchFirst)
    return value;
  return createTranspose(node.builder, node.loc, value, {1, 0, 2});
}

Value Recurrence::select(Value value) {
  if (!value)
    return value;
  SmallVector<SliceRange> ranges = getWholeRanges(shapeOf(value));
  ranges.front() = {direction, 1};
  return node.reshape(*emitSlice(node.builder, node.loc, value, ranges),
                      shapeOf(value).drop_front());
}

Value Recurrence::getUnits(Value value, int64_t first, int64_t count) {
  if (!value)
    return value;
  SmallVector<SliceRange> ranges = getWholeRanges(shapeOf(value));
  ranges.back() = {first * width, count * width};
  return *emitSlice(node.builder, node.loc, value, ranges);
}

Recurrence::Weights Recurrence::getWeights(Input matrix, Input scale,
                                           int64_t firstBias) {
  Value columns = select(node.input(matrix));
  if (!isQuantized)
    columns = createTranspose(node.builder, node.loc, columns, {1, 0});
  return {columns, select(node.input(scale)), select(node.input(scale + 1)),
          getUnits(select(node.input(kBias)), firstBias, numGates)};
}

FailureOr<Value> Recurrence::project(Value x, const Weights &weights) {
  FailureOr<Value> product =
      isQuantized ? emitDynamicMatMul(node, x, weights.matrix, weights.scale,
                                      weights.zeroPoint)
                  : emitMatMul(node, x, weights.matrix);
  if (failed(product))
    return failure();
  return emitMatrixBias(node, *product, weights.bias);
}

FailureOr<ScanState> Recurrence::emitLSTMStep(Value input, ValueRange state) {
  FailureOr<Value> feedback = project(state[0], recurrent);
  if (failed(feedback))
    return failure();
  // The gates are input, output, forget and cell.
  Value gates = add(input, *feedback);
  Value peepholes = select(node.input(kPeepholes));
  auto gate = [&](int64_t index, Value cell) {
    Value peek = multiply(cell, getUnits(peepholes, index));
    return sigmoid(add(getUnits(gates, index), peek));
  };
  Value kept = multiply(state[1], gate(2, state[1]));
  Value candidate = tanh(getUnits(gates, 3));
  Value cell = add(kept, multiply(candidate, gate(0, state[1])));
  Value squashed = tanh(cell);
  return ScanState{multiply(squashed, gate(1, cell)), cell};
}

FailureOr<ScanState> Recurrence::emitGRUStep(Value input, Value hidden) {
  // The gates are update, reset and hidden.
  auto projectGates = [&](Value x, int64_t first, int64_t count) {
    return project(x, {getUnits(recurrent.matrix, first, count), Value(),
                       Value(), getUnits(recurrent.bias, first, count)});
  };
  FailureOr<Value> feedback = projectGates(hidden, 0, 2);
  if (failed(feedback))
    return failure();
  Value gates = sigmoid(add(getUnits(input, 0, 2), *feedback));
  Value update = getUnits(gates, 0), reset = getUnits(gates, 1);
  feedback =
      projectGates(resetsProduct ? hidden : multiply(hidden, reset), 2, 1);
  if (failed(feedback))
    return failure();
  Value memory = resetsProduct ? multiply(*feedback, reset) : *feedback;
  Value candidate = tanh(add(getUnits(input, 2), memory));
  Value fresh = multiply(
      emitBinary(node, Binary::Sub, emitScalar(node, 1), update), candidate);
  return ScanState{add(fresh, multiply(update, hidden))};
}

FailureOr<ScanResult> Recurrence::emitDirection(Value sequence) {
  FailureOr<Value> inputs =
      project(sequence, getWeights(kInputWeights, kInputScale, 0));
  if (failed(inputs))
    return failure();
  recurrent = getWeights(kHiddenWeights, kHiddenScale, numGates);
  auto getInitial = [&](Input index) {
    if (node.input(index))
      return select(swapBatch(node.input(index)));
    return emitSplat(
        node.builder, node.loc,
        getTensorType(sequence).clone({shapeOf(sequence)[1], width}), 0);
  };
  ScanState initial = {getInitial(kInitialHidden)};
  if (isLSTM)
    initial.push_back(getInitial(kInitialCell));
  return emitScan(node, shapeOf(sequence)[0], isReversed || direction == 1,
                  initial, [&](Value position, ValueRange state) {
                    Value input = emitElementAt(node, *inputs, position);
                    return isLSTM ? emitLSTMStep(input, state)
                                  : emitGRUStep(input, state[0]);
                  });
}

FailureOr<Value> Recurrence::emit() {
  if (failed(readAttributes()))
    return failure();
  Value sequence = swapBatch(node.input(kSequence));
  if (failed(checkShapes(sequence)))
    return failure();
  int64_t length = shapeOf(sequence)[0], batch = shapeOf(sequence)[1];
  SmallVector<Value> histories;
  SmallVector<SmallVector<Value>> finalStates(isLSTM ? 2 : 1);
  for (direction = 0; direction < numDirections; ++direction) {
    FailureOr<ScanResult> result = emitDirection(sequence);
    if (failed(result))
      return failure();
    histories.push_back(
        node.reshape(result->history, {length, 1, batch, width}));
    for (auto [list, state] : llvm::zip_equal(finalStates, result->state))
      list.push_back(node.reshape(state, {1, batch, width}));
  }
  for (auto [index, list] : llvm::enumerate(finalStates)) {
    FailureOr<Value> state = emitConcat(node.builder, node.loc, list, 0);
    if (failed(state))
      return failure();
    node.setOutput(index + 1, swapBatch(*state));
  }
  FailureOr<Value> history = emitConcat(node.builder, node.loc, histories, 1);
  if (failed(history) || !isBatchFirst)
    return history;
  return createTranspose(node.builder, node.loc, *history, {2, 0, 1, 3});
}

template <bool isLSTM>
static FailureOr<Value> importRecurrence(NodeContext &node) {
  return Recurrence(node, isLSTM).emit();
}

ArrayRef<Rule> onnx::getRecurrentRules() {
  static constexpr Rule kRules[] = {
      {"GRU", "FFFfif", importRecurrence<false>},
      {"LSTM", "FFFfifff", importRecurrence<true>},
      {"com.microsoft.DynamicQuantizeLSTM", "FQTfifffSTST",
       importRecurrence<true>},
  };
  return kRules;
}
