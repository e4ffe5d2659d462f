//===- BlockRules.cpp - Ops on block-quantized weights --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GraphImporter.h"
#include "MatMul.h"
#include "Rules.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::onnx;

/// The `accuracy_level` that allows 8-bit activations.
static constexpr int64_t kInt8Level = 4;

namespace {
/// The operands and attributes of a block op.
struct Blocks {
  TensorData weights;
  Value scales, zeroPoints;
  int64_t bits, blockSize;
};
} // namespace

static FailureOr<int64_t> getBits(ONNXOp &op) {
  int64_t bits = op.getInt("bits", 4);
  if (bits != 2 && bits != 4 && bits != 8)
    return op.error() << "bits must be 2, 4 or 8";
  return bits;
}

/// The constant input `index` as `rows` packed rows of `columns` unsigned
/// values. A file's int4 and uint4 have one value in each element.
static FailureOr<TensorData> getPackedRows(ONNXOp &op, size_t index,
                                           int64_t rows, int64_t columns,
                                           int64_t bits) {
  // Folding would copy a shared table, if its size allowed that at all.
  std::optional<TensorData> stored =
      matchConstant(skipReshapes(op.input(index)));
  FailureOr<TensorData> data = stored ? *stored : op.getConstant(index);
  if (failed(data))
    return failure();
  Type element = data->getElementType();
  if (element.isInteger(4) && data->size() == rows * columns) {
    int64_t offset = -getIntegerRange(element).first;
    return packRows(op.loc.getContext(), rows, columns, 4,
                    [&](int64_t row, int64_t column) {
                      return data->getInt(row * columns + column) + offset;
                    });
  }
  int64_t rowBytes = data->size() / rows;
  if (!element.isUnsignedInteger(8) || data->size() % rows != 0 ||
      rowBytes * 8 < columns * bits)
    return op.error() << "input " << index << " must be uint8, with " << columns
                      << " values in each of " << rows << " rows";
  return data->viewAs(data->getType().clone({rows, rowBytes}));
}

/// The first `columns` values of each packed row, as a byte each.
static Value unpackRows(ONNXOp &op, const TensorData &packed, int64_t columns,
                        int64_t bits) {
  TensorData values = TensorData::zeros(
      packed.getType().clone({packed.getShape()[0], columns}));
  for (int64_t i = 0; i < values.size(); ++i)
    values.setInt(i, readPacked(packed, bits, i / columns, i % columns));
  return op.constant(values);
}

/// `matrix` with `shape`. A constant stays one.
static Value asMatrix(ONNXOp &op, Value matrix, ArrayRef<int64_t> shape) {
  std::optional<TensorData> data = op.tryConstant(matrix);
  return data ? op.constant(data->viewAs(data->getType().clone(shape)))
              : op.reshape(matrix, shape);
}

/// Reads the scales in input 2 and the zero points in input 3, of shape `grid`.
static LogicalResult readParameters(ONNXOp &op, ArrayRef<int64_t> grid,
                                    Blocks &blocks) {
  Value zeroPoints = op.input(3);
  bool isReal = zeroPoints && elementOf(zeroPoints).isF32();
  for (Value parameter : {op.input(2), isReal ? zeroPoints : op.input(2)})
    if (sizeOf(parameter) != grid[0] * grid[1])
      return op.error() << "the sizes and block_size do not fit the scales or "
                           "the zero points";
  blocks.scales = asMatrix(op, op.input(2), grid);
  if (isReal) {
    blocks.zeroPoints = asMatrix(op, zeroPoints, grid);
  } else if (zeroPoints) {
    auto packed = getPackedRows(op, 3, grid[0], grid[1], blocks.bits);
    if (failed(packed))
      return failure();
    blocks.zeroPoints = unpackRows(op, *packed, grid[1], blocks.bits);
  }
  return success();
}

/// Puts the columns of `input` and of the weights in the order of their groups,
/// which input 4 gives. Groups of unequal sizes become blocks of one.
static LogicalResult sortByGroup(ONNXOp &op, Value &input, Blocks &blocks) {
  FailureOr<Shape> groups = op.getConstantInts(4);
  if (failed(groups))
    return failure();
  int64_t depth = shapeOf(input).back(), count = shapeOf(blocks.scales)[1];
  if (static_cast<int64_t>(groups->size()) != depth ||
      llvm::any_of(*groups, [&](int64_t g) { return g < 0 || g >= count; }))
    return op.error() << "needs K group indices, each below " << count;
  auto pick = [&](Value tensor, ArrayRef<int64_t> columns) {
    return *emitGather(op.builder, op.loc, tensor,
                       emitSizes(op, op.builder.getI64Type(), columns), -1);
  };
  Shape order = getAxisRange(0, depth);
  llvm::sort(order, [&](int64_t lhs, int64_t rhs) {
    return std::pair((*groups)[lhs], lhs) < std::pair((*groups)[rhs], rhs);
  });
  if (llvm::any_of(llvm::seq(depth), [&](int64_t k) {
        return (*groups)[order[k]] != k / blocks.blockSize;
      })) {
    blocks.blockSize = 1;
    blocks.scales = pick(blocks.scales, *groups);
    if (blocks.zeroPoints)
      blocks.zeroPoints = pick(blocks.zeroPoints, *groups);
  } else if (!llvm::is_sorted(order)) {
    input = pick(input, order);
    blocks.weights = packRows(op.loc.getContext(), blocks.weights.getShape()[0],
                              depth, blocks.bits, [&](int64_t row, int64_t k) {
                                return readPacked(blocks.weights, blocks.bits,
                                                  row, order[k]);
                              });
  }
  return success();
}

static FailureOr<Value> importMatMulNBits(ONNXOp &op) {
  Value input = op.input(0);
  int64_t depth = op.getInt("K", 0), rows = op.getInt("N", 0);
  int64_t blockSize = op.getInt("block_size", 0);
  FailureOr<int64_t> bits = getBits(op);
  if (failed(bits) || failed(checkShape(op.loc, {rows, depth})))
    return failure();
  if (std::min({depth, rows, blockSize}) < 1)
    return op.error() << "K, N and block_size must be positive";
  if (rankOf(input) == 0 || shapeOf(input).back() != depth)
    return op.error() << "the input's last size must be K, which is " << depth;
  if (op.getFlag("weight_prepacked"))
    return op.error() << "weights that are packed for a GPU are not supported";

  FailureOr<TensorData> weights = getPackedRows(op, 1, rows, depth, *bits);
  if (failed(weights))
    return failure();
  Blocks blocks{*weights, {}, {}, *bits, std::min(blockSize, depth)};
  if (failed(readParameters(
          op, {rows, llvm::divideCeilSigned(depth, blocks.blockSize)},
          blocks)) ||
      (op.input(4) && failed(sortByGroup(op, input, blocks))))
    return failure();
  // ONNX Runtime has no 8-bit kernel for groups or float zero points either.
  bool roundsInput =
      op.getInt("accuracy_level", 0) == kInt8Level &&
      !op.getState().ignoreAccuracyLevel && !op.input(4) &&
      !(blocks.zeroPoints && elementOf(blocks.zeroPoints).isF32());

  Shape shape(shapeOf(input));
  shape.back() = rows;
  auto type = op.getResultType(shape, elementOf(input));
  if (failed(type))
    return failure();
  Value product = op.create<BlockDenseOp>(
      *type, input, op.constant(blocks.weights), blocks.scales,
      blocks.zeroPoints, blocks.bits, blocks.blockSize, roundsInput);
  return emitMatrixBias(op, product, op.input(5));
}

/// Gathers along `axis` of `real`, with zeros for an index that is out of
/// range.
static FailureOr<Value> gatherOrZero(ONNXOp &op, Value real, Value indices,
                                     int64_t axis) {
  int64_t extent = shapeOf(real)[axis];
  Type element = elementOf(indices);
  Value inside = emitFormula(op, element, indices, [&](Scalars x) {
    return clamp(x[0], -extent, extent - 1);
  });
  FailureOr<Value> picked = emitGather(op.builder, op.loc, real, inside, axis);
  if (failed(picked))
    return failure();
  Sizes column = op.sizesOf(indices);
  column.append(rankOf(real) - axis - 1, 1);
  Value exists = emitCompare(op, Compare::Equal, indices, inside);
  return emitSelect(op, op.reshape(exists, column), *picked, emitScalar(op, 0));
}

static FailureOr<Value> importGatherBlockQuantized(ONNXOp &op) {
  Value data = op.input(0), indices = op.input(1);
  int64_t rank = rankOf(data), blockSize = op.getInt("block_size", 128);
  FailureOr<int64_t> bits = getBits(op);
  auto gathered = checkAxis(op.loc, op.getInt("gather_axis", 0), rank);
  auto quantized = checkAxis(op.loc, op.getInt("quantize_axis", 1), rank);
  if (failed(bits) || failed(gathered) || failed(quantized) ||
      failed(op.checkFixed(0)) || failed(op.checkFixed(2)))
    return failure();
  bool isPacked = elementOf(data).isUnsignedInteger(8);
  if (isPacked ? *quantized != rank - 1
               : !elementOf(data).isInteger(4) || *bits != 4)
    return op.error() << "the data must be int4 or uint4, or uint8 that is "
                         "quantized along its last axis";
  if (sizeOf(data) == 0 || blockSize < 1)
    return op.error() << "the data is empty, or block_size is not positive";

  Shape shape(shapeOf(data));
  shape.back() *= isPacked ? 8 / *bits : 1;
  Shape grid = shape;
  blockSize = std::min(blockSize, shape[*quantized]);
  grid[*quantized] = llvm::divideCeilSigned(shape[*quantized], blockSize);
  if (shapeOf(op.input(2)) != ArrayRef(grid))
    return op.error() << "blocks of " << blockSize << " need scales of shape "
                      << formatShape(grid);
  auto countRows = [](ArrayRef<int64_t> sizes) {
    return llvm::product_of(sizes.drop_back());
  };
  auto weights = getPackedRows(op, 0, countRows(shape), shape.back(), *bits);
  if (failed(weights))
    return failure();
  Blocks blocks{*weights, {}, {}, *bits, blockSize};
  if (failed(readParameters(op, {countRows(grid), grid.back()}, blocks)))
    return failure();
  // Only for uint4 is the default not the middle of the range.
  Type byte = weights->getElementType();
  if (!blocks.zeroPoints && elementOf(data).isUnsignedInteger(4))
    blocks.zeroPoints = emitFilled(op, byte, shapeOf(blocks.scales), 0);

  if (rank == 2 && *gathered == 0 && *quantized == 1) {
    Shape result(shapeOf(indices));
    result.push_back(shape.back());
    return op
        .create<BlockGatherOp>(
            RankedTensorType::get(result, op.builder.getF32Type()), indices,
            op.constant(*weights), blocks.scales, blocks.zeroPoints, *bits,
            blockSize, shape.back())
        .getResult();
  }
  Type i32 = op.builder.getI32Type();
  Value zeroPoints = blocks.zeroPoints
                         ? emitCast(op.builder, op.loc,
                                    op.reshape(blocks.zeroPoints, grid), i32)
                         : emitFilled(op, i32, grid, 1 << (*bits - 1));
  Value real = op.create<DequantizeOp>(
      RankedTensorType::get(shape, op.builder.getF32Type()),
      op.reshape(unpackRows(op, *weights, shape.back(), *bits), shape),
      op.input(2), zeroPoints, *quantized, blockSize);
  return gatherOrZero(op, real, indices, *gathered);
}

ArrayRef<Rule> onnx::getBlockRules() {
  static constexpr Rule kRules[] = {
      {"com.microsoft.GatherBlockQuantized", "AIFt??",
       importGatherBlockQuantized},
      {"com.microsoft.MatMulNBits", "FQFaif?", importMatMulNBits},
  };
  return kRules;
}
