//===- TensorFiles.h - Tensors in ordinary files --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_TENSORFILES_TENSORFILES_H
#define QNN_TENSORFILES_TENSORFILES_H

#include "QNN/Support/ModelInfo.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace mlir::qnn {

/// A dense, row-major, little-endian tensor.
struct HostTensor {
  static HostTensor zeros(const TensorInfo &info);

  /// Reads an element of any type. Large 64-bit integers are rounded.
  double get(int64_t index) const;

  TensorInfo info;
  std::vector<char> bytes;
  /// Set if the file gave only bytes, with no type or shape.
  bool isRaw = false;
};

/// Reads a `.npy`, the named arrays of an `.npz`, or an ONNX `TensorProto`,
/// told by content. A file whose path ends in `.bin` or `.raw` may also be raw.
llvm::Expected<std::vector<HostTensor>> readTensors(llvm::MemoryBufferRef file);

/// The contents of a `.npy` file.
std::string writeNpy(const HostTensor &tensor);

/// Gives `tensor` the type and shape of `input`, if that changes no meaning:
/// raw bytes of the right size, float64 for float32, or no leading dimension of
/// 1. With `quantize`, float data also fits a quantized input.
llvm::Expected<HostTensor> fitToInput(HostTensor tensor,
                                      const TensorInfo &input, bool quantize);

/// Puts `tensors` in the order of `inputs`, and fits each. Those with a name go
/// to the input of that name, and the others to the rest in order.
llvm::Expected<std::vector<HostTensor>>
fitToInputs(std::vector<HostTensor> tensors, llvm::ArrayRef<TensorInfo> inputs,
            bool quantize);

} // namespace mlir::qnn

#endif // QNN_TENSORFILES_TENSORFILES_H
