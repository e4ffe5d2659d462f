//===- VectorBuilder.cpp - Shorthand for kernels --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Conversion/QNNToVector/VectorBuilder.h"

#include "QNN/Dialect/QNN/IR/TensorData.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

//===----------------------------------------------------------------------===//
// Indices
//===----------------------------------------------------------------------===//

Value VectorBuilder::materialize(const Index &index) {
  auto read = [&](const Size &size) {
    return size.isOpen() && readSize ? readSize(size)
                                     : size.materialize(*this, getLoc());
  };
  const Index::Terms &terms = index.getTerms();
  if (terms.empty())
    return read(index.getConstantPart());

  int64_t number = index.getConstantPart().getConstantPart();
  Size open = index.getConstantPart() - number;
  auto *known = llvm::find_if(knownSums, [&](const auto &entry) {
    return std::get<0>(entry) == terms && std::get<1>(entry) == open;
  });
  Value sum = known == knownSums.end() ? Value() : std::get<2>(*known);
  if (!sum) {
    if (open.isOpen()) {
      sum = materialize(index - index.getConstantPart());
      sum = add(sum, read(open));
    } else {
      for (const auto &[value, factor] : terms) {
        Value term = factor == 1 ? value : mul(value, read(factor));
        sum = sum ? add(sum, term) : term;
      }
    }
    knownSums.emplace_back(terms, open, sum);
  }
  return number == 0 ? sum : add(sum, read(number));
}

Index VectorBuilder::times(const Index &lhs, const Index &rhs) {
  if (rhs.getTerms().empty())
    return lhs * rhs.getConstantPart();
  Value left = materialize(lhs);
  return Index(mul(left, materialize(rhs)));
}

Index VectorBuilder::min(const Index &lhs, const Index &rhs) {
  Interval excess = (lhs - rhs).getRange();
  if (excess.max <= 0 || excess.min >= 0)
    return excess.max <= 0 ? lhs : rhs;
  Value left = materialize(lhs);
  return Index(emit<arith::MinSIOp>(left, materialize(rhs)));
}

Index VectorBuilder::max(const Index &lhs, const Index &rhs) {
  Interval excess = (lhs - rhs).getRange();
  if (excess.max <= 0 || excess.min >= 0)
    return excess.min >= 0 ? lhs : rhs;
  Value left = materialize(lhs);
  return Index(emit<arith::MaxSIOp>(left, materialize(rhs)));
}

Index VectorBuilder::div(const Index &index, const Index &divisor) {
  if (divisor == 1)
    return index;
  if (index.getTerms().empty() && divisor.getTerms().empty())
    return index.getConstantPart().floorDiv(divisor.getConstantPart());
  Value dividend = materialize(index);
  return Index(emit<arith::DivUIOp>(dividend, materialize(divisor)));
}

Index VectorBuilder::rem(const Index &index, const Index &divisor) {
  const Size &size = divisor.getConstantPart();
  if (divisor.getTerms().empty() &&
      llvm::all_of(index.getTerms(),
                   [&](auto &term) { return term.second.mod(size) == 0; }))
    return index.getConstantPart().mod(size);
  if (std::optional<int64_t> modulus = divisor.asConstant())
    if (int64_t factor = index.findCommonFactor(*modulus); factor > 1)
      return rem(index.removeFactor(factor), *modulus / factor) * factor;
  Value dividend = materialize(index);
  return Index(emit<arith::RemUIOp>(dividend, materialize(divisor)));
}

SmallVector<Index> VectorBuilder::delinearize(const Index &index,
                                              const Sizes &shape) {
  SmallVector<Index> coordinates(shape.size());
  Size outer = shape.getProduct();
  Index rest = index;
  for (size_t i = shape.size(); i-- > 0 && outer != 1;) {
    outer = shape.takeFront(i).getProduct();
    coordinates[i] = outer == 1 ? rest : rem(rest, shape[i]);
    if (outer != 1)
      rest = div(rest, shape[i]);
  }
  return coordinates;
}

Index VectorBuilder::restride(const Index &index, const Sizes &shape,
                              const Sizes &strides) {
  // Dimensions that follow on from each other need no division between them.
  Sizes sizes, steps;
  for (auto [size, stride] : llvm::zip_equal(shape, strides)) {
    if (size == 1)
      continue;
    if (!sizes.empty() && steps.back() == stride * size) {
      sizes.back() *= size;
      steps.back() = stride;
    } else {
      sizes.push_back(size);
      steps.push_back(stride);
    }
  }
  Index offset;
  for (auto [coordinate, step] : llvm::zip(delinearize(index, sizes), steps))
    offset = offset + coordinate * step;
  return offset;
}

Index VectorBuilder::placePiece(const Index &piece, int64_t size,
                                const Size &extent) {
  if (extent.getGreatest() <= size)
    return 0;
  if (extent.mod(size) == 0)
    return piece * size;
  // The factor stays in sight, and with it the alignment of what is addressed.
  int64_t factor = Index(extent).findCommonFactor(size);
  return min(piece * (size / factor), (extent - size).floorDiv(factor).max(0)) *
         factor;
}

Index VectorBuilder::placePiece(const Index &piece, int64_t size,
                                const Index &extent) {
  if (extent.getTerms().empty())
    return placePiece(piece, size, extent.getConstantPart());
  int64_t factor = extent.findCommonFactor(size);
  if (factor == size)
    return piece * size;
  return min(piece * (size / factor), (extent - size).removeFactor(factor)) *
         factor;
}

Value VectorBuilder::isEqual(const Index &lhs, const Index &rhs) {
  Value left = materialize(lhs);
  return createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq, left,
                                     materialize(rhs));
}

Value VectorBuilder::isInside(const Index &index, const Index &size) {
  Value value = materialize(index);
  return createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ult, value,
                                     materialize(size));
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

void VectorBuilder::buildIn(Block *block, function_ref<void()> body) {
  InsertionGuard guard(*this);
  size_t outerSums = knownSums.size();
  setInsertionPointToStart(block);
  body();
  knownSums.truncate(outerSums);
}

void VectorBuilder::loop(const Index &begin, const Index &end, int64_t step,
                         function_ref<void(Index)> body) {
  loop(begin, end, step, {}, [&](Index index, Values none) {
    body(std::move(index));
    return none;
  });
}

VectorBuilder::Values
VectorBuilder::loop(const Index &begin, const Index &end, int64_t step,
                    ValueRange initial,
                    function_ref<Values(Index, Values)> body) {
  Interval length = (end - begin).getRange();
  if (length.max <= 0)
    return initial;
  if (length.min > 0 && length.max <= step)
    return body(begin, initial);

  Values bounds{materialize(begin), materialize(end), materialize(step)};
  auto loop = scf::ForOp::create(
      *this, getLoc(), bounds[0], bounds[1], bounds[2], initial,
      [](OpBuilder &, Location, Value, ValueRange) {});
  buildIn(loop.getBody(), [&] {
    scf::YieldOp::create(
        *this, getLoc(),
        body(Index(loop.getInductionVar()),
             llvm::to_vector_of<Value>(loop.getRegionIterArgs())));
  });
  return loop.getResults();
}

VectorBuilder::Values VectorBuilder::loopOverPieces(
    int64_t total, int64_t size, ValueRange initial,
    function_ref<Values(Index, int64_t, Values)> body) {
  Values state =
      loop(0, total / size, 1, initial, [&](Index piece, Values own) {
        return body(std::move(piece), size, std::move(own));
      });
  return total % size == 0 ? state : body(total / size, total % size, state);
}

void VectorBuilder::when(Value condition, function_ref<void()> thenBody,
                         function_ref<void()> elseBody) {
  auto branch = scf::IfOp::create(*this, getLoc(), condition,
                                  static_cast<bool>(elseBody));
  buildIn(branch.thenBlock(), thenBody);
  if (elseBody)
    buildIn(branch.elseBlock(), elseBody);
}

Value VectorBuilder::choose(Value condition, function_ref<Value()> ifTrue,
                            function_ref<Value()> ifFalse) {
  // The result's type is known only once a branch is built.
  auto branch = scf::IfOp::create(*this, getLoc(), getNoneType(), condition,
                                  /*withElseRegion=*/true);
  auto yield = [&](Value result) {
    branch.getResult(0).setType(result.getType());
    scf::YieldOp::create(*this, getLoc(), result);
  };
  buildIn(branch.thenBlock(), [&] { yield(ifTrue()); });
  buildIn(branch.elseBlock(), [&] { yield(ifFalse()); });
  return branch.getResult(0);
}

//===----------------------------------------------------------------------===//
// Vectors
//===----------------------------------------------------------------------===//

static Value createSplatConstant(VectorBuilder &b, Type type, TypedAttr value) {
  if (auto vectorType = dyn_cast<VectorType>(type))
    value = DenseElementsAttr::get(vectorType, value);
  return b.emit<arith::ConstantOp>(value);
}

Value VectorBuilder::constant(Type type, int64_t value) {
  Type element = getElementTypeOrSelf(type);
  if (isa<FloatType>(element))
    return floatConstant(type, static_cast<double>(value));
  unsigned width = element.isIndex() ? 64 : element.getIntOrFloatBitWidth();
  return createSplatConstant(
      *this, type, getIntegerAttr(element, APInt(64, value).trunc(width)));
}

Value VectorBuilder::floatConstant(Type type, double value) {
  return createSplatConstant(*this, type,
                             getFloatAttr(getElementTypeOrSelf(type), value));
}

Value VectorBuilder::splat(Value scalar, int64_t lanes) {
  return createOrFold<vector::BroadcastOp>(
      VectorType::get(lanes, scalar.getType()), scalar);
}

Value VectorBuilder::extract(Value vector, int64_t lane) {
  return emit<vector::ExtractOp>(vector, lane);
}

Value VectorBuilder::shuffle(Value lhs, Value rhs, int64_t lanes,
                             function_ref<int64_t(int64_t)> source) {
  assert(lhs.getType() == rhs.getType() && "else it is lowered lane by lane");
  return emit<vector::ShuffleOp>(
      lhs, rhs, llvm::map_to_vector(llvm::seq<int64_t>(lanes), source));
}

Value VectorBuilder::slice(Value vector, int64_t first, int64_t lanes) {
  int64_t available = getLanes(vector);
  if (first == 0 && lanes == available)
    return vector;
  // Looks through `concat`, so that most wide vectors never reach LLVM.
  if (auto joined = vector.getDefiningOp<vector::ShuffleOp>()) {
    int64_t half = getLanes(joined.getV1());
    bool isConcat =
        llvm::equal(joined.getMask(), llvm::seq<int64_t>(available));
    if (isConcat && first + lanes <= std::min(half, available))
      return slice(joined.getV1(), first, lanes);
    if (isConcat && first >= half && first + lanes <= available)
      return slice(joined.getV2(), first - half, lanes);
  }
  return shuffle(vector, vector, lanes, [&](int64_t i) {
    return first + i < available ? first + i : -1;
  });
}

VectorBuilder::Values VectorBuilder::split(Value vector, int64_t lanes) {
  Values parts;
  for (int64_t first = 0; first < getLanes(vector); first += lanes)
    parts.push_back(slice(vector, first, lanes));
  return parts;
}

Value VectorBuilder::concat(ArrayRef<Value> parts) {
  if (parts.size() == 1)
    return parts.front();
  size_t half = llvm::PowerOf2Ceil(parts.size()) / 2;
  Value lhs = concat(parts.take_front(half));
  Value rhs = concat(parts.drop_front(half));
  int64_t left = getLanes(lhs), right = getLanes(rhs);
  int64_t common = std::max(left, right);
  lhs = slice(lhs, 0, common);
  return shuffle(lhs, slice(rhs, 0, common), left + right,
                 [&](int64_t i) { return i < left ? i : i - left + common; });
}

Value VectorBuilder::mapParts(ArrayRef<Value> operands, int64_t lanes,
                              function_ref<Value(ArrayRef<Value>)> body) {
  int64_t total = getLanes(operands.front());
  Values results;
  for (int64_t first = 0; first < total; first += lanes) {
    // Padding repeats lanes, since an intrinsic may spread poison.
    results.push_back(body(llvm::map_to_vector(operands, [&](Value operand) {
      if (first + lanes <= total)
        return slice(operand, first, lanes);
      return shuffle(operand, operand, lanes,
                     [&](int64_t i) { return first + i % (total - first); });
    })));
  }
  return slice(concat(results), 0, total);
}

VectorBuilder::Values VectorBuilder::transposeSquares(Values rows) {
  auto size = static_cast<int64_t>(rows.size());
  int64_t lanes = getLanes(rows.front());
  for (int64_t round = 1; round < size; round *= 2) {
    Values zipped;
    for (int64_t row = 0; row < size; ++row)
      zipped.push_back(shuffle(
          rows[row / 2], rows[row / 2 + size / 2], lanes, [&](int64_t i) {
            return i / size * size + (row % 2 * size + i % size) / 2 +
                   i % 2 * lanes;
          }));
    rows = std::move(zipped);
  }
  return rows;
}

Value VectorBuilder::enumerate(int64_t lanes,
                               function_ref<int64_t(int64_t)> value) {
  return emit<arith::ConstantOp>(
      getI32VectorAttr(llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
        return static_cast<int32_t>(value(lane));
      })));
}

Value VectorBuilder::bitcast(Value vector, Type element) {
  int64_t bytes =
      getLanes(vector) * getElementBytes(getElementTypeOrSelf(vector));
  return createOrFold<vector::BitCastOp>(
      VectorType::get(bytes / getElementBytes(element), element), vector);
}

Value VectorBuilder::convert(Value value, Type element, bool isUnsigned) {
  unsigned from = getElementTypeOrSelf(value).getIntOrFloatBitWidth();
  unsigned to = element.getIntOrFloatBitWidth();
  if (from == to)
    return value;
  auto vectorType = dyn_cast<VectorType>(value.getType());
  Type type = vectorType ? vectorType.clone(element) : element;
  if (from > to)
    return emit<arith::TruncIOp>(type, value);
  return isUnsigned ? emit<arith::ExtUIOp>(type, value)
                    : emit<arith::ExtSIOp>(type, value);
}

Value VectorBuilder::clamp(Value value, Value low, Value high) {
  return emit<arith::MinSIOp>(emit<arith::MaxSIOp>(value, low), high);
}

Value VectorBuilder::intrinsic(const Twine &name, Type result,
                               ValueRange operands) {
  return LLVM::CallIntrinsicOp::create(*this, getLoc(), result,
                                       getStringAttr(name), operands)
      .getResult(0);
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

/// How many of the memref's elements one of the array's takes.
static int64_t getScale(const Array &array) {
  return getElementBytes(array.element) /
         getElementBytes(getElementTypeOrSelf(array.memref));
}

static int64_t findAlignment(const Array &array, const Index &index) {
  int64_t size = getElementBytes(array.element);
  return ((index - array.origin) * size)
      .findCommonFactor(std::max(array.alignment, size));
}

Value VectorBuilder::getAddress(const Array &array, const Index &index) {
  return materialize((index - array.origin) * getScale(array) + array.start);
}

Value VectorBuilder::load(const Array &array, const Index &index, int64_t lanes,
                          int64_t alignment) {
  auto type = VectorType::get(lanes * getScale(array),
                              getElementTypeOrSelf(array.memref));
  auto load = vector::LoadOp::create(*this, getLoc(), type, array.memref,
                                     getAddress(array, index));
  load.setAlignment(alignment ? alignment : findAlignment(array, index));
  return bitcast(load, array.element);
}

Value VectorBuilder::loadMasked(const Array &array, const Index &index,
                                int64_t lanes, int64_t count) {
  auto type = VectorType::get(lanes * getScale(array),
                              getElementTypeOrSelf(array.memref));
  SmallVector<bool> isRead(count * getScale(array), true);
  isRead.resize(type.getNumElements());
  Value mask = emit<arith::ConstantOp>(getBoolVectorAttr(isRead));
  Value zeros = constant(type, 0);
  return bitcast(emit<vector::MaskedLoadOp>(
                     type, array.memref, getAddress(array, index), mask, zeros),
                 array.element);
}

Value VectorBuilder::loadScalar(const Array &array, const Index &index) {
  return extract(load(array, index, 1), 0);
}

VectorBuilder::Values VectorBuilder::loadColumns(const Array &array,
                                                 ArrayRef<Index> rows,
                                                 const Index &first) {
  int64_t perWord = std::max<int64_t>(4 / getElementBytes(array.element), 1);
  Values pieces;
  for (size_t i = 0; i < kColumns; ++i) {
    Values parts;
    for (size_t row = i; row < rows.size(); row += kColumns)
      parts.push_back(
          bitcast(load(array, rows[row] + first, kColumns * perWord),
                  perWord == 1 ? array.element : getI32Type()));
    pieces.push_back(concat(parts));
  }
  if (perWord == 1)
    return transposeSquares(pieces);
  Values columns;
  for (Value words : transposeSquares(pieces))
    for (int64_t i = 0; i < perWord; ++i)
      columns.push_back(
          convert(shiftRight(words, 32 / perWord * i), array.element));
  return columns;
}

void VectorBuilder::store(const Array &array, const Index &index, Value vector,
                          int64_t alignment) {
  vector = bitcast(vector, getElementTypeOrSelf(array.memref));
  auto store = vector::StoreOp::create(*this, getLoc(), vector, array.memref,
                                       getAddress(array, index));
  store.setAlignment(alignment ? alignment : findAlignment(array, index));
}

void VectorBuilder::prefetch(const Array &array, const Index &index,
                             int64_t count) {
  constexpr int64_t kLineBytes = 64;
  for (int64_t i = 0; i < count;
       i += kLineBytes / getElementBytes(array.element))
    memref::PrefetchOp::create(*this, array.memref,
                               getAddress(array, index + i),
                               /*isWrite=*/false, /*localityHint=*/2,
                               /*isDataCache=*/true);
}
