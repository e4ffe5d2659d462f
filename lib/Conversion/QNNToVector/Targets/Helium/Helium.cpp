//===- Helium.cpp - Arm microcontrollers with vectors ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Targets/Builtin.h"
#include "Targets/GenericHooks.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/IR/Module.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

namespace {
class HeliumHooks : public GenericHooks {
public:
  explicit HeliumHooks(const Target &target) : GenericHooks(target) {
    machine.savesMemory = true;
    machine.firstCacheBytes = 4 << 10;
    machine.hasUnalignedScalars = !target.hasFeature("strict-align");
  }

  std::optional<ScalarDot> getScalarDot(Type input) const override {
    unsigned bits = input.getIntOrFloatBitWidth();
    ScalarDot dot{"vmlava", IntegerType::get(input.getContext(), bits),
                  128 / bits};
    dot.lanes = machine.lanes;
    // Only the even registers can take a sum, and the last counts the loop.
    dot.tiles = {{1, 4}, {2, 4}};
    dot.masksLoads = true;
    return dot;
  }

  Value scalarDot(VectorBuilder &b, const ScalarDot &dot, Value sum,
                  Value activations, Value weights) const override {
    // Not unsigned, not subtracting, and with no lanes exchanged.
    Value no = b.like(sum, 0);
    return b.intrinsic(
        "llvm.arm.mve.vmldava", sum.getType(),
        {no, no, no, sum, activations, b.convert(weights, dot.activation)});
  }

  bool prefersProvenRescale(Rounding rounding) const override {
    return rounding != Rounding::Twice;
  }

  Value multiplyHigh(VectorBuilder &b, Value lhs, Value rhs) const override {
    return call(b, "vmulh", {lhs, rhs}, {/*isUnsigned=*/1});
  }

  Value multiplyHighRounded(VectorBuilder &b, Value lhs,
                            Value rhs) const override {
    return call(b, "vqrdmulh", {lhs, rhs});
  }

  Value rescaleTwice(VectorBuilder &b, Value input,
                     const TwiceConstants &constants) const override {
    return rescaleByRoundingShift(
        b, input, constants, [&](Value value, Value count) {
          return call(b, "vshl.vector", {value, count},
                      {/*saturates=*/0, /*rounds=*/1, /*isUnsigned=*/0});
        });
  }

private:
  /// Applies an instruction to each register of i32 `operands`.
  Value call(VectorBuilder &b, StringRef name, ArrayRef<Value> operands,
             ArrayRef<int64_t> flags = {}) const {
    return b.mapParts(operands, machine.lanes, [&](ArrayRef<Value> parts) {
      SmallVector<Value> arguments(parts);
      for (int64_t flag : flags)
        arguments.push_back(b.constant(b.getI32Type(), flag));
      return b.intrinsic("llvm.arm.mve." + name, parts[0].getType(), arguments);
    });
  }
};
} // namespace

TargetDefinition qnn::defineHelium() {
  const char *hard = "thumbv8.1m.main-none-eabihf",
             *soft = "thumbv8.1m.main-none-eabi";
  TargetDefinition helium = defineCortexM();
  helium.names = {{"cortex-m55", hard, "cortex-m55", ""},
                  {"cortex-m55-softfp", soft, "cortex-m55", "+mve.fp"},
                  {"cortex-m85", hard, "cortex-m85", ""},
                  {"cortex-m85-softfp", soft, "cortex-m85", "+mve.fp"}};
  helium.serves = [](const Target &target) { return target.hasFeature("mve"); };
  helium.createHooks = [](const Target &target, bool) {
    return std::make_unique<HeliumHooks>(target);
  };
  // LLVM may put a pool of literals inside a predicated block, and then crash.
  // Code that is execute-only has no such pools.
  helium.afterOptimization = [rewrite = helium.afterOptimization](
                                 llvm::Module &module, const Target &target) {
    rewrite(module, target);
    for (llvm::Function &function : module.getFunctionDefs())
      function.addFnAttr("target-features", target.features + ",+execute-only");
  };
  return helium;
}
