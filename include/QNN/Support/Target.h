//===- Target.h - What to compile for -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_SUPPORT_TARGET_H
#define QNN_SUPPORT_TARGET_H

#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Error.h"
#include "llvm/TargetParser/Triple.h"

#include <optional>
#include <string>
#include <vector>

namespace mlir::qnn {

/// Registers LLVM's back ends. May be called often, and from any thread.
void initializeLLVMTargets();

/// The features that this processor is known to have, or to lack.
llvm::StringMap<bool> detectHostFeatures();

/// A processor, in LLVM's terms.
struct Target {
  /// Takes `host`, a registered name such as `aarch64-dotprod`, a variant such
  /// as `x86-64-any/avx2`, or `TRIPLE[:CPU[:FEATURES]]`.
  static llvm::Expected<Target> parse(llvm::StringRef name);

  /// Whether the feature, such as "avx2", is on, even if only by implication.
  bool hasFeature(llvm::StringRef feature) const {
    return enabledFeatures.contains(feature);
  }

  /// Whether it is a Hexagon with the vectors of v66: 128 bytes wide.
  bool hasHVX() const {
    return hasFeature("hvxv66") && hasFeature("hvx-length128b");
  }

  bool isBareMetal() const { return triple.getOS() == llvm::Triple::UnknownOS; }

  bool isGPU() const { return triple.isNVPTX(); }

  /// A warning, if `name` passed for a triple only because LLVM ignores the
  /// parts that it does not know.
  std::optional<std::string> findMisspelling() const;

  std::string name;
  llvm::Triple triple;
  std::string cpu;
  /// Such as "+avx2,+fma".
  std::string features;
  /// All that follows from `cpu` and `features`.
  llvm::StringSet<> enabledFeatures;

  /// If not empty, an object holds code for each of these targets, and runs the
  /// first that it can. The fields above are then those of the last.
  std::vector<std::string> variants = {};
  bool isVariant = false;
  /// Of a variant: the other whose packed weights it reads, in the layers that
  /// then take at most `sharingCost` times as long.
  std::string leader = {};
  double sharingCost = 1;
};

} // namespace mlir::qnn

#endif // QNN_SUPPORT_TARGET_H
