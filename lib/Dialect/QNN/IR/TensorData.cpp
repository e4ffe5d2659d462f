//===- TensorData.cpp - A tensor's elements in memory ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Dialect/QNN/IR/TensorData.h"

#include "QNN/Dialect/QNN/IR/QNN.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::qnn;

/// Above this, a constant is a resource: not hashed, and printed out of line.
static constexpr size_t kMaxInlineBytes = 16384;

/// A splat above this is not expanded: a few bytes of IR can name any size.
static constexpr uint64_t kMaxSplatBytes = uint64_t{1} << 31;

static unsigned getBitWidth(Type type) {
  return type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
}

static bool isUnsignedType(Type type) {
  return type.isUnsignedInteger() || type.isInteger(1);
}

int64_t qnn::getElementBytes(Type elementType) {
  return llvm::divideCeil(getBitWidth(elementType), 8);
}

std::pair<int64_t, int64_t> qnn::getIntegerRange(Type integerType) {
  unsigned width = getBitWidth(integerType);
  if (isUnsignedType(integerType))
    return {0, static_cast<int64_t>(llvm::maxUIntN(std::min(width, 63U)))};
  return {llvm::minIntN(width), llvm::maxIntN(width)};
}

TensorData::TensorData(RankedTensorType type, const char *data,
                       std::shared_ptr<Storage> storage)
    : type(type), data(data), storage(std::move(storage)),
      count(type.getNumElements()),
      elementBytes(getElementBytes(type.getElementType())),
      unusedBits(64 - getBitWidth(type.getElementType())),
      isUnsigned(isUnsignedType(type.getElementType())) {}

TensorData TensorData::zeros(RankedTensorType type) {
  // Pages that are never written, as a `tensor.empty`'s, then take no memory.
  std::shared_ptr<char> bytes(
      static_cast<char *>(llvm::safe_calloc(
          type.getNumElements(), getElementBytes(type.getElementType()))),
      std::free);
  return {type, bytes.get(), std::make_shared<Storage>(Storage{bytes})};
}

TensorData TensorData::copyOf(RankedTensorType type, ArrayRef<char> bytes) {
  TensorData result = zeros(type);
  assert(bytes.size() == result.getBytes().size() && "wrong number of bytes");
  llvm::copy(bytes, result.getMutableData());
  return result;
}

TensorData TensorData::viewOf(RankedTensorType type, ArrayRef<char> bytes,
                              std::shared_ptr<const void> owner) {
  TensorData result(
      type, bytes.data(),
      std::make_shared<Storage>(Storage{std::move(owner), /*isFrozen=*/true}));
  assert(bytes.size() == result.getBytes().size() && "wrong number of bytes");
  return result;
}

TensorData TensorData::over(RankedTensorType type,
                            MutableArrayRef<char> bytes) {
  TensorData result = viewOf(type, bytes, nullptr);
  result.storage->isFrozen = false;
  return result;
}

void TensorData::thaw() { *this = copyOf(type, getBytes()); }

TensorData TensorData::viewAs(RankedTensorType newType) const {
  TensorData result(newType, data, storage);
  assert(result.getBytes().size() == getBytes().size() && "sizes differ");
  return result;
}

static bool isSupported(RankedTensorType type) {
  if (!type || !type.hasStaticShape())
    return false;
  Type element = type.getElementType();
  if (auto integer = dyn_cast<IntegerType>(element))
    return llvm::isPowerOf2_32(integer.getWidth()) && integer.getWidth() <= 64;
  return element.isIndex() || element.isF32() || element.isF64();
}

std::optional<TensorData> TensorData::fromAttribute(Attribute attribute) {
  auto elements = dyn_cast_if_present<ElementsAttr>(attribute);
  auto type = elements ? dyn_cast<RankedTensorType>(elements.getType())
                       : RankedTensorType();
  if (!isSupported(type))
    return std::nullopt;
  size_t elementBytes = getElementBytes(type.getElementType());

  if (auto resource = dyn_cast<DenseResourceElementsAttr>(attribute)) {
    AsmResourceBlob *blob = resource.getRawHandle().getBlob();
    if (!blob || blob->getData().size() != type.getNumElements() * elementBytes)
      return std::nullopt;
    return TensorData(type, blob->getData().data(), nullptr);
  }
  auto dense = dyn_cast<DenseIntOrFPElementsAttr>(attribute);
  uint64_t bytes = elementBytes;
  for (uint64_t size : type.getShape())
    bytes = llvm::SaturatingMultiply(bytes, size);
  if (!dense || (dense.isSplat() && bytes > kMaxSplatBytes))
    return std::nullopt;
  if (type.getElementType().isInteger(1)) {
    TensorData result = zeros(type);
    for (auto [index, bit] : llvm::enumerate(dense.getValues<bool>()))
      result.setInt(static_cast<int64_t>(index), bit);
    return result;
  }
  if (!dense.isSplat() || type.getNumElements() == 1)
    return TensorData(type, dense.getRawData().data(), nullptr);
  TensorData result = zeros(type);
  for (int64_t i = 0; i < result.size(); ++i)
    llvm::copy(dense.getRawData(), result.getMutableData() + i * elementBytes);
  return result;
}

ElementsAttr TensorData::toAttribute() const {
  if (getElementType().isInteger(1)) {
    SmallVector<bool> bits(getBytes().begin(), getBytes().end());
    return DenseElementsAttr::get(type, ArrayRef<bool>(bits));
  }
  if (getBytes().size() <= kMaxInlineBytes &&
      getBitWidth(getElementType()) < 8) {
    // An attribute's spare bits are zero, even for a negative element.
    SmallVector<char> bytes(getBytes());
    for (char &byte : bytes)
      byte = static_cast<char>(byte & llvm::maxUIntN(64 - unusedBits));
    return DenseElementsAttr::getFromRawBuffer(type, bytes);
  }
  if (getBytes().size() <= kMaxInlineBytes)
    return DenseElementsAttr::getFromRawBuffer(type, getBytes());
  constexpr size_t kAlignment = 8;
  if (!storage || !storage->owner ||
      !llvm::isAddrAligned(llvm::Align(kAlignment), data))
    return DenseResourceElementsAttr::get(
        type, "weights",
        HeapAsmResourceBlob::allocateAndCopyWithAlign(getBytes(), kAlignment));
  storage->isFrozen = true;
  return DenseResourceElementsAttr::get(
      type, "weights",
      UnmanagedAsmResourceBlob::allocateWithAlign(
          getBytes(), kAlignment, [kept = storage](void *, size_t, size_t) {}));
}

std::optional<TensorData> qnn::matchConstant(Value value) {
  Attribute attribute;
  if (!value || !matchPattern(value, m_Constant(&attribute)))
    return std::nullopt;
  return TensorData::fromAttribute(attribute);
}

std::optional<TensorData> qnn::matchStoredElements(Value value) {
  SplatElementsAttr splat;
  if (value && matchPattern(value, m_Constant(&splat)))
    return TensorData::fromAttribute(
        splat.resizeSplat(splat.getType().clone(ArrayRef<int64_t>())));
  return matchConstant(value);
}

static std::optional<TensorData> matchUniform(Value value) {
  std::optional<TensorData> data = matchStoredElements(value);
  if (!data || data->size() == 0)
    return std::nullopt;
  // All elements are equal exactly when the bytes equal their own shift.
  size_t step = getElementBytes(data->getElementType());
  if (data->getBytes().drop_front(step) != data->getBytes().drop_back(step))
    return std::nullopt;
  return data;
}

std::optional<int64_t> qnn::matchUniformInt(Value value) {
  if (!value)
    return 0;
  std::optional<TensorData> data = matchUniform(value);
  if (!data || !data->getElementType().isIntOrIndex())
    return std::nullopt;
  return data->getInt(0);
}

std::optional<float> qnn::matchUniformFloat(Value value) {
  std::optional<TensorData> data = matchUniform(value);
  if (!data || !data->getElementType().isF32())
    return std::nullopt;
  return data->getFloat(0);
}

Value qnn::createConstant(OpBuilder &builder, Location loc,
                          const TensorData &data) {
  return ConstantOp::create(builder, loc, data.getType(), data.toAttribute());
}

template <typename T>
static Value createParameter(OpBuilder &builder, Location loc, Type type,
                             ArrayRef<T> values) {
  SmallVector<int64_t, 1> shape;
  if (values.size() != 1)
    shape.push_back(values.size());
  return createConstant(builder, loc, TensorData::of(shape, type, values));
}

Value qnn::createFloatParameter(OpBuilder &builder, Location loc,
                                ArrayRef<float> values) {
  return createParameter(builder, loc, builder.getF32Type(), values);
}

Value qnn::createIntParameter(OpBuilder &builder, Location loc,
                              ArrayRef<int32_t> values) {
  return createParameter(builder, loc, builder.getI32Type(), values);
}

TensorData qnn::packRows(MLIRContext *context, int64_t rows, int64_t depth,
                         int64_t bits,
                         function_ref<int64_t(int64_t, int64_t)> get) {
  int64_t rowBytes = llvm::divideCeilSigned(depth * bits, 8);
  TensorData packed = TensorData::zeros(RankedTensorType::get(
      {rows, rowBytes}, IntegerType::get(context, 8, IntegerType::Unsigned)));
  auto *bytes = reinterpret_cast<uint8_t *>(packed.getMutableBytes().data());
  for (int64_t row = 0; row < rows; ++row)
    for (int64_t column = 0; column < depth; ++column)
      bytes[row * rowBytes + column * bits / 8] |= get(row, column)
                                                   << (column * bits % 8);
  return packed;
}
