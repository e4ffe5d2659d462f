//===- KernelTable.h - Chooses among the kinds of kernel ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELTABLE_H
#define QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELTABLE_H

#include "Kernels/KernelKind.h"

namespace mlir::qnn::tuned {

struct Choice {
  std::optional<KernelPlan> plan;
  /// The kinds that cover the layer but have no plan for it, and why.
  SmallVector<std::pair<StringRef, std::string>> refusals;
};

class KernelTable {
public:
  /// `forced` is empty, or as the option `force-kernel` takes it.
  static llvm::Expected<KernelTable> create(StringRef forced);

  /// The forced plan if there is one for `layer`, and otherwise the cheapest.
  Choice choose(const Layer &layer);

  /// The settings, if `kind` is the forced one.
  const PlanSettings *findForced(const KernelKind &kind) const {
    return forcedKind == &kind ? &settings : nullptr;
  }

  /// Why a plan was forced and no layer has taken it; otherwise empty.
  StringRef getUnmetReason() const { return unmetReason; }

private:
  const KernelKind *forcedKind = nullptr;
  PlanSettings settings;
  std::string unmetReason;
};

} // namespace mlir::qnn::tuned

#endif // QNN_LIB_CONVERSION_QNNTOVECTOR_KERNELTABLE_H
