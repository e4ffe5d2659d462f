//===- ImportOptions.h - Options of the importers -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_TARGET_IMPORT_IMPORTOPTIONS_H
#define QNN_TARGET_IMPORT_IMPORTOPTIONS_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace mlir::qnn {

/// Marks a result that `exposeLayers` added, and holds its source op's index.
constexpr llvm::StringLiteral kLayerAttr = "qnn.layer";

/// A second name of an input or output: a signature's, or its tensor's own.
constexpr llvm::StringLiteral kAliasAttr = "qnn.alias";

/// The shape of one input, or of all that `name` matches if it has a `*`.
/// Without a name, the i-th such entry describes the i-th input that is no
/// state.
struct InputShape {
  std::string name;
  llvm::SmallVector<int64_t> shape;
  /// If not empty, each size may be anything from this to that of `shape`.
  llvm::SmallVector<int64_t> least = {};
};

/// An output that is the next run's input. A `*` matches the same text in both.
struct StateLink {
  std::string input, output;
};

struct ImportOptions {
  /// Binds the symbolic dimensions of inputs.
  std::vector<InputShape> inputShapes;
  /// Also returns each source op's outputs, in the source's order, after the
  /// model's own outputs and before its state.
  bool exposeLayers = false;
  /// Rounds as LiteRT 2.4 does, not as TensorFlow 2.19.
  bool useLiteRTRounding = false;
  /// The signature of a TFLite file to import, which also names the inputs and
  /// outputs. If empty, the first subgraph, with the names of its tensors.
  std::string signature = {};
  /// If not empty, `loadModel` gives the model the arithmetic that TVM gave it.
  /// It is a `tvm` convention without its prefix, such as "upward_f32".
  std::string tvmRounding = {};
  /// `loadModel` makes these state.
  std::vector<StateLink> states = {};
  /// Whether `inputShapes` only tell of one run's data, and so give way to the
  /// ranges in an MLIR file.
  bool shapesAreOfData = false;
  /// Multiplies in float where `MatMulNBits` would allow 8-bit activations.
  bool ignoreAccuracyLevel = false;
  /// If not empty, `loadModel` keeps only the last row of the output of this
  /// name, along its last axis but one.
  std::string lastPosition = {};
};

} // namespace mlir::qnn

#endif // QNN_TARGET_IMPORT_IMPORTOPTIONS_H
