//===- TargetHooks.cpp - Hooks for any target -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Conversion/QNNToVector/TargetHooks.h"

#include "QNN/Dialect/QNN/IR/TensorData.h"
#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

Type Dot::getOperandType() const { return getSignless(activation); }

Type Dot::getAccumulatorType() const {
  return isFloat() ? activation : IntegerType::get(activation.getContext(), 32);
}

Dot TargetHooks::getDot(Type input) const {
  // Products are rounded before they are added: no target may fuse the two.
  if (input.isF32())
    return {"fmul", input, 2 / machine.opsPerCycle, 4, 1};
  return {"mul", IntegerType::get(input.getContext(), 16),
          4 / machine.opsPerCycle, 2, 2};
}

Value TargetHooks::dot(VectorBuilder &b, const Dot &dot, Value accumulator,
                       Value activations, Value weights) const {
  if (dot.isFloat())
    return b.emit<arith::AddFOp>(accumulator,
                                 b.emit<arith::MulFOp>(activations, weights));
  auto widen = [&](Value vector, int64_t position, bool isUnsigned) {
    Value picked =
        b.shuffle(vector, vector, getLanes(accumulator),
                  [&](int64_t i) { return i * dot.getDepth() + position; });
    return b.convert(picked, b.getI32Type(), isUnsigned);
  };
  for (int64_t i = 0; i < dot.getDepth(); ++i) {
    Value x = widen(activations, i, dot.activation.isUnsignedInteger());
    accumulator = b.add(accumulator, b.mul(x, widen(weights, i, false)));
  }
  return accumulator;
}

Value TargetHooks::widenSums(VectorBuilder &b, Value sums) const {
  Value pairs = b.bitcast(sums, b.getI32Type());
  Value lower = b.shiftRight(b.shiftLeft(pairs, 16), 16);
  return b.add(lower, b.shiftRight(pairs, 16));
}

void TargetHooks::multiplyStep(VectorBuilder &b, const Dot &dot,
                               MutableArrayRef<Value> sums,
                               function_ref<Value(size_t)> getRow, int64_t step,
                               ArrayRef<Value> columns) const {
  Type piece = dot.isFloat() ? dot.activation : b.getIntegerType(dot.stepBits);
  Value *sum = sums.begin();
  for (size_t row = 0; sum != sums.end(); ++row) {
    Value word = b.extract(b.bitcast(getRow(row), piece), step);
    word = b.bitcast(b.splat(word, machine.lanes), dot.getOperandType());
    for (Value column : columns) {
      *sum = this->dot(b, dot, *sum, word, column);
      ++sum;
    }
  }
}

Value TargetHooks::scalarDot(VectorBuilder &b, const ScalarDot &dot, Value sum,
                             Value activations, Value weights) const {
  for (int64_t i = 0; i < getLanes(activations); ++i) {
    Value x = b.convert(b.extract(activations, i), b.getI32Type(),
                        dot.activation.isUnsignedInteger());
    sum = b.add(sum, b.mul(x, b.convert(b.extract(weights, i), x.getType())));
  }
  return sum;
}

Value TargetHooks::interleave(VectorBuilder &b, ArrayRef<Value> rows) const {
  if (rows.size() == 1)
    return rows.front();
  size_t half = rows.size() / 2;
  Type element = getElementTypeOrSelf(rows.front());
  Type group = b.getIntegerType(half * element.getIntOrFloatBitWidth());
  Value lhs = b.bitcast(interleave(b, rows.take_front(half)), group);
  Value rhs = b.bitcast(interleave(b, rows.drop_front(half)), group);
  int64_t lanes = getLanes(lhs);
  return b.bitcast(b.shuffle(lhs, rhs, 2 * lanes,
                             [&](int64_t i) { return i / 2 + i % 2 * lanes; }),
                   element);
}

bool TargetHooks::prefersProvenRescale(Rounding) const { return true; }

Value TargetHooks::multiplyHigh(VectorBuilder &b, Value lhs, Value rhs) const {
  Value wide = b.convert(lhs, b.getI64Type(), true);
  wide = b.mul(wide, b.convert(rhs, b.getI64Type(), true));
  return b.convert(b.emit<arith::ShRUIOp>(wide, b.like(wide, 32)),
                   b.getI32Type());
}

Value TargetHooks::multiplyHighRounded(VectorBuilder &b, Value lhs,
                                       Value rhs) const {
  Value wide = b.convert(lhs, b.getI64Type());
  wide = b.mul(wide, b.convert(rhs, b.getI64Type()));
  return b.convert(b.shiftRight(b.add(wide, b.like(wide, 1 << 30)), 31),
                   b.getI32Type());
}

Value TargetHooks::rescaleTwice(VectorBuilder &b, Value input,
                                const TwiceConstants &constants) const {
  if (constants.leftShift)
    input = b.emit<arith::ShLIOp>(input, constants.leftShift);
  Value high = multiplyHighRounded(b, input, constants.multiplier);
  if (!constants.rightShift)
    return high;
  // Adding half before the shift could overflow, so compare the remainder.
  Value remainder = b.emit<arith::AndIOp>(high, constants.remainderMask);
  Value half = b.shiftRight(constants.remainderMask, 1);
  Value roundsUp = b.isLess(half, b.add(remainder, b.shiftRight(high, 31)));
  Value floor = b.emit<arith::ShRSIOp>(high, constants.rightShift);
  return b.sub(floor, b.convert(roundsUp, b.getI32Type()));
}

Value TargetHooks::rescaleByRoundingShift(
    VectorBuilder &b, Value input, const TwiceConstants &constants,
    function_ref<Value(Value, Value)> shift) const {
  if (constants.leftShift)
    input = b.emit<arith::ShLIOp>(input, constants.leftShift);
  Value high = multiplyHighRounded(b, input, constants.multiplier);
  if (!constants.rightShift)
    return high;
  return b.mapParts(
      {high, constants.rightShift}, machine.lanes, [&](ArrayRef<Value> parts) {
        Value value = parts[0], count = b.sub(b.like(parts[1], 0), parts[1]);
        // A negative value first loses 1, unless it is not shifted. It is above
        // INT32_MIN, as the multiplier is < 1.
        if (constants.keepsNegatives)
          value = b.add(value,
                        b.shiftRight(b.emit<arith::AndIOp>(value, count), 31));
        return shift(value, count);
      });
}

Value TargetHooks::rescaleOnce(VectorBuilder &b, Rounding rounding, Value input,
                               Value multiplier, Value shift) const {
  Type i64 = b.getI64Type();
  Value product = b.convert(input, i64);
  product = b.mul(product, b.convert(multiplier, i64));
  shift = b.convert(shift, i64);
  if (rounding != Rounding::Floor) {
    Value half =
        b.shiftRight(b.emit<arith::ShLIOp>(b.like(shift, 1), shift), 1);
    if (rounding == Rounding::Away)
      half = b.add(half, b.shiftRight(product, 63));
    product = b.add(product, half);
  }
  return b.emit<arith::ShRSIOp>(product, shift);
}

Value TargetHooks::rescaleFloat(VectorBuilder &b, Value input, Value multiplier,
                                const FloatRescaleFacts &facts) const {
  input = b.emit<arith::SIToFPOp>(multiplier.getType(), input);
  return roundToInt(b, b.emit<arith::MulFOp>(input, multiplier),
                    facts.isBounded);
}

Value TargetHooks::roundToInt(VectorBuilder &b, Value input,
                              bool isBounded) const {
  if (!isBounded) {
    Value low = b.like(input, -(1 << 22)), high = b.like(input, 1 << 22);
    input =
        b.select(b.emit<arith::CmpFOp>(arith::CmpFPredicate::OGT, input, low),
                 input, low);
    input =
        b.select(b.emit<arith::CmpFOp>(arith::CmpFPredicate::OLT, input, high),
                 input, high);
  }
  // Floats near 1.5 * 2^23 are consecutive integers, so the sum rounds.
  Value magic = b.like(input, 3 << 22);
  Value sum = b.bitcast(b.emit<arith::AddFOp>(input, magic), b.getI32Type());
  return b.sub(sum, b.bitcast(magic, b.getI32Type()));
}

Value TargetHooks::narrow(VectorBuilder &b, Value input, Value zeroPoint,
                          Type type) const {
  auto [least, greatest] = getIntegerRange(type);
  Value low = b.like(input, least), high = b.like(input, greatest);
  if (!zeroPoint)
    return b.convert(b.clamp(input, low, high), getSignless(type));
  low = b.sub(low, zeroPoint);
  high = b.sub(high, zeroPoint);
  return b.convert(b.add(b.clamp(input, low, high), zeroPoint),
                   getSignless(type));
}

Value TargetHooks::lookup(VectorBuilder &b, Value indices,
                          const Array &table) const {
  SmallVector<Value> entries;
  for (int64_t i = 0; i < getLanes(indices); ++i) {
    Value index =
        b.emit<arith::IndexCastUIOp>(b.getIndexType(), b.extract(indices, i));
    entries.push_back(b.loadScalar(table, Index(index)));
  }
  return b.emit<vector::FromElementsOp>(
      VectorType::get(getLanes(indices), table.element), entries);
}

Value TargetHooks::loadPieces(VectorBuilder &b, const Array &array,
                              ArrayRef<Piece> pieces) const {
  return b.concat(llvm::map_to_vector(pieces, [&](const Piece &piece) {
    return b.load(array, piece.index, piece.lanes);
  }));
}

void TargetHooks::storeLanes(VectorBuilder &b, const Array &array,
                             const Index &index, Value vector, int64_t first,
                             int64_t count) const {
  // Pieces that are aligned within the vector are the cheap ones to extract.
  for (int64_t done = 0; done < count;) {
    auto lanes = static_cast<int64_t>(llvm::bit_floor<uint64_t>(count - done));
    while ((first + done) % lanes != 0)
      lanes /= 2;
    b.store(array, index + done, b.slice(vector, first + done, lanes));
    done += lanes;
  }
}

Value TargetHooks::moveLanes(VectorBuilder &b, Value vector,
                             ArrayRef<int64_t> sources) const {
  // A lane that is left open may be multiplied by zero, so it is no poison.
  return b.shuffle(vector, vector, getLanes(vector), [&](size_t i) {
    return i < sources.size() ? std::max<int64_t>(sources[i], 0) : -1;
  });
}
