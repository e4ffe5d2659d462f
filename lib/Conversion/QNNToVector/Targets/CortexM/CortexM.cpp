//===- CortexM.cpp - Arm microcontrollers without vectors -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Targets/Builtin.h"
#include "Targets/GenericHooks.h"
#include "Targets/ScalarFloats.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/IntegerDivision.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

namespace {
class CortexMHooks : public GenericHooks {
public:
  explicit CortexMHooks(const Target &target)
      : GenericHooks(target), hasDSP(target.hasFeature("dsp")) {
    machine.savesMemory = true;
    machine.firstCacheBytes = 4 << 10;
  }

  std::optional<ScalarDot> getScalarDot(Type input) const override {
    if (!hasDSP)
      return ScalarDot{"mla", input};
    // sxtb16 extends bytes 0 and 2 of a word, or with a rotation, 1 and 3.
    ScalarDot dot{
        "smlad", IntegerType::get(input.getContext(), 16), 4, {0, 2, 1, 3}};
    dot.tiles = {{4, 1}, {3, 1}, {2, 2}, {1, 4}};
    dot.perSum = 2;
    dot.perRow = 1;
    dot.perChannel = 3;
    return dot;
  }

  Value scalarDot(VectorBuilder &b, const ScalarDot &dot, Value sum,
                  Value activations, Value weights) const override {
    if (!hasDSP)
      return TargetHooks::scalarDot(b, dot, sum, activations, weights);
    Type word = sum.getType();
    Value bytes = b.extract(b.bitcast(weights, word), 0);
    Value turned =
        b.intrinsic("llvm.fshr", word, {bytes, bytes, b.like(bytes, 8)});
    for (auto [half, source] : llvm::enumerate(std::array{bytes, turned})) {
      Value pair = b.intrinsic("llvm.arm.sxtb16", word, source);
      Value x =
          b.extract(b.bitcast(activations, word), static_cast<int64_t>(half));
      sum = b.intrinsic("llvm.arm.smlad", word, {x, pair, sum});
    }
    return sum;
  }

private:
  bool hasDSP;
};
} // namespace

/// LLVM would copy or fill a vector of bytes one lane at a time.
static void moveWords(llvm::StoreInst &store) {
  llvm::Value *value = store.getValueOperand();
  llvm::Type *type = value->getType();
  if (!type->isVectorTy() ||
      !llvm::is_contained({8U, 16U}, type->getScalarSizeInBits()) ||
      type->getPrimitiveSizeInBits() % 32 != 0)
    return;
  auto *words =
      llvm::FixedVectorType::get(llvm::Type::getInt32Ty(store.getContext()),
                                 type->getPrimitiveSizeInBits() / 32);
  if (isa<llvm::LoadInst>(value) && value->hasOneUse())
    value->mutateType(words);
  else if (auto *constant = dyn_cast<llvm::Constant>(value))
    store.setOperand(0, llvm::ConstantExpr::getBitCast(constant, words));
}

/// Loops take the place of the library's `__aeabi_ldivmod`.
static void expandWideDivisions(llvm::Module &module) {
  auto isWideDivision = [](const llvm::Instruction &instruction) {
    return instruction.isIntDivRem() &&
           instruction.getType()->isIntOrIntVectorTy(64);
  };
  scalarize(module, isWideDivision);
  SmallVector<llvm::BinaryOperator *> divisions;
  for (llvm::Function &function : module)
    for (llvm::Instruction &instruction : llvm::instructions(function))
      if (isWideDivision(instruction))
        divisions.push_back(cast<llvm::BinaryOperator>(&instruction));
  for (llvm::BinaryOperator *division : divisions) {
    if (llvm::is_contained({llvm::Instruction::SDiv, llvm::Instruction::UDiv},
                           division->getOpcode()))
      llvm::expandDivision(division);
    else
      llvm::expandRemainder(division);
  }
}

TargetDefinition qnn::defineCortexM() {
  TargetDefinition cortex = defineArm();
  cortex.names = {
      {"cortex-m0plus", "thumbv6m-none-eabi", "cortex-m0plus", ""},
      {"cortex-m3", "thumbv7m-none-eabi", "cortex-m3", ""},
      {"cortex-m4", "thumbv7em-none-eabihf", "cortex-m4", ""},
      {"cortex-m4-soft", "thumbv7em-none-eabi", "cortex-m4", ""},
      // Some have an FPU for single precision only.
      {"cortex-m7", "thumbv7em-none-eabihf", "cortex-m7", "-fp64"},
      {"cortex-m7-soft", "thumbv7em-none-eabi", "cortex-m7", ""},
      {"cortex-m33", "thumbv8m.main-none-eabihf", "cortex-m33", ""},
      {"cortex-m33-soft", "thumbv8m.main-none-eabi", "cortex-m33", ""}};
  cortex.serves = [](const Target &target) {
    return target.hasFeature("mclass");
  };
  cortex.createHooks = [](const Target &target, bool) {
    return std::make_unique<CortexMHooks>(target);
  };
  cortex.emulatesFloats = true;
  cortex.afterOptimization = [rewriteFloats = cortex.afterOptimization](
                                 llvm::Module &module, const Target &target) {
    rewriteFloats(module, target);
    expandWideDivisions(module);
    if (target.hasFeature("mve"))
      return;
    for (llvm::Function &function : module)
      for (llvm::Instruction &instruction : llvm::instructions(function))
        if (auto *store = dyn_cast<llvm::StoreInst>(&instruction))
          moveWords(*store);
  };
  // qemu-user has all that such code uses but Helium, and serves the triples.
  cortex.getEmulator = [inLinux = cortex.getEmulator](const Target &target) {
    if (!target.hasFeature("mve") &&
        !llvm::is_contained(getTargetNames(), target.name))
      return inLinux(target);
    Emulator board{"qemu-system-arm", "", {}};
    board.kind = Emulator::Kind::Board;
    return std::optional(board);
  };
  return cortex;
}
