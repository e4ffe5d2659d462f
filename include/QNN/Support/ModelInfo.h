//===- ModelInfo.h - A model as its caller sees it ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_SUPPORT_MODELINFO_H
#define QNN_SUPPORT_MODELINFO_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <optional>
#include <string>
#include <vector>

namespace mlir::qnn {

/// The string attribute of an LLVM function whose loops are left for LLVM to
/// vectorize. All other functions are compiled as they were written.
inline constexpr llvm::StringLiteral kPlainLoopsAttr = "qnn-plain-loops";

/// What `NAME_run` and its kin return.
enum RunStatus : uint8_t {
  kRan,
  kBadArena,
  kBadShapes,
  kRegionFailed,
  kNoDevice,
  kNoDeviceMemory,
  kDeviceFailed
};

struct ElementType {
  /// NumPy's letters.
  enum Kind : char { Bool = 'b', Float = 'f', Signed = 'i', Unsigned = 'u' };

  /// NumPy's name, such as "uint8".
  std::string getName() const;

  bool operator==(ElementType other) const {
    return kind == other.kind && bytes == other.bytes;
  }
  bool operator!=(ElementType other) const { return !(*this == other); }

  Kind kind = Float;
  unsigned bytes = 4;
};

/// Such as "int8[1, 49, 10]".
std::string formatTensorType(ElementType type, llvm::ArrayRef<int64_t> shape);

/// `text` with control characters and invalid UTF-8 escaped, for a terminal.
std::string makePrintable(llvm::StringRef text);

/// An input or output, which is dense and in row-major order.
struct TensorInfo {
  int64_t getNumElements() const;
  size_t getNumBytes() const { return getNumElements() * elementType.bytes; }

  std::string name;
  ElementType elementType;
  llvm::SmallVector<int64_t> shape;
  /// Absent unless the tensor is quantized.
  std::optional<float> scale;
  int32_t zeroPoint = 0;
  /// Another name that it answers to, or nothing.
  std::string alias = {};
  /// Empty unless sizes are open, in which case `shape` has the greatest.
  llvm::SmallVector<int64_t> leastShape = {};
  /// Of an input with open sizes: for each dimension, a name that it shares
  /// with those of the same size, or nothing.
  std::vector<std::string> symbols = {};

  /// Such as "1..8", or "384" for a fixed size.
  std::string formatSize(size_t axis) const;
  /// Such as "int64[1..8, 384]".
  std::string formatType() const;
  bool takes(llvm::ArrayRef<int64_t> sizes) const;
  /// The tensor at one shape that it takes.
  TensorInfo withShape(llvm::ArrayRef<int64_t> sizes) const;
};

/// Says why, unless `inputs` take `shapes`, and those that share a symbol
/// agree.
llvm::Error checkInputShapes(llvm::ArrayRef<TensorInfo> inputs,
                             llvm::ArrayRef<const int64_t *> shapes);

/// What status 2 of `NAME_run_shaped` means if `checkInputShapes` has passed.
inline constexpr llvm::StringLiteral kRefusedShapes =
    "the model's ops or its state do not take these shapes together; "
    "--engine=reference says which";

/// The one of `ports` that has `name`, or else has it as its alias; or the end.
template <typename Port>
const Port *findByName(llvm::ArrayRef<Port> ports, llvm::StringRef name) {
  for (std::string Port::*field : {&Port::name, &Port::alias})
    for (const Port &port : ports)
      if (port.*field == name)
        return &port;
  return ports.end();
}

struct Signature {
  std::vector<TensorInfo> inputs;
  std::vector<TensorInfo> outputs;
  /// Whether the model has `NAME_run_shaped`.
  bool takesShapes = false;
};

/// One call that a compiled model makes.
struct LayerInfo {
  /// The source tensor that it computes.
  std::string name;
  std::string kernel;
  int64_t macs = 0;
  bool isTuned = false;
};

/// A part of a model that its caller computes.
struct RegionInfo {
  /// Of its function, and so of the files that an accelerator makes of it.
  std::string name;
  Signature signature;
};

struct ModelInfo {
  /// Of all layers, each counted once even if it is in a loop.
  int64_t countMacs() const;

  /// The prefix of the model's C symbols.
  std::string name;
  Signature signature;
  int64_t arenaBytes = 0;
  int64_t constantBytes = 0;
  unsigned maxThreads = 1;
  std::vector<LayerInfo> layers;
  /// Present if the model has `NAME_run_offloaded`.
  std::optional<std::vector<RegionInfo>> regions = std::nullopt;
  /// What it takes of a GPU's memory; 0 unless it runs on one.
  int64_t deviceBytes = 0;
};

} // namespace mlir::qnn

#endif // QNN_SUPPORT_MODELINFO_H
