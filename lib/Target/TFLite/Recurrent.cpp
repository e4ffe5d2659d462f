//===- Recurrent.cpp - LSTM and SVDF --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "FixedPointMath.h"
#include "GateTables.h"
#include "Loops.h"
#include "ModelImporter.h"

#include <cmath>

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tflite;

/// `rows` times the transpose of operand `weights`, plus `bias` if it is given.
static Value createProduct(SourceOp &op, Value rows, int32_t zeroPoint,
                           size_t weights, Value bias = nullptr) {
  OpBuilder &builder = op.builder;
  const Operand &matrix = op.getInput(weights);
  SmallVector<int64_t> shape(getTensorType(rows).getShape());
  shape.back() = matrix.getShape().front();
  auto type = RankedTensorType::get(
      shape, matrix.isFloat() ? matrix.getElementType() : builder.getI32Type());
  Value product = DenseOp::create(
      builder, op.loc, type, rows, matrix.value,
      zeroPoint ? createIntParameter(builder, op.loc, zeroPoint) : Value(),
      Value());
  return bias ? BiasAddOp::create(builder, op.loc, type, product, bias)
              : product;
}

static LogicalResult checkNotHybrid(SourceOp &op, size_t weights) {
  if (op.getInput(0).isFloat() && op.getInput(weights).isQuantized())
    return op.emitError() << "float activations with quantized weights "
                             "(dynamic-range quantization) are not supported";
  return success();
}

static LogicalResult checkVariable(SourceOp &op, size_t index) {
  if (op.getInput(index).variable.empty())
    return op.emitError() << "operand " << index << " must be a variable";
  return success();
}

static LogicalResult updateVariable(SourceOp &op, size_t index, Value value) {
  return op.importer.writeVariable(op.getInput(index).variable, value, op.loc);
}

//===----------------------------------------------------------------------===//
// LSTM
//===----------------------------------------------------------------------===//

namespace {
enum Gate : uint8_t { InputGate, ForgetGate, CellGate, OutputGate };

/// Operand positions. The first five are followed by those of the other gates.
enum LstmOperand : uint8_t {
  InputWeights = 1,
  RecurrentWeights = 5,
  Peepholes = 9,
  Biases = 12,
  LayerNorms = 20,
  ProjectionWeights = 16,
  ProjectionBias = 17,
  HiddenState = 18,
  CellState = 19
};

/// The structure of an LSTM, on floats or on int8 with an int16 cell.
class Lstm {
public:
  explicit Lstm(SourceOp &op)
      : op(op),
        options(op.getOptions<schema::UnidirectionalSequenceLSTMOptions>()),
        isFloat(op.getInput(0).isFloat()),
        type(op.getInput(0).getElementType()),
        cellType(isFloat ? type : op.builder.getI16Type()) {}

  LogicalResult translate();

private:
  LogicalResult checkOperands();
  LogicalResult checkGate(Gate gate, int64_t cells, int64_t outputs);
  LogicalResult prepareIntegers();

  bool has(size_t index) const { return static_cast<bool>(op.getInput(index)); }
  Quantization get(size_t index) const {
    return isFloat ? Quantization()
                   : op.getQuantization(*op.getInput(index).tensor);
  }
  static size_t getPeephole(Gate gate) {
    return Peepholes + std::min<size_t>(gate, CellGate);
  }
  /// Moves integers by `ratio`; floats need no such thing.
  Value rescale(Value input, float ratio, Type to,
                int32_t zeroPoint = 0) const {
    return isFloat ? input : createRescale(op, input, ratio, to, zeroPoint);
  }
  Value accumulate(Value gate, Value term) const;
  Value activate(Value input, Value table, ActivationKind kind) const;

  Value createInputTerm(Gate gate) const;
  Value createGate(Gate gate, Value inputTerm, Value hidden, Value cell) const;
  Value normalize(Gate gate, Value input) const;
  Value normalizeIntegers(Gate gate, Value input) const;
  Value updateCell(Value cell, Value input, Value forget,
                   Value candidate) const;
  Value createHidden(Value cell, Value outputGate) const;

  SourceOp &op;
  const schema::UnidirectionalSequenceLSTMOptions &options;
  bool isFloat;
  Type type, cellType;

  std::array<float, 4> gateScales = {};
  Quantization unprojected;
  int cellExponent = 0;
  Value sigmoidTable, tanhTable, cellTanhTable;
};
} // namespace

LogicalResult Lstm::checkGate(Gate gate, int64_t cells, int64_t outputs) {
  int64_t depth = op.getInput(0).getShape().back();
  Type biasType = isFloat ? type : op.builder.getI32Type();
  return failure(
      failed(op.checkOperand(InputWeights + gate, {cells, depth}, type)) ||
      failed(
          op.checkOperand(RecurrentWeights + gate, {cells, outputs}, type)) ||
      failed(op.checkOperand(Biases + gate, cells, biasType)) ||
      (has(getPeephole(OutputGate)) &&
       failed(op.checkOperand(getPeephole(gate), cells, cellType))) ||
      (has(LayerNorms + ForgetGate) &&
       failed(op.checkOperand(LayerNorms + gate, cells, cellType))));
}

LogicalResult Lstm::checkOperands() {
  if (options.diagonal_recurrent_tensors() ||
      options.fused_activation_function() != schema::Activation::TANH)
    return op.emitError()
           << "only tanh and full recurrent weights are supported";
  size_t weights = RecurrentWeights + OutputGate;
  if (!has(weights))
    return op.emitError() << "operand " << weights << " is missing";
  if (failed(op.checkRank(0, 3)) || failed(op.checkRank(weights, 2)) ||
      failed(checkNotHybrid(op, weights)))
    return failure();
  ArrayRef<int64_t> shape = op.getInput(0).getShape();
  int64_t cells = op.getInput(weights).getShape()[0];
  int64_t outputs =
      has(ProjectionWeights) ? op.getInput(weights).getShape()[1] : cells;
  if (countElements({shape[0], shape[1], std::max(cells, outputs)})
              .value_or(0) == 0 ||
      cells == 0)
    return op.emitError() << "the output is empty or too large";
  for (Gate gate : {InputGate, ForgetGate, CellGate, OutputGate})
    if ((gate != InputGate || has(InputWeights)) &&
        failed(checkGate(gate, cells, outputs)))
      return failure();
  int64_t batch = shape[options.time_major() ? 1 : 0];
  return failure(
      failed(op.checkOperand(HiddenState, {batch, outputs}, type)) ||
      failed(op.checkOperand(CellState, {batch, cells}, cellType)) ||
      failed(checkVariable(op, HiddenState)) ||
      failed(checkVariable(op, CellState)) ||
      (has(ProjectionWeights) &&
       failed(op.checkOperand(ProjectionWeights, {outputs, cells}, type))));
}

LogicalResult Lstm::prepareIntegers() {
  const auto *indices = op.source.intermediates();
  if (getSize(indices) != 5)
    return op.emitError() << "an integer LSTM needs 5 intermediate tensors";
  for (size_t i : llvm::seq(gateScales.size() + 1)) {
    FailureOr<const Tensor *> tensor =
        op.importer.getFile().getTensor(op.graph, indices->Get(i), op.loc);
    if (failed(tensor))
      return failure();
    // Only the parameters matter, and converters give them any type.
    Tensor intermediate = **tensor;
    intermediate.elementType = op.builder.getI16Type();
    if (i == gateScales.size())
      unprojected = op.getQuantization(intermediate);
    else if (has(LayerNorms + ForgetGate))
      gateScales[i] = op.getQuantization(intermediate).scale;
    else
      gateScales[i] = std::ldexp(1.0F, kGateIntegerBits - 15);
  }
  std::optional<int> exponent =
      op.getScaleExponent(*op.getInput(CellState).tensor);
  if (!exponent || *exponent < -15 || *exponent > kMaxTanhIntegerBits - 15)
    return op.emitError() << "the cell's scale must be a power of two from "
                             "2^-15 to 2^-9";
  cellExponent = *exponent;

  MLIRContext *context = op.loc.getContext();
  auto getTanhTable = [&](int bits) {
    return op.importer.getSharedConstant(
        "tanh" + std::to_string(bits), op.loc,
        [&] { return createTanhTable(context, bits); });
  };
  sigmoidTable = op.importer.getSharedConstant(
      "sigmoid", op.loc, [&] { return createSigmoidTable(context); });
  tanhTable = getTanhTable(kGateIntegerBits);
  cellTanhTable = getTanhTable(15 + cellExponent);
  return success();
}

static Scalar saturate16(const Scalar &x) {
  return clamp(x, INT16_MIN, INT16_MAX);
}

Value Lstm::accumulate(Value gate, Value term) const {
  return createFormula(op, cellType, {gate, term}, [&](ArrayRef<Scalar> x) {
    return isFloat ? x[0] + x[1] : saturate16(x[0].to(kI32) + x[1]);
  });
}

Value Lstm::activate(Value input, Value table, ActivationKind kind) const {
  if (isFloat)
    return createFloatActivation(op.builder, op.loc, input, kind);
  return LookupOp::create(op.builder, op.loc, input.getType(), input, table);
}

/// The input's part of a gate, for all steps at once.
Value Lstm::createInputTerm(Gate gate) const {
  Value bias =
      has(LayerNorms + ForgetGate) ? Value() : op.getValue(Biases + gate);
  Quantization input = get(0);
  Value product = createProduct(op, op.getValue(0), input.zeroPoint,
                                InputWeights + gate, bias);
  return rescale(
      product, get(InputWeights + gate).scale * input.scale / gateScales[gate],
      cellType);
}

Value Lstm::normalizeIntegers(Gate gate, Value input) const {
  constexpr int kMeanBits = 10, kVarianceBits = 2 * kMeanBits;
  Type i32 = op.builder.getI32Type(), i64 = op.builder.getI64Type();
  int64_t cells = getTensorType(input).getShape().back();
  auto sum = [&](Formula term) {
    return *emitReduce(op.builder, op.loc, createFormula(op, i64, input, term),
                       Reduction::Sum, -1, /*keepDims=*/true);
  };
  Value total = sum([](ArrayRef<Scalar> x) { return x[0]; });
  Value squares = sum([](ArrayRef<Scalar> x) {
    Scalar wide = x[0].to(kI32);
    return wide * wide;
  });
  Value mean = createFormula(op, i32, total, [&](ArrayRef<Scalar> x) {
    return (x[0] << kMeanBits) / cells;
  });
  float scale = get(LayerNorms + gate).scale;
  float guard = std::clamp(10000 * scale, 1.0F, 0x1p30F);
  int64_t reciprocal = (1 << kVarianceBits) / cells;
  Value variance =
      createFormula(op, i32, {squares, mean}, [&](ArrayRef<Scalar> x) {
        Scalar wideMean = x[1].to(kI64);
        Scalar meanSquare = x[0] * reciprocal;
        Scalar result =
            ((meanSquare - wideMean * wideMean) / (1 << kVarianceBits))
                .to(kI32);
        return select(result > 0, result, guard);
      });
  RuntimeMultiplier inverse = createInverseSqrt(op, variance);
  Value normal = createFormula(
      op, i32,
      {input, mean, inverse.multiplier, inverse.shift,
       op.getValue(LayerNorms + gate), op.getValue(Biases + gate)},
      [&](ArrayRef<Scalar> x) {
        Scalar centered = (x[0].to(kI32) << kMeanBits) - x[1];
        Scalar unit = shiftRightAway(multiplyHigh(centered, x[2]), x[3]);
        return shiftRightAway(unit * x[4].to(kI32) + x[5], kMeanBits);
      });
  return createRescale(
      op, normal, std::ldexp(double{scale}, 15 - kGateIntegerBits), cellType);
}

Value Lstm::normalize(Gate gate, Value input) const {
  if (!isFloat)
    return normalizeIntegers(gate, input);
  auto getMean = [&](Value values) -> Value {
    int64_t batch = getTensorType(values).getDimSize(0);
    return MeanOp::create(op.builder, op.loc,
                          RankedTensorType::get({batch, 1}, type), values,
                          Value(), Value(), Value(), Value(), ConventionAttr(),
                          ArrayRef<int64_t>{1});
  };
  Value centered =
      createFormula(op, type, {input, getMean(input)},
                    [](ArrayRef<Scalar> x) { return x[0] - x[1]; });
  Value variance = getMean(createFormula(
      op, type, centered, [](ArrayRef<Scalar> x) { return x[0] * x[0]; }));
  return createFormula(op, type,
                       {centered, variance, op.getValue(LayerNorms + gate),
                        op.getValue(Biases + gate)},
                       [](ArrayRef<Scalar> x) {
                         constexpr double kEpsilon = 1e-8;
                         Scalar deviation = squareRoot(x[1] + kEpsilon);
                         return x[0] / deviation * x[2] + x[3];
                       });
}

Value Lstm::createGate(Gate gate, Value inputTerm, Value hidden,
                       Value cell) const {
  Type i32 = op.builder.getI32Type();
  Quantization state = get(HiddenState);
  Value product =
      createProduct(op, hidden, state.zeroPoint, RecurrentWeights + gate);
  float ratio =
      get(RecurrentWeights + gate).scale * state.scale / gateScales[gate];
  Value sum = accumulate(inputTerm, rescale(product, ratio, i32));
  if (gate != CellGate && has(getPeephole(OutputGate))) {
    size_t peephole = getPeephole(gate);
    product = createWideProduct(op, cell, op.getValue(peephole));
    ratio = std::ldexp(get(peephole).scale, cellExponent) / gateScales[gate];
    sum = accumulate(sum, rescale(product, ratio, i32));
  }
  if (has(LayerNorms + ForgetGate))
    sum = normalize(gate, sum);
  return gate == CellGate
             ? activate(sum, tanhTable, ActivationKind::Tanh)
             : activate(sum, sigmoidTable, ActivationKind::Sigmoid);
}

/// Without an `input` gate, the cell takes in as much as it forgets.
Value Lstm::updateCell(Value cell, Value input, Value forget,
                       Value candidate) const {
  if (!input)
    input = createFormula(op, cellType, forget, [&](ArrayRef<Scalar> x) {
      return (isFloat ? 1 : INT16_MAX) - x[0];
    });
  double clip = options.cell_clip() > 0 ? options.cell_clip() : 0;
  if (!isFloat)
    clip = std::trunc(std::min<double>(clip / get(CellState).scale, INT16_MAX));
  return createFormula(
      op, cellType,
      {createWideProduct(op, forget, cell),
       createWideProduct(op, input, candidate)},
      [&](ArrayRef<Scalar> x) {
        Scalar kept = isFloat ? x[0] : shiftRightAway(x[0], 15);
        Scalar sum =
            isFloat
                ? kept + x[1]
                : saturate16(kept + shiftRightAway(x[1], 30 + cellExponent));
        return clip > 0 ? clamp(sum, -clip, clip) : sum;
      });
}

Value Lstm::createHidden(Value cell, Value outputGate) const {
  Value product = createWideProduct(
      op, outputGate, activate(cell, cellTanhTable, ActivationKind::Tanh));
  Value hidden =
      rescale(product, static_cast<float>(0x1p-30 / unprojected.scale), type,
              unprojected.zeroPoint);
  if (!has(ProjectionWeights))
    return hidden;
  Quantization state = get(HiddenState);
  product = createProduct(op, hidden, unprojected.zeroPoint, ProjectionWeights,
                          op.getValue(ProjectionBias));
  hidden = rescale(
      product, get(ProjectionWeights).scale * unprojected.scale / state.scale,
      type, state.zeroPoint);
  double clip = options.proj_clip() > 0 ? options.proj_clip() : 0;
  if (!isFloat)
    clip = std::trunc(std::min<double>(
        clip / op.getQuantization(op.getOutput()).scale, INT8_MAX));
  if (clip == 0)
    return hidden;
  return createFormula(op, type, hidden, [&](ArrayRef<Scalar> x) {
    return clamp(x[0], -clip, clip);
  });
}

LogicalResult Lstm::translate() {
  if (failed(checkOperands()) || (!isFloat && failed(prepareIntegers())))
    return failure();
  std::array<Value, 4> inputTerms;
  for (Gate gate : {InputGate, ForgetGate, CellGate, OutputGate})
    if (has(InputWeights + gate))
      inputTerms[gate] = createInputTerm(gate);

  int64_t timeAxis = options.time_major() ? 0 : 1;
  auto runStep = [&](Value time, ValueRange state) {
    Value hidden = state[0], cell = state[1];
    auto getGate = [&](Gate gate) {
      if (!inputTerms[gate])
        return Value();
      Value term = createReshape(
          op.builder, op.loc,
          emitExtractStep(op.builder, op.loc, inputTerms[gate], timeAxis, time),
          getTensorType(cell).getShape());
      return createGate(gate, term, hidden, cell);
    };
    Value input = getGate(InputGate), forget = getGate(ForgetGate);
    cell = updateCell(cell, input, forget, getGate(CellGate));
    hidden = createHidden(cell, getGate(OutputGate));
    return SmallVector<Value>{
        hidden, cell,
        emitInsertStep(op.builder, op.loc, hidden, state[2], timeAxis, time)};
  };
  SmallVector<int64_t> shape(op.getInput(0).getShape());
  shape.back() = op.getInput(HiddenState).getShape().back();
  Value initial[] = {op.getValue(HiddenState), op.getValue(CellState),
                     createEmpty(op, shape, type)};
  SmallVector<Value> last = createLoop(op, shape[timeAxis], initial, runStep);
  return failure(failed(updateVariable(op, HiddenState, last[0])) ||
                 failed(updateVariable(op, CellState, last[1])) ||
                 failed(op.define(last[2])));
}

static LogicalResult translateLstm(SourceOp &op) {
  return Lstm(op).translate();
}

//===----------------------------------------------------------------------===//
// SVDF
//===----------------------------------------------------------------------===//

namespace {
enum SvdfOperand : uint8_t { FeatureWeights = 1, TimeWeights, Bias, History };
} // namespace

static LogicalResult checkSvdf(SourceOp &op, int64_t rank) {
  if (failed(op.checkRank(0, 2)) || failed(op.checkRank(TimeWeights, 2)) ||
      failed(checkNotHybrid(op, FeatureWeights)))
    return failure();
  const Operand &input = op.getInput(0);
  int64_t filters = op.getInput(TimeWeights).getShape()[0];
  int64_t memory = op.getInput(TimeWeights).getShape()[1];
  if (rank < 1 || filters % rank != 0 || filters * memory == 0)
    return op.emitError() << "rank " << rank << " does not fit " << filters
                          << " filters of length " << memory;
  Type type = input.getElementType();
  Type historyType = input.isFloat() ? type : op.builder.getI16Type();
  return failure(
      failed(op.checkOperand(FeatureWeights, {filters, input.getShape()[1]},
                             type)) ||
      failed(op.checkOperand(TimeWeights, {filters, memory}, historyType)) ||
      failed(op.checkOperand(History, {input.getShape()[0], filters * memory},
                             historyType)) ||
      failed(checkVariable(op, History)));
}

static LogicalResult translateSvdf(SourceOp &op) {
  const auto &options = op.getOptions<schema::SVDFOptions>();
  int64_t rank = options.rank();
  if (failed(checkSvdf(op, rank)))
    return failure();
  OpBuilder &builder = op.builder;
  bool isFloat = op.getInput(0).isFloat();
  auto get = [&](size_t index) {
    return isFloat ? Quantization()
                   : op.getQuantization(*op.getInput(index).tensor);
  };
  const Operand &history = op.getInput(History);
  int64_t batch = history.getShape()[0];
  int64_t filters = op.getInput(TimeWeights).getShape()[0];
  int64_t memory = op.getInput(TimeWeights).getShape()[1];

  Value newest =
      createProduct(op, op.getValue(0), get(0).zeroPoint, FeatureWeights);
  if (!isFloat)
    newest = createRescale(op, newest,
                           get(0).scale * get(FeatureWeights).scale /
                               get(History).scale,
                           history.getElementType());
  Value older = *emitSlice(
      builder, op.loc,
      createReshape(builder, op.loc, history.value, {batch, filters, memory}),
      {{0, batch}, {0, filters}, {1, memory - 1}});
  Value window =
      *emitConcat(builder, op.loc, {older, *insertAxis(op, newest, 2)}, 2);
  if (failed(updateVariable(
          op, History,
          createReshape(builder, op.loc, window, history.getShape()))))
    return failure();

  Value terms = createReshape(
      builder, op.loc, createWideProduct(op, window, op.getValue(TimeWeights)),
      {batch, filters / rank, rank * memory});
  Value sum = *emitReduce(builder, op.loc, terms, Reduction::Sum, 2,
                          /*keepDims=*/false);
  if (op.getInput(Bias))
    sum = BiasAddOp::create(builder, op.loc, sum.getType(), sum,
                            op.getValue(Bias));
  if (isFloat)
    return op.defineActivated(sum, options.fused_activation_function());
  // TFLite's integer kernel applies no activation beyond the type's range.
  Quantization output = op.getQuantization(op.getOutput());
  return op.define(createRescale(
      op, sum, get(History).scale * get(TimeWeights).scale / output.scale,
      builder.getI8Type(), output.zeroPoint));
}

ArrayRef<Rule> tflite::getRecurrentRules() {
  static constexpr Rule kRules[] = {
      {"SVDF", translateSvdf, kFloat | kInt8, {3, History + 1}},
      {"UNIDIRECTIONAL_SEQUENCE_LSTM",
       translateLstm,
       kFloat | kInt8,
       {1, LayerNorms + OutputGate + 1}}};
  return kRules;
}
