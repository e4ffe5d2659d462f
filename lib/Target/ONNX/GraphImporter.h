//===- GraphImporter.h - Walks a graph's nodes ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_ONNX_GRAPHIMPORTER_H
#define QNN_LIB_TARGET_ONNX_GRAPHIMPORTER_H

#include "ONNXOp.h"
#include "QNN/Target/Import/ModelBuilder.h"

namespace mlir::qnn::onnx {

/// The per-tensor parameters with which some node reads or writes a value.
struct KnownQuantization {
  float scale;
  int32_t zeroPoint;
};

/// What a model's graph and its subgraphs share.
struct ImportState {
  ImportState(ModelBuilder &module, StringRef path, const Model &model);

  OpBuilder &builder;
  SizeAnalysis &sizes;
  StringRef path;
  const Model &model;
  llvm::StringMap<const Rule *> rules;
  ConstantFolder folder;
  bool ignoreAccuracyLevel = false;
  /// The values that do not depend on the model's inputs.
  DenseSet<Value> staticValues;
  /// The i32 originals of zero points that are computed at run time.
  DenseMap<Value, Value> wideZeroPoints;
  DenseMap<Value, KnownQuantization> quantization;
};

/// Imports one graph at the end of the builder's current block.
class GraphImporter {
public:
  /// Where a subgraph or a function's body stands.
  struct Nesting {
    /// The graph whose tensors it sees. A function has none.
    GraphImporter *parent;
    /// The call that gives the attributes of the function around it, if any.
    ONNXOp *caller;
    /// The index of the node in the model's graph at which its ops are located.
    int64_t node;
  };

  GraphImporter(ImportState &state, const Graph &graph,
                std::optional<Nesting> nesting = std::nullopt);

  LogicalResult define(StringRef name, GraphValue tensor, Location loc);
  /// Defines an input of the model, which is rounded to its format.
  LogicalResult defineInput(StringRef name, GraphValue input, Location loc);
  /// Marks an input of a function that the call leaves out.
  void defineAbsent(StringRef name) { tensors[name].isAbsent = true; }
  LogicalResult importNodes();

  /// The value of a tensor, or an error at `user`.
  FailureOr<GraphValue> lookup(StringRef name, Location user);
  /// The value of a node's output, or null if its rule does not make it.
  Value lookupOutput(StringRef name) const {
    return tensors.lookup(name).tensor.value;
  }
  FailureOr<SmallVector<GraphValue>> getOutputs(Location loc);

  ImportState &getState() { return state; }
  ONNXOp *getCaller() const { return nesting ? nesting->caller : nullptr; }

private:
  struct Entry {
    GraphValue tensor;
    /// Becomes a constant at its first use.
    const Tensor *initializer = nullptr;
    bool isAbsent = false;
  };

  LogicalResult importNode(const Node &node, int64_t index);
  LogicalResult defineOutputs(const Node &node, ArrayRef<GraphValue> results,
                              bool isStatic, Location loc);
  FailureOr<GraphValue> materialize(Entry &entry, StringRef name);

  ImportState &state;
  const Graph &graph;
  std::optional<Nesting> nesting;
  Block *block;
  llvm::StringMap<Entry> tensors;
};

/// The location of `node`, named after its first output.
Location getNodeLocation(MLIRContext *context, StringRef path, const Node &node,
                         int64_t index);

} // namespace mlir::qnn::onnx

#endif // QNN_LIB_TARGET_ONNX_GRAPHIMPORTER_H
