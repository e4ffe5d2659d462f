//===- BlockGraph.cpp - A block's ops in groups, without cycles -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "BlockGraph.h"

#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Transforms/RegionUtils.h"

#include <queue>

using namespace mlir;
using namespace mlir::qnn;

SetVector<Value> qnn::getUsedValues(Operation *op) {
  SetVector<Value> values(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), values);
  return values;
}

BlockGraph::BlockGraph(Block &block) : block(block) {
  std::optional<unsigned> lastEffect;
  for (Operation &op : block.without_terminator()) {
    unsigned position = ops.size();
    for (Value value : getUsedValues(&op))
      if (auto found = positions.find(value.getDefiningOp());
          found != positions.end())
        dependences.emplace_back(found->second, position);
    if (!isMemoryEffectFree(&op)) {
      if (lastEffect)
        dependences.emplace_back(*lastEffect, position);
      lastEffect = position;
    }
    positions[&op] = position;
    ops.push_back(&op);
    parents.push_back(position);
  }
  isOffloaded.resize(ops.size());
}

unsigned BlockGraph::find(unsigned node) {
  while (parents[node] != node)
    node = parents[node] = parents[parents[node]];
  return node;
}

void BlockGraph::join(unsigned a, unsigned b) {
  a = find(a);
  b = find(b);
  parents[std::max(a, b)] = std::min(a, b);
}

void BlockGraph::offload(ArrayRef<Operation *> members) {
  for (Operation *op : members) {
    isOffloaded[positions.at(op)] = true;
    join(positions.at(members.front()), positions.at(op));
  }
}

BlockGraph::Edges BlockGraph::getGroupEdges(bool forward) {
  Edges edges(ops.size());
  for (auto [producer, user] : dependences)
    if (find(producer) != find(user))
      edges[find(forward ? producer : user)].push_back(
          find(forward ? user : producer));
  return edges;
}

/// A topological order that stays as close to the block's as it can.
std::vector<unsigned> BlockGraph::sortGroups(const Edges &next) {
  std::vector<unsigned> waitingFor(ops.size());
  for (ArrayRef<unsigned> targets : next)
    for (unsigned target : targets)
      ++waitingFor[target];
  std::priority_queue<unsigned, std::vector<unsigned>, std::greater<>> ready;
  for (unsigned node : llvm::seq<unsigned>(ops.size()))
    if (find(node) == node && waitingFor[node] == 0)
      ready.push(node);
  std::vector<unsigned> order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (unsigned target : next[order.back()])
      if (--waitingFor[target] == 0)
        ready.push(target);
  }
  return order;
}

/// A group's stage is the most returns to the host on any path to it. A path
/// that leaves the accelerator comes back in a later stage, so joining
/// neighbours of one stage cannot close a cycle.
void BlockGraph::mergeStages(bool forward) {
  Edges next = getGroupEdges(forward);
  std::vector<unsigned> order = sortGroups(next);
  std::vector<unsigned> stages(ops.size());
  for (unsigned group : order)
    for (unsigned target : next[group])
      stages[target] =
          std::max(stages[target], stages[group] + (isOffloaded[group] &&
                                                    !isOffloaded[target]));
  for (unsigned group : order)
    for (unsigned target : next[group])
      if (isOffloaded[group] && isOffloaded[target] &&
          stages[group] == stages[target])
        join(group, target);
}

void BlockGraph::mergeNeighbours() {
  mergeStages(/*forward=*/true);
  // Counting from the end joins a side branch to the late group that it feeds.
  mergeStages(/*forward=*/false);
}

void BlockGraph::reorderBlock() {
  std::vector<SmallVector<Operation *, 1>> members(ops.size());
  for (auto [position, op] : llvm::enumerate(ops))
    members[find(position)].push_back(op);
  Block::iterator end = block.without_terminator().end();
  for (unsigned group : sortGroups(getGroupEdges(/*forward=*/true)))
    for (Operation *op : members[group])
      op->moveBefore(&block, end);
}
