//===- TensorData.h - A tensor's elements in memory -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_DIALECT_QNN_IR_TENSORDATA_H
#define QNN_DIALECT_QNN_IR_TENSORDATA_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"

#include <cstring>
#include <memory>
#include <optional>

namespace mlir::qnn {

/// Bytes that one element takes in memory. Elements under 8 bits take one each.
int64_t getElementBytes(Type elementType);

/// The least and greatest value of an integer type; signless means signed, but
/// for i1.
std::pair<int64_t, int64_t> getIntegerRange(Type integerType);

/// The elements of a statically shaped tensor of integers, indices, f32 or f64,
/// dense and in row-major order. Copies share their storage.
class TensorData {
public:
  TensorData() = default;

  /// A new tensor of zeros, which may be written.
  static TensorData zeros(RankedTensorType type);
  /// A new tensor that holds a copy of `bytes`, and may be written.
  static TensorData copyOf(RankedTensorType type, ArrayRef<char> bytes);
  /// A tensor of `values`, whose C++ type must have the elements' size.
  template <typename T>
  static TensorData of(ArrayRef<int64_t> shape, Type elementType,
                       ArrayRef<T> values) {
    return copyOf(RankedTensorType::get(shape, elementType),
                  {reinterpret_cast<const char *>(values.data()),
                   values.size() * sizeof(T)});
  }
  /// A view of `bytes`, which `owner` keeps alive and unchanged. A write makes
  /// a copy.
  static TensorData viewOf(RankedTensorType type, ArrayRef<char> bytes,
                           std::shared_ptr<const void> owner);
  /// A view through which to write `bytes`, which must outlive it.
  static TensorData over(RankedTensorType type, MutableArrayRef<char> bytes);
  /// A read-only view of a dense or dense resource attribute.
  static std::optional<TensorData> fromAttribute(Attribute attribute);

  /// A dense attribute, or a resource when the tensor is large. That shares the
  /// storage, so a later write first makes a copy.
  ElementsAttr toAttribute() const;
  /// The same bytes as another type of the same size.
  TensorData viewAs(RankedTensorType newType) const;

  explicit operator bool() const { return static_cast<bool>(type); }
  RankedTensorType getType() const { return type; }
  Type getElementType() const { return type.getElementType(); }
  ArrayRef<int64_t> getShape() const { return type.getShape(); }
  int64_t size() const { return count; }

  ArrayRef<char> getBytes() const {
    return {data, static_cast<size_t>(count * elementBytes)};
  }
  MutableArrayRef<char> getMutableBytes() {
    return {getMutableData(), static_cast<size_t>(count * elementBytes)};
  }

  /// Reads an integer element, extended as its type says.
  int64_t getInt(int64_t index) const {
    uint64_t bits = elementBytes == 1   ? read<uint8_t>(index)
                    : elementBytes == 2 ? read<uint16_t>(index)
                    : elementBytes == 4 ? read<uint32_t>(index)
                                        : read<uint64_t>(index);
    return extend(bits);
  }
  /// Writes an integer element, wrapping.
  void setInt(int64_t index, int64_t value) {
    value = extend(value);
    if (elementBytes == 1)
      write<uint8_t>(index, value);
    else if (elementBytes == 2)
      write<uint16_t>(index, value);
    else if (elementBytes == 4)
      write<uint32_t>(index, value);
    else
      write<uint64_t>(index, value);
  }
  float getFloat(int64_t index) const { return read<float>(index); }
  void setFloat(int64_t index, float value) { write(index, value); }

  /// Reads a parameter that has one element, or one for each channel.
  int64_t getChannelInt(int64_t channel) const {
    return getInt(count == 1 ? 0 : channel);
  }
  float getChannelFloat(int64_t channel) const {
    return getFloat(count == 1 ? 0 : channel);
  }

  template <typename T>
  T read(int64_t index) const {
    assert(sizeof(T) == elementBytes && index >= 0 && index < count);
    T value;
    std::memcpy(&value, data + index * sizeof(T), sizeof(T));
    return value;
  }
  template <typename T>
  void write(int64_t index, T value) {
    assert(sizeof(T) == elementBytes && index >= 0 && index < count);
    std::memcpy(getMutableData() + index * sizeof(T), &value, sizeof(T));
  }

private:
  struct Storage {
    std::shared_ptr<const void> owner;
    bool isFrozen = false;
  };

  TensorData(RankedTensorType type, const char *data,
             std::shared_ptr<Storage> storage);

  char *getMutableData() {
    assert(storage && "a view of an attribute is read-only");
    if (storage->isFrozen)
      thaw();
    return const_cast<char *>(data);
  }
  void thaw();
  int64_t extend(uint64_t bits) const {
    bits <<= unusedBits;
    return isUnsigned ? static_cast<int64_t>(bits >> unusedBits)
                      : static_cast<int64_t>(bits) >> unusedBits;
  }

  RankedTensorType type;
  const char *data = nullptr;
  std::shared_ptr<Storage> storage;
  int64_t count = 0;
  unsigned elementBytes = 0;
  unsigned unusedBits = 0;
  bool isUnsigned = false;
};

/// Rows of `depth` values, packed as `qnn.block_dense` takes them. `get` gives
/// the unsigned value in a row and a column.
TensorData packRows(MLIRContext *context, int64_t rows, int64_t depth,
                    int64_t bits, function_ref<int64_t(int64_t, int64_t)> get);

/// One value of a matrix of such rows.
inline int64_t readPacked(const TensorData &packed, int64_t bits, int64_t row,
                          int64_t column) {
  int64_t bit = column * bits;
  int64_t byte = packed.read<uint8_t>(row * packed.getShape()[1] + bit / 8);
  return (byte >> (bit % 8)) & ((1 << bits) - 1);
}

/// The elements of `value`, if a constant op defines it.
std::optional<TensorData> matchConstant(Value value);

/// As `matchConstant`, but a splat gives its one element, however large it is.
std::optional<TensorData> matchStoredElements(Value value);

/// The one value that all elements of a constant have. A null `value` is an
/// absent zero point, and gives 0.
std::optional<int64_t> matchUniformInt(Value value);
std::optional<float> matchUniformFloat(Value value);

Value createConstant(OpBuilder &builder, Location loc, const TensorData &data);

/// A constant of f32 or i32: rank 0 for one value, otherwise rank 1.
Value createFloatParameter(OpBuilder &builder, Location loc,
                           ArrayRef<float> values);
Value createIntParameter(OpBuilder &builder, Location loc,
                         ArrayRef<int32_t> values);

} // namespace mlir::qnn

#endif // QNN_DIALECT_QNN_IR_TENSORDATA_H
