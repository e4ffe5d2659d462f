//===- GridSampleRules.cpp - Sampling at computed positions ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rules.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::onnx;

namespace {
struct Sampling {
  bool isLinear;
  bool alignsCorners;
  bool padsWithZeros;
};

/// A row or column of the image that contributes to a sample.
struct Tap {
  Value index;
  Value weight;
};

/// Builds the scalar code for one element of the result.
class Sampler {
public:
  Sampler(OpBuilder &builder, Location loc, const Sampling &sampling)
      : builder(loc, builder), sampling(sampling) {}

  Value sample(Value image, Value grid, ValueRange at);

private:
  Value real(float value) {
    return arith::ConstantOp::create(builder, builder.getF32FloatAttr(value));
  }
  Value add(Value a, Value b) { return arith::AddFOp::create(builder, a, b); }
  Value subtract(Value a, Value b) {
    return arith::SubFOp::create(builder, a, b);
  }
  Value multiply(Value a, Value b) {
    return arith::MulFOp::create(builder, a, b);
  }
  Tap getTap(Value pixel, Value weight, float extent);
  SmallVector<Tap, 2> getTaps(Value coordinate, float extent);

  ImplicitLocOpBuilder builder;
  Sampling sampling;
};
} // namespace

Tap Sampler::getTap(Value pixel, Value weight, float extent) {
  // These also take a NaN into the image.
  Value inside = arith::MaxNumFOp::create(builder, pixel, real(0));
  inside = arith::MinNumFOp::create(builder, inside, real(extent - 1));
  if (sampling.padsWithZeros) {
    Value isInside = arith::CmpFOp::create(builder, arith::CmpFPredicate::OEQ,
                                           inside, pixel);
    weight = arith::SelectOp::create(builder, isInside, weight, real(0));
  }
  Value index = arith::FPToSIOp::create(builder, builder.getI32Type(), inside);
  return {arith::IndexCastOp::create(builder, builder.getIndexType(), index),
          weight};
}

SmallVector<Tap, 2> Sampler::getTaps(Value coordinate, float extent) {
  Value one = real(1);
  Value pixel = add(coordinate, one);
  if (sampling.alignsCorners)
    pixel = multiply(pixel, real(extent - 1));
  else
    pixel = subtract(multiply(pixel, real(extent)), one);
  pixel = multiply(pixel, real(0.5F));
  if (!sampling.isLinear)
    return {getTap(math::RoundEvenOp::create(builder, pixel), one, extent)};
  Value low = math::FloorOp::create(builder, pixel), high = add(low, one);
  return {getTap(low, subtract(high, pixel), extent),
          getTap(high, subtract(pixel, low), extent)};
}

Value Sampler::sample(Value image, Value grid, ValueRange at) {
  // The grid holds x, then y.
  auto getAxisTaps = [&](int64_t component) {
    Value index = arith::ConstantIndexOp::create(builder, component);
    return getTaps(tensor::ExtractOp::create(
                       builder, grid, ValueRange{at[0], at[2], at[3], index}),
                   static_cast<float>(shapeOf(image)[3 - component]));
  };
  SmallVector<Tap, 2> columns = getAxisTaps(0);
  Value sum;
  for (const Tap &row : getAxisTaps(1)) {
    Value rowSum;
    for (const Tap &column : columns) {
      Value term =
          multiply(column.weight,
                   tensor::ExtractOp::create(
                       builder, image,
                       ValueRange{at[0], at[1], row.index, column.index}));
      rowSum = rowSum ? add(rowSum, term) : term;
    }
    Value term = multiply(row.weight, rowSum);
    sum = sum ? add(sum, term) : term;
  }
  return sum;
}

static FailureOr<Value> importGridSample(NodeContext &node) {
  // Beyond this, f32 cannot hold every pixel's position.
  constexpr int64_t kMaxExtent = 1 << 24;
  Value image = node.input(0), grid = node.input(1);
  ArrayRef<int64_t> from = shapeOf(image), to = shapeOf(grid);
  if (from.size() != 4 || to.size() != 4 || to[0] != from[0] || to[3] != 2 ||
      sizeOf(image) == 0 || std::max(from[2], from[3]) > kMaxExtent)
    return node.error() << "needs a two-dimensional image and its grid, not "
                        << formatShape(from) << " and " << formatShape(to);
  StringRef mode = node.getString("mode", "linear");
  if (mode != "linear" && mode != "bilinear" && mode != "nearest")
    return node.unsupported("mode", mode);
  StringRef padding = node.getString("padding_mode", "zeros");
  if (padding != "zeros" && padding != "border")
    return node.unsupported("padding_mode", padding);
  Sampling sampling{mode != "nearest", node.getFlag("align_corners"),
                    padding == "zeros"};
  auto type =
      node.getResultType({from[0], from[1], to[1], to[2]}, elementOf(image));
  if (failed(type))
    return failure();
  return emitGenerate(
      node.builder, node.loc, *type,
      [&](OpBuilder &builder, Location loc, ValueRange at) {
        return Sampler(builder, loc, sampling).sample(image, grid, at);
      });
}

ArrayRef<Rule> onnx::getGridSampleRules() {
  static constexpr Rule kRules[] = {{"GridSample", "FF", importGridSample}};
  return kRules;
}
