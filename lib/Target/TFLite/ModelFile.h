//===- ModelFile.h - Checked access to a TFLite file ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_TFLITE_MODELFILE_H
#define QNN_LIB_TARGET_TFLITE_MODELFILE_H

#include "QNN/Dialect/QNN/IR/TensorData.h"
#include "Schema_generated.h"
#include "llvm/Support/MemoryBufferRef.h"

#include <map>

namespace mlir::qnn::tflite {

/// What the file says about a tensor.
struct Tensor {
  StringRef name;
  schema::TensorType fileType = schema::TensorType::FLOAT32;
  /// Null if the importer has none for `fileType`. Constants of float16 are
  /// widened to f32, and those of int4 to i8. For complex64 it is that of a
  /// part.
  Type elementType;
  SmallVector<int64_t> shape;
  SmallVector<float, 1> scales;
  SmallVector<int32_t, 1> zeroPoints;
  int64_t quantizedAxis = 0;
  /// If not null, it stands in for those three.
  const schema::BlockwiseQuantization *blocks = nullptr;
  /// Empty unless the tensor is a constant.
  ArrayRef<uint8_t> data;
  /// If not null, `data` holds only the elements that this lists.
  const schema::SparsityParameters *sparsity = nullptr;
  bool isVariable = false;

  bool isConstant() const {
    return !data.empty() || sparsity || llvm::is_contained(shape, 0);
  }
  bool isComplex() const { return fileType == schema::TensorType::COMPLEX64; }

  RankedTensorType getType() const {
    return RankedTensorType::get(shape, elementType);
  }
};

/// "int8", "float32" and so on.
std::string getTypeName(schema::TensorType type);

/// The length of a vector that may be absent.
template <typename T>
int64_t getSize(const flatbuffers::Vector<T> *vector) {
  return vector ? vector->size() : 0;
}

/// The text of a string that may be absent.
inline StringRef getText(const flatbuffers::String *string) {
  return string ? StringRef(string->c_str(), string->size()) : StringRef();
}

/// A verified file. Functions that fail emit an error at their `loc`.
class ModelFile {
public:
  static FailureOr<ModelFile> open(llvm::MemoryBufferRef buffer, Location loc);

  FailureOr<const schema::SubGraph *> getSubgraph(int64_t index,
                                                  Location loc) const;
  /// The builtin's name, or "CUSTOM:" and the custom code.
  FailureOr<std::string> getOpName(const schema::Operator &op, Location loc);
  FailureOr<ArrayRef<uint8_t>> getCustomOptions(const schema::Operator &op,
                                                Location loc) const;
  /// The first field that the op's options set and the schema here lacks, or
  /// -1.
  FailureOr<int> findUnknownOption(const schema::Operator &op, Location loc);
  FailureOr<const schema::SignatureDef *> getSignature(StringRef key,
                                                       Location loc);
  /// If there are several signatures, says which the first subgraph is.
  LogicalResult reportSignature(Location loc);
  /// A signature of the first subgraph, or null.
  const schema::SignatureDef *findFirstSignature() const;
  FailureOr<SmallVector<int64_t>>
  readInts(const flatbuffers::Vector<int32_t> *vector, Location loc);
  /// The result lives as long as the file.
  FailureOr<const Tensor *> getTensor(const schema::SubGraph &graph,
                                      int64_t index, Location loc);
  /// Decodes a constant tensor's data.
  FailureOr<TensorData> readConstant(const Tensor &tensor, Location loc);

  /// Counts `count` bytes as read. Tables may share their contents, so without
  /// a limit a small file could stand for a vast model.
  LogicalResult charge(uint64_t count, Location loc);

private:
  explicit ModelFile(ArrayRef<uint8_t> bytes);

  FailureOr<ArrayRef<uint8_t>> getRange(uint64_t offset, uint64_t size,
                                        Location loc) const;
  FailureOr<ArrayRef<uint8_t>> getBuffer(uint32_t index, Location loc) const;
  FailureOr<Tensor> readTensor(const schema::Tensor &source, Location loc);
  /// A sparse tensor in full, from the vector of its stored `values`.
  FailureOr<TensorData> densify(const Tensor &tensor, const TensorData &values,
                                Location loc);

  ArrayRef<uint8_t> bytes;
  const schema::Model *model;
  uint64_t budget;
  std::map<const schema::Tensor *, Tensor> tensors;
};

} // namespace mlir::qnn::tflite

#endif // QNN_LIB_TARGET_TFLITE_MODELFILE_H
