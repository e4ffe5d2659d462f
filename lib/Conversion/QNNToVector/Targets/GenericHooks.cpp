//===- GenericHooks.cpp - Any other target --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Targets/GenericHooks.h"

#include "QNN/Support/TargetRegistry.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

GenericHooks::GenericHooks(const Target &target) {
  auto hasAny = [&](ArrayRef<StringRef> features) {
    return llvm::any_of(
        features, [&](StringRef name) { return target.hasFeature(name); });
  };
  if (hasAny({"neon", "zve32x", "simd128", "altivec", "lsx"}))
    return;
  // Without vector registers, each of ours takes four scalar ones.
  bool hasFewScalars = target.triple.isARM() || target.triple.isThumb();
  machine.registers = hasAny({"mve", "sse2"}) ? 8 : hasFewScalars ? 4 : 6;
}

Dot GenericHooks::getMatrixDot(Type input, int64_t) const {
  Dot dot = getDot(input);
  if (dot.isFloat())
    return dot;
  dot.stepBits = input.getIntOrFloatBitWidth();
  dot.activation = IntegerType::get(input.getContext(), dot.stepBits);
  dot.cycles = 1;
  dot.temporaries = 1;
  return dot;
}

std::unique_ptr<TargetHooks> TargetHooks::create(const Target &target,
                                                 bool emulateDot) {
  if (const auto &createHooks = getDefinition(target).createHooks)
    if (std::unique_ptr<TargetHooks> hooks = createHooks(target, emulateDot))
      return hooks;
  return std::make_unique<GenericHooks>(target);
}
