//===- DepthwiseKernel.cpp - Depthwise convolutions -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Kernels/KernelKind.h"
#include "Strips.h"

#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

using Values = VectorBuilder::Values;

/// Windows with more taps than this would unroll into too much code.
static constexpr int64_t kMostTaps = 128;
/// The instructions that load and interleave one register of a plane.
static constexpr double kInstructionsToStage = 4;
/// To place a strip, and to load its weights.
static constexpr double kCyclesPerStrip = 30;

namespace {
class DepthwiseKernel {
public:
  DepthwiseKernel(Kernel &kernel, const Contraction &c, const StripPlan &plan,
                  Epilogue &epilogue)
      : kernel(kernel), b(kernel.getBuilder()), c(c), plan(plan),
        epilogue(epilogue), encoder(c.getInputType(), plan.dot),
        channels(c.groups), lanes(kernel.getMachine().lanes) {}

  void emit();

private:
  /// One dot: the staged lanes at `offset` times a weight for each channel.
  struct Term {
    int64_t offset;
    Array weights;
  };

  void prepareInitialValues();
  Values sumRegister(const Strip &strip, const Index &row, int64_t rows,
                     int64_t first);
  void computeRows(const Strip &strip, const Index &row, int64_t rows);
  void computeStrip(const Strip &strip);

  Kernel &kernel;
  VectorBuilder &b;
  const Contraction &c;
  const StripPlan &plan;
  Epilogue &epilogue;
  ActivationEncoder encoder;
  int64_t channels, lanes;
  Array staged, initialValues, weightSums;
  SmallVector<Term> terms;
};
} // namespace

/// The weights of one plane of a window row, as one word for each channel.
/// Those too large for the dot are spread over several terms.
static SmallVector<TensorData> getTermWeights(const Contraction &c,
                                              const Dot &dot, int64_t row,
                                              int64_t plane) {
  Type type = dot.getOperandType();
  int64_t channels = c.groups, depth = dot.getDepth();
  int64_t taps = std::min(depth, c.x.taps - plane * depth);
  auto getSource = [&](int64_t n, int64_t tap) {
    return c.getColumnOffset(n, 0) +
           c.getTapOffset(row, plane * depth + tap, 0);
  };
  SmallVector<int64_t> left(channels * depth);
  for (int64_t n = 0; n < channels && !c.isFloat(); ++n)
    for (int64_t tap = 0; tap < taps; ++tap)
      left[n * depth + tap] = c.weightData.getInt(getSource(n, tap)) -
                              c.weightZeroPointData.getChannelInt(n);

  SmallVector<TensorData> terms;
  do {
    TensorData weights =
        TensorData::zeros(RankedTensorType::get(channels * depth, type));
    for (int64_t i = 0; i < weights.size(); ++i) {
      if (c.isFloat()) {
        weights.setFloat(i, c.weightData.getFloat(getSource(i, 0)));
        continue;
      }
      auto [least, greatest] = getIntegerRange(type);
      weights.setInt(i, std::clamp(left[i], least, greatest));
      left[i] -= weights.getInt(i);
    }
    terms.push_back(weights.viewAs(
        RankedTensorType::get(channels, dot.getAccumulatorType())));
  } while (llvm::any_of(left, [](int64_t weight) { return weight != 0; }));
  return terms;
}

void DepthwiseKernel::prepareInitialValues() {
  SmallVector<int32_t> initial(channels), sums;
  if (!c.hasWideResult)
    initial = epilogue.takeOverBias(c.resultRanges);
  for (auto [value, sum] : llvm::zip_equal(initial, c.weightSums)) {
    sums.push_back(static_cast<int32_t>(sum));
    if (c.constantInputZeroPoint)
      value = static_cast<int32_t>(
          value - (*c.constantInputZeroPoint + encoder.getShift()) * sum);
  }
  auto add = [&](ArrayRef<int32_t> values) {
    return kernel.addConstant(repeatChannels(
        TensorData::of(channels, b.getI32Type(), values), kernel.getMachine()));
  };
  initialValues = add(initial);
  if (!c.constantInputZeroPoint)
    weightSums = add(sums);
}

/// The sums of the lanes from `first` on, for each of `rows` rows.
Values DepthwiseKernel::sumRegister(const Strip &strip, const Index &row,
                                    int64_t rows, int64_t first) {
  auto loadChannels = [&](const Array &array) {
    return b.load(array, strip.channel + first, lanes);
  };
  Value initial = c.isFloat()
                      ? b.constant(VectorType::get(lanes, b.getF32Type()), 0)
                      : loadChannels(initialValues);
  if (weightSums) {
    Value zeroPoint = b.splat(encoder.getZeroPoint(kernel, c), lanes);
    initial = b.sub(initial, b.mul(zeroPoint, loadChannels(weightSums)));
  }
  Type operand = plan.dot.getOperandType();
  Values sums(rows, initial);
  for (const Term &term : terms) {
    Value weights = b.bitcast(loadChannels(term.weights), operand);
    for (int64_t i = 0; i < rows; ++i) {
      Index start = (row + i) * (c.y.stride * plan.getRowSize());
      Value words = b.load(staged, start + term.offset + first, lanes);
      sums[i] = kernel.getHooks().dot(b, plan.dot, sums[i],
                                      b.bitcast(words, operand), weights);
    }
  }
  return sums;
}

void DepthwiseKernel::computeRows(const Strip &strip, const Index &row,
                                  int64_t rows) {
  int64_t width = std::max(lanes, ceilPowerOf2(plan.width));
  SmallVector<Values> registers;
  for (int64_t first = 0; first < width; first += lanes)
    registers.push_back(first < plan.width
                            ? sumRegister(strip, row, rows, first)
                            : registers.back());
  Size rowSize = c.x.output * channels;
  for (int64_t i = 0; i < rows; ++i) {
    Value sums = b.concat(llvm::map_to_vector(
        registers, [&](const Values &column) { return column[i]; }));
    Index y = strip.batch * c.y.output + strip.y + row + i;
    epilogue.emit(Segment{y * rowSize + strip.first, 0, strip.channel, width,
                          plan.width,
                          getLimit(strip.first, plan.width, rowSize)},
                  c.hasWideResult ? b.convert(sums, b.getI64Type()) : sums);
  }
}

/// Two rows at a time share their loads.
void DepthwiseKernel::computeStrip(const Strip &strip) {
  if (plan.rows == 1)
    return computeRows(strip, 0, 1);
  auto computePairs = [&] {
    b.loop(0, b.divideUp(strip.height, 2), 1, [&](const Index &pair) {
      computeRows(strip, b.placePiece(pair, 2, strip.height), 2);
    });
  };
  if (!plan.endsShort)
    return computePairs();
  b.when(
      b.isEqual(strip.height, 1), [&] { computeRows(strip, 0, 1); },
      computePairs);
}

void DepthwiseKernel::emit() {
  for (int64_t row = 0; row < c.y.taps; ++row)
    for (int64_t plane = 0; plane < plan.planes; ++plane)
      for (const TensorData &weights : getTermWeights(c, plan.dot, row, plane))
        terms.push_back(
            {row * plan.tapRows * plan.getRowSize() + plane * plan.lanes,
             kernel.addConstant(repeatChannels(weights, kernel.getMachine()))});
  if (!c.isFloat())
    prepareInitialValues();
  staged = kernel.addScratch(plan.dot.getAccumulatorType(),
                             plan.countStagedRows() * plan.getRowSize());

  WorkAxis down{c.y.output, plan.rows, !plan.endsShort, c.mergedRows == 1};
  WorkAxis across{c.x.output * channels, plan.width, /*movesBack=*/true,
                  c.mergedRows != 1};
  kernel.forEachRange({{c.getBatches()}, down, across},
                      [&](ArrayRef<Index> at) {
                        Strip strip{at[0], at[1], kernel.getLength(down, at[1]),
                                    at[2], b.rem(at[2], channels)};
                        stageStrip(kernel, c, plan, strip, staged);
                        computeStrip(strip);
                      });
}

static bool covers(const Layer &layer) {
  const Contraction *c = layer.contraction;
  return c && c->groups > 1 && c->inputChannels == 1;
}

static llvm::Expected<KernelPlan> match(const Layer &layer,
                                        const PlanSettings &) {
  const Contraction &c = *layer.contraction;
  if (c.outputChannels != 1)
    return refuse("each channel has several filters");
  if (!c.weightData || !c.weightZeroPointData)
    return refuse("its weights or their zero points are not constant");
  if (c.y.spacing != 1 || c.x.spacing != 1 || c.getPhases() != 1)
    return refuse("it is transposed, with a stride");
  if (std::max(c.y.taps * c.x.taps, c.x.stride) > kMostTaps)
    return refuse("its taps or its stride are over " + Twine(kMostTaps));
  if (!layer.epilogue->canSpanRows())
    return refuse("an op after it broadcasts an operand that is not constant");

  StripPlan plan(c, layer.hooks, layer.streamedRows);
  const Machine &machine = layer.hooks.getMachine();
  double perRegister =
      (layer.epilogue->countInstructions() +
       kInstructionsToStage * real(plan.planes * plan.countStagedRows()) /
           real(plan.rows)) /
      machine.opsPerCycle;
  for (int64_t row = 0; row < c.y.taps; ++row)
    for (int64_t plane = 0; plane < plan.planes; ++plane)
      perRegister +=
          static_cast<double>(getTermWeights(c, plan.dot, row, plane).size()) *
          (plan.dot.cycles + 1 / machine.loadsPerCycle);
  perRegister += kCyclesPerStrip / real(4 * plan.rows);
  Size registers = c.getBatches() * c.y.output *
                   (c.x.output * c.groups).ceilDiv(plan.width) *
                   ceilDiv(plan.width, machine.lanes);
  return KernelPlan{
      llvm::formatv("depthwise {0}x{1} over {2}", c.y.taps, c.x.taps,
                    spell({c.y.output, c.x.output, c.groups})),
      plan.dot.name, perRegister * real(registers),
      [=](Kernel &kernel) {
        DepthwiseKernel(kernel, *layer.contraction, plan, *layer.epilogue)
            .emit();
      },
      4 * plan.countStagedRows() * plan.getRowSize()};
}

const KernelKind tuned::kDepthwiseKind{"depthwise", "", covers, match};
