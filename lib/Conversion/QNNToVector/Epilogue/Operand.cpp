//===- Operand.cpp - Broadcast inputs of an epilogue ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Operand.h"

#include "QNN/Dialect/QNN/IR/TensorUtils.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

int64_t tuned::countLanes(Chunk chunk) {
  int64_t lanes = 0;
  for (const Segment &segment : chunk)
    lanes += segment.lanes;
  return lanes;
}

TensorData tuned::repeatChannels(const TensorData &data,
                                 const Machine &machine) {
  TensorData repeated = TensorData::zeros(RankedTensorType::get(
      data.size() + machine.getVectorBytes(), data.getElementType()));
  for (auto [i, byte] : llvm::enumerate(repeated.getMutableBytes()))
    byte = data.getBytes()[i % data.getBytes().size()];
  return repeated;
}

Operand::Operand(Value source, const Sizes &sizes, Sizes strides)
    : value(source), data(matchConstant(source).value_or(TensorData())),
      strides(std::move(strides)) {
  classify(sizes);
}

Operand::Operand(TensorData source, const Sizes &sizes, Sizes strides)
    : data(std::move(source)), strides(std::move(strides)) {
  classify(sizes);
}

void Operand::classify(const Sizes &sizes) {
  isUniform = isFull = true;
  for (auto [size, stride, dense] :
       llvm::zip_equal(sizes, strides, sizes.getStrides())) {
    if (size == 1)
      stride = 0;
    isUniform &= stride == 0;
    isFull &= size == 1 || stride == dense;
  }
  if (data) {
    size_t step = getElementBytes(data.getElementType());
    isUniform |=
        data.getBytes().drop_front(step) == data.getBytes().drop_back(step);
  }
}

bool Operand::isRegularAlong(const Sizes &sizes, size_t count) const {
  bool isBroadcast = true, isDense = true;
  Size dense = 1;
  for (size_t i = sizes.size(); i-- > sizes.size() - count; dense *= sizes[i]) {
    isBroadcast &= strides[i] == 0;
    isDense &= sizes[i] == 1 || strides[i] == dense;
  }
  return isUniform || isBroadcast || isDense;
}

bool Operand::isConstantPerChannel(const ResultShape &shape) const {
  return data && shape.getChannels() == data.size() &&
         llvm::all_of(strides.dropBack(shape.channelDimensions),
                      [](const Size &stride) { return stride == 0; });
}

bool Operand::canSpanRows(const ResultShape &shape) const {
  return isUniform || isFull || isConstantPerChannel(shape);
}

/// Words in as few bytes as hold them all.
static TensorData narrowWords(const TensorData &data) {
  if (!data.getElementType().isSignlessInteger(32))
    return data;
  for (unsigned bits : {8, 16}) {
    if (llvm::any_of(llvm::seq(data.size()), [&](int64_t i) {
          return !llvm::isIntN(bits, data.getInt(i));
        }))
      continue;
    TensorData narrow = TensorData::zeros(data.getType().clone(
        IntegerType::get(data.getType().getContext(), bits)));
    for (int64_t i = 0; i < data.size(); ++i)
      narrow.setInt(i, data.getInt(i));
    return narrow;
  }
  return data;
}

void Operand::place(Kernel &kernel, const ResultShape &shape) {
  if (array)
    return;
  if (!data) {
    array = kernel.addInput(value);
    return;
  }
  const Machine &machine = kernel.getMachine();
  TensorData stored =
      machine.savesMemory && !kernel.sharesCode ? narrowWords(data) : data;
  if (!isFull && !kernel.staysInRows && isConstantPerChannel(shape))
    stored = repeatChannels(stored, machine);
  array = kernel.addConstant(stored);
}

static Value createFirstElement(VectorBuilder &b, const TensorData &data,
                                int64_t lanes) {
  Type element = data.getElementType();
  unsigned bits = element.getIntOrFloatBitWidth();
  TensorData integers =
      data.viewAs(data.getType().clone(b.getIntegerType(bits)));
  Value vector = b.constant(VectorType::get(lanes, b.getIntegerType(bits)),
                            integers.getInt(0));
  return isa<FloatType>(element) ? b.bitcast(vector, element) : vector;
}

Value Operand::load(Kernel &kernel, const ResultShape &shape, Chunk chunk) {
  VectorBuilder &b = kernel.getBuilder();
  if (isUniform && data &&
      (!kernel.sharesCode || data.size() > shape.getChannels().getLeast()))
    return createFirstElement(b, data, countLanes(chunk));
  place(kernel, shape);
  Value stored = loadStored(kernel, shape, chunk);
  return data ? b.convert(stored, getSignless(data.getElementType())) : stored;
}

Value Operand::loadStored(Kernel &kernel, const ResultShape &shape,
                          Chunk chunk) const {
  VectorBuilder &b = kernel.getBuilder();
  if (isUniform)
    return b.splat(b.loadScalar(array, 0), countLanes(chunk));

  bool followsChannels =
      llvm::any_of(strides.takeBack(shape.channelDimensions),
                   [](const Size &step) { return step != 0; });
  auto getRow = [&](const Segment &segment) {
    return b.restride(segment.row, shape.getRowSizes(),
                      strides.dropBack(shape.channelDimensions));
  };
  if (isFull || followsChannels) {
    SmallVector<Piece> pieces;
    for (const Segment &segment : chunk)
      pieces.push_back(
          {isFull ? segment.offset : getRow(segment) + segment.channel,
           segment.lanes});
    return kernel.getHooks().loadPieces(b, array, pieces);
  }
  SmallVector<Value> parts;
  for (const Segment &segment : chunk)
    parts.push_back(
        b.splat(b.loadScalar(array, getRow(segment)), segment.lanes));
  return b.concat(parts);
}
