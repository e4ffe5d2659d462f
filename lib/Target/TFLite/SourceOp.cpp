//===- SourceOp.cpp - One TFLite op, as a rule sees it --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "SourceOp.h"

#include "ModelImporter.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tflite;

/// How far TFLite lets a scale be from the one that a kernel assumes.
constexpr double kScaleTolerance = 1e-3;

StringAttr tflite::quoteName(Location loc, const Tensor &tensor) {
  return StringAttr::get(loc.getContext(), tensor.name);
}

FailureOr<Value> tflite::insertAxis(SourceOp &op, Value input, int64_t axis) {
  RankedTensorType type = getTensorType(input);
  FailureOr<int64_t> checked = checkAxis(op.loc, axis, type.getRank() + 1);
  if (failed(checked))
    return failure();
  SmallVector<int64_t> shape(type.getShape());
  shape.insert(shape.begin() + *checked, 1);
  return createReshape(op.builder, op.loc, input, shape);
}

Value tflite::createFloatActivation(OpBuilder &builder, Location loc,
                                    Value input, ActivationKind kind,
                                    float alpha, float beta) {
  return ActivationOp::create(builder, loc, input.getType(), input, Value(),
                              Value(), Value(), Value(), ConventionAttr(), kind,
                              APFloat(alpha), APFloat(beta));
}

SourceOp::SourceOp(ModelImporter &importer, const schema::SubGraph &graph,
                   const schema::Operator &source, StringRef name, Location loc)
    : importer(importer), graph(graph), source(source),
      builder(loc, importer.getBuilder()), loc(loc), name(name) {}

InFlightDiagnostic SourceOp::emitError() {
  errorEmitted = true;
  return mlir::emitError(loc) << name << ": ";
}

FailureOr<SmallVector<Value>> SourceOp::getAllValues() {
  SmallVector<Value> values;
  for (const Operand &input : inputs) {
    if (!input)
      return emitError() << "operand " << values.size() << " is missing";
    values.push_back(input.value);
  }
  return values;
}

FailureOr<SmallVector<int64_t>> SourceOp::getInts(size_t index) {
  std::optional<TensorData> data = matchConstant(getValue(index));
  if (!data || !data->getElementType().isInteger())
    return emitError() << "operand " << index << ", "
                       << quoteName(loc, *getInput(index).tensor)
                       << ", must be integers that are known when compiling";
  if (failed(importer.getFile().charge(data->size(), loc)))
    return failure();
  return llvm::map_to_vector(llvm::seq(data->size()),
                             [&](int64_t i) { return data->getInt(i); });
}

FailureOr<int64_t> SourceOp::getInt(size_t index) {
  FailureOr<SmallVector<int64_t>> values = getInts(index);
  if (failed(values))
    return failure();
  if (values->size() != 1)
    return emitError() << "operand " << index << " must have one element";
  return values->front();
}

LogicalResult SourceOp::checkRank(size_t index, int64_t rank) {
  if (getInput(index).getRank() == rank)
    return success();
  return emitError() << "operand " << index << " must have rank " << rank
                     << ", not shape "
                     << formatShape(getInput(index).getShape());
}

LogicalResult SourceOp::checkOperand(size_t index, ArrayRef<int64_t> shape,
                                     Type type) {
  if (!getInput(index))
    return emitError() << "operand " << index << " is missing";
  auto expected = RankedTensorType::get(shape, type);
  if (getValue(index).getType() == expected)
    return success();
  return emitError() << "operand " << index << " must be " << expected
                     << ", not " << getValue(index).getType();
}

LogicalResult SourceOp::checkSameType(size_t first, size_t second) {
  const Tensor &lhs = *getInput(first).tensor, &rhs = *getInput(second).tensor;
  if (lhs.elementType == rhs.elementType)
    return success();
  return emitError() << "cannot combine " << getTypeName(lhs.fileType)
                     << " and " << getTypeName(rhs.fileType);
}

FailureOr<SmallVector<int64_t>>
SourceOp::getBroadcastShape(ArrayRef<size_t> indices) {
  SmallVector<int64_t> shape;
  for (size_t index : indices) {
    ArrayRef<int64_t> next = getInput(index).getShape();
    std::optional<SmallVector<int64_t>> merged = broadcastShapes({shape, next});
    if (!merged)
      return emitError() << "cannot broadcast " << formatShape(shape)
                         << " with " << formatShape(next);
    shape = std::move(*merged);
  }
  if (failed(checkShape(loc, shape)))
    return failure();
  return shape;
}

Quantization SourceOp::getQuantization(const Tensor &tensor) {
  if (hasFailed())
    return {};
  auto refuse = [&] {
    return emitError() << "tensor " << quoteName(loc, tensor) << " ";
  };
  if (!tensor.elementType || !tensor.elementType.isInteger()) {
    refuse() << "must be quantized, but is " << getTypeName(tensor.fileType);
    return {};
  }
  if (tensor.scales.size() != 1) {
    refuse() << "must have one scale, not " << tensor.scales.size();
    return {};
  }
  Quantization result = {tensor.scales.front(), tensor.zeroPoints.front()};
  auto [least, greatest] = getIntegerRange(tensor.elementType);
  if (result.scale <= 0 || !std::isfinite(result.scale))
    refuse() << "has scale " << result.scale
             << ", which is not positive and finite";
  else if (result.zeroPoint < least || result.zeroPoint > greatest)
    refuse() << "has zero point " << result.zeroPoint << ", which is outside "
             << getTypeName(tensor.fileType);
  return hasFailed() ? Quantization() : result;
}

Parameters SourceOp::createParameters(const Tensor &tensor) {
  if (tensor.elementType.isF32() && getInput(0).isFloat())
    return {};
  Quantization quantization = getQuantization(tensor);
  return {createFloatParameter(builder, loc, quantization.scale),
          createIntParameter(builder, loc, quantization.zeroPoint)};
}

Parameters SourceOp::createChannelParameters(const Tensor &tensor) {
  if (tensor.scales.size() <= 1)
    return createParameters(tensor);
  ArrayRef<int32_t> zeroPoints = tensor.zeroPoints;
  if (llvm::all_equal(zeroPoints))
    zeroPoints = zeroPoints.take_front();
  return {createFloatParameter(builder, loc, tensor.scales),
          createIntParameter(builder, loc, zeroPoints)};
}

/// A tensor's one scale and zero point, if the file gives them.
static std::optional<Quantization> getStated(const Tensor &tensor) {
  if (!holdsQuantizedValues(tensor.elementType) || tensor.scales.size() != 1)
    return std::nullopt;
  return Quantization{tensor.scales.front(), tensor.zeroPoints.front()};
}

static bool isAlike(Quantization lhs, Quantization rhs) {
  return lhs.zeroPoint == rhs.zeroPoint &&
         std::abs(lhs.scale - rhs.scale) <= kScaleTolerance * rhs.scale;
}

static std::string describe(Quantization quantization) {
  return llvm::formatv("scale {0} and zero point {1}",
                       llvm::format("%g", quantization.scale),
                       quantization.zeroPoint);
}

LogicalResult SourceOp::checkNoRescaling(const Tensor &from, const Tensor &to) {
  std::optional<Quantization> given = getStated(from), wanted = getStated(to);
  if (!given || !wanted || isAlike(*given, *wanted))
    return success();
  return emitError() << "cannot rescale, but " << quoteName(loc, from)
                     << " has " << describe(*given) << ", and "
                     << quoteName(loc, to) << " has " << describe(*wanted);
}

LogicalResult SourceOp::checkNoRescaling() {
  for (const Operand &input : inputs)
    for (const Operand &result : results)
      if (input && failed(checkNoRescaling(*input.tensor, *result.tensor)))
        return failure();
  return success();
}

LogicalResult SourceOp::checkFixedOutput(Quantization fixed) {
  std::optional<Quantization> stated = getStated(getOutput());
  if (!stated || isAlike(*stated, fixed))
    return success();
  return emitError() << "the output must have " << describe(fixed) << ", not "
                     << describe(*stated);
}

std::optional<int> SourceOp::getScaleExponent(const Tensor &tensor) {
  double exponent = std::log2(double{getQuantization(tensor).scale});
  if (std::abs(exponent - std::round(exponent)) >= kScaleTolerance)
    return std::nullopt;
  return static_cast<int>(std::round(exponent));
}

ConventionAttr SourceOp::getConvention() const {
  if (getInput(0).isFloat())
    return {};
  return ConventionAttr::get(loc.getContext(), Convention::TFLite);
}

LogicalResult SourceOp::defineAll(const FailureOr<SmallVector<Value>> &values) {
  if (failed(values))
    return failure();
  if (values->size() != results.size())
    return emitError() << "gives " << values->size() << " tensors, but has "
                       << results.size() << " outputs";
  return success(llvm::all_of(llvm::seq(results.size()), [&](size_t i) {
    return succeeded(define((*values)[i], i));
  }));
}

LogicalResult SourceOp::define(FailureOr<Value> value, size_t index) {
  if (failed(value) || hasFailed())
    return failure();
  RankedTensorType type = getTensorType(*value);
  if (type.getElementType() != getOutput(index).elementType)
    return emitError() << "gives " << type.getElementType()
                       << ", but its output is "
                       << getTypeName(getOutput(index).fileType);
  results[index].value = *value;
  return checkShape(loc, type.getShape());
}

/// The real range of a fused activation that only clamps.
static std::optional<std::pair<float, float>>
getRealRange(schema::Activation activation) {
  switch (activation) {
  case schema::Activation::RELU:
    return {{0, HUGE_VALF}};
  case schema::Activation::RELU_N1_TO_1:
    return {{-1, 1}};
  case schema::Activation::RELU6:
    return {{0, 6}};
  default:
    return std::nullopt;
  }
}

LogicalResult SourceOp::defineActivated(Value value,
                                        schema::Activation activation) {
  if (activation == schema::Activation::NONE)
    return define(value);
  std::optional<std::pair<float, float>> range = getRealRange(activation);
  if (!range)
    return emitError() << "fused activation " << static_cast<int>(activation)
                       << " is not supported; RELU, RELU_N1_TO_1 and RELU6 are";
  Type type = getTensorType(value).getElementType();
  if (type.isF32())
    return define(createFloatActivation(builder, loc, value,
                                        ActivationKind::Clip, range->first,
                                        range->second));

  Quantization quantization;
  if (type.getIntOrFloatBitWidth() <= 16)
    quantization = getQuantization(getOutput());
  std::pair<int64_t, int64_t> limits = getIntegerRange(type);
  auto quantize = [&](float real) {
    double stored = std::round(real / quantization.scale);
    stored += quantization.zeroPoint;
    if (stored >= static_cast<double>(limits.second))
      return limits.second;
    return static_cast<int64_t>(
        std::max(stored, static_cast<double>(limits.first)));
  };
  std::pair narrowed(quantize(range->first), quantize(range->second));
  if (narrowed != limits)
    value = ClampOp::create(builder, loc, value.getType(), value,
                            narrowed.first, narrowed.second);
  return define(value);
}
