//===- BlockGraph.h - A block's ops in groups, without cycles -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_OFFLOAD_BLOCKGRAPH_H
#define QNN_LIB_TARGET_OFFLOAD_BLOCKGRAPH_H

#include "mlir/IR/Block.h"
#include "llvm/ADT/SetVector.h"

#include <vector>

namespace mlir::qnn {

/// The values that `op` or its regions use from outside.
SetVector<Value> getUsedValues(Operation *op);

/// The dependences between the ops of a block, its terminator aside. Ops start
/// as groups of one, and a group is known by its first op's position.
class BlockGraph {
public:
  explicit BlockGraph(Block &block);

  /// Makes `ops` one group on the accelerator.
  void offload(ArrayRef<Operation *> ops);

  /// Joins neighbouring groups on the accelerator where that makes no cycle.
  void mergeNeighbours();

  /// Moves the ops so that each group's lie together.
  void reorderBlock();

  unsigned getGroup(Operation *op) { return find(positions.at(op)); }

private:
  /// For each group, its neighbours in one direction.
  using Edges = std::vector<SmallVector<unsigned, 2>>;

  unsigned find(unsigned node);
  void join(unsigned a, unsigned b);
  Edges getGroupEdges(bool forward);
  std::vector<unsigned> sortGroups(const Edges &next);
  void mergeStages(bool forward);

  Block &block;
  std::vector<Operation *> ops;
  DenseMap<Operation *, unsigned> positions;
  std::vector<std::pair<unsigned, unsigned>> dependences;
  std::vector<unsigned> parents;
  std::vector<bool> isOffloaded;
};

} // namespace mlir::qnn

#endif // QNN_LIB_TARGET_OFFLOAD_BLOCKGRAPH_H
