//===- KernelKind.h - A row of the table of kernels -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_KERNELKIND_H
#define QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_KERNELKIND_H

#include "Contraction.h"
#include "Epilogue/Epilogue.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::qnn::tuned {

/// The parts of a plan that `force-kernel` fixes. Zero and empty fix nothing.
struct PlanSettings {
  int64_t tileRows = 0, tileChannels = 0;
  int64_t patchSize = 0;
  int64_t rows = 0;
  std::string dot;
};

struct KernelPlan;

/// One op of a chain: a `qnn.fused` without an anchor, or a linalg reduction,
/// which has no epilogue. Or a `qnn.fused` of a stream, with its plan.
struct Stage {
  Operation *op;
  Epilogue *epilogue;
  const KernelPlan *plan = nullptr;
};

/// What one kernel is to compute.
struct Layer {
  const TargetHooks &hooks;
  SizeAnalysis &sizes;
  /// The anchor of a `qnn.fused` or null, or a linalg op outside of any.
  Operation *op = nullptr;
  /// Null for such a linalg op.
  Epilogue *epilogue = nullptr;
  /// Null unless the anchor is one.
  const Contraction *contraction = nullptr;
  /// If not empty, `op` is the last of a chain of these.
  ArrayRef<Stage> stages = {};
  /// In a stream, the most rows of the result that one step computes; else 0.
  int64_t streamedRows = 0;
  /// If not 0, another variant has the weights in panels of this many channels.
  /// A plan that reads those may take `sharingCost` times as long as the best.
  int64_t sharedPanel = 0;
  double sharingCost = 1;
};

struct KernelPlan {
  /// The kind and the layer's sizes, which make the kernel's symbol. A profile
  /// adds the `choices`, such as the dot and the tile.
  std::string name, choices;
  double cycles = 0;
  /// Places constants and scratch, and calls `Kernel::forEachRange` once.
  std::function<void(Kernel &)> emit;
  /// About what each thread needs, where that grows with the layer.
  int64_t scratchBytes = 0;
  /// Whether it is known by now that no input need be copied for its slack.
  bool readsExactly = false;
  /// The channels of a panel, if other variants can read the packed weights.
  int64_t panel = 0;
};

/// Of the plans that the kinds offer for a layer, the cheapest is emitted.
struct KernelKind {
  StringLiteral name;
  /// The `PlanSettings` that it has, as `force-kernel` spells them.
  StringLiteral settings;
  /// Whether the layer is of the sort that this kind is for.
  bool (*covers)(const Layer &);
  /// Its best plan for such a layer, or the reason for none.
  llvm::Expected<KernelPlan> (*match)(const Layer &, const PlanSettings &);
};

inline llvm::Error refuse(const Twine &reason) {
  return llvm::createStringError(reason);
}

/// Counts, for cost formulas.
inline double real(int64_t value) { return static_cast<double>(value); }
/// An open size counts as the geometric mean of its bounds.
inline double real(const Size &size) {
  if (!size.isOpen())
    return real(size.getConstantPart());
  return std::sqrt(real(std::max<int64_t>(size.getLeast(), 1)) *
                   real(size.getGreatest()));
}

/// Such as "?x384", for the names of plans.
inline std::string spell(const Sizes &sizes) {
  return llvm::join(
      llvm::map_range(sizes,
                      [](const Size &size) -> std::string {
                        return size.isOpen() ? "?"
                                             : llvm::itostr(size.getLeast());
                      }),
      "x");
}

extern const KernelKind kMatrixKind, kWinogradKind, kDepthwiseKind, kPoolKind,
    kElementwiseKind, kReductionKind, kTransposeKind, kBlocksKind,
    kBlockRowsKind, kAttentionKind, kChainKind, kStreamKind, kGatherKind,
    kDirectKind, kTapsKind;

} // namespace mlir::qnn::tuned

#endif // QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELS_KERNELKIND_H
