//===- Dispatch.cpp - Asks what the processor can run ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Target/LLVM/Dispatch.h"

#include "QNN/Support/Bits.h"
#include "QNN/Support/TargetRegistry.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using mlir::qnn::Bits;
namespace qnn = mlir::qnn;

std::string qnn::getPartName(StringRef modelName, size_t part) {
  return (modelName + "." + Twine(part)).str();
}

static Function *defineCheck(Module &module, const Twine &name,
                             const qnn::Target &target) {
  auto *type = FunctionType::get(Type::getInt32Ty(module.getContext()), false);
  Function *check =
      Function::Create(type, GlobalValue::InternalLinkage, name, module);
  check->setDoesNotThrow();
  IRBuilder<> builder(BasicBlock::Create(module.getContext(), "", check));
  const qnn::TargetDefinition &definition = getDefinition(target);
  Value *canRun = definition.emitProcessorCheck
                      ? definition.emitProcessorCheck(builder, target)
                      : nullptr;
  builder.CreateRet(canRun ? builder.CreateZExt(canRun, builder.getInt32Ty())
                           : builder.getInt32(-1));
  if (canRun) {
    check->addFnAttr("target-cpu", "");
    check->addFnAttr("target-features",
                     definition.getPlatformFeatures
                         ? definition.getPlatformFeatures(target)
                         : "");
  }
  return check;
}

void qnn::addProcessorCheck(Module &module, StringRef modelName,
                            const Target &target) {
  defineCheck(module, modelName + "_can_run", target)
      ->setLinkage(GlobalValue::ExternalLinkage);
}

/// The function that gives the variant's number. Asking a virtual machine's
/// processor takes longer than a small model, so a static word keeps the
/// answer.
static Function *defineChoice(Module &module, const qnn::Target &target) {
  IntegerType *word = Type::getInt32Ty(module.getContext());
  auto *known = new GlobalVariable(module, word, /*isConstant=*/false,
                                   GlobalValue::InternalLinkage,
                                   ConstantInt::get(word, 0), "qnn.variant");
  auto *choose =
      Function::Create(FunctionType::get(word, false),
                       GlobalValue::InternalLinkage, "qnn.choose", module);
  choose->setDoesNotThrow();
  IRBuilder<> builder(BasicBlock::Create(module.getContext(), "", choose));
  // The word counts from 1. Threads that race store the same number.
  auto recall = [&] {
    LoadInst *load = builder.CreateLoad(word, known);
    load->setAtomic(AtomicOrdering::Monotonic);
    return Bits(builder, load);
  };
  qnn::when(recall() == 0, [&] {
    Bits chosen(builder, builder.getInt32(target.variants.size()));
    for (int64_t number = llvm::size(target.variants) - 1; number > 0;
         --number) {
      Function *check = defineCheck(
          module, "qnn.can_run",
          cantFail(qnn::Target::parse(target.variants[number - 1])));
      chosen =
          chosen.unless(Bits(builder, builder.CreateCall(check)) > 0, number);
    }
    builder.CreateStore(chosen.get(), known)
        ->setAtomic(AtomicOrdering::Monotonic);
  });
  builder.CreateRet((recall() - 1).get());
  return choose;
}

/// Makes `entry` call the one of `parts` that `choose` says.
static void forward(Function *entry, Function *choose,
                    ArrayRef<Function *> parts) {
  IRBuilder<> builder(BasicBlock::Create(entry->getContext(), "", entry));
  Bits number(builder, builder.CreateCall(choose));
  Value *callee = parts.back();
  for (auto [other, part] : enumerate(parts.drop_back()))
    callee = builder.CreateSelect((number == static_cast<int64_t>(other)).get(),
                                  part, callee);
  SmallVector<Value *> arguments(make_pointer_range(entry->args()));
  Value *result =
      builder.CreateCall(entry->getFunctionType(), callee, arguments);
  builder.CreateRet(result->getType()->isVoidTy() ? nullptr : result);
}

void qnn::addVariantChoice(Module &module, const ModelInfo &info,
                           const Target &target) {
  Function *choose = defineChoice(module, target);
  for (StringRef suffix :
       {"_init", "_run", "_run_shaped", "_run_offloaded", "_arena_size"}) {
    SmallVector<Function *> parts;
    for (size_t part : seq(target.variants.size()))
      if (Function *own =
              module.getFunction(getPartName(info.name, part) + suffix.str()))
        parts.emplace_back(own)->setLinkage(GlobalValue::InternalLinkage);
    if (parts.empty())
      continue;
    Function *entry = Function::Create(parts.front()->getFunctionType(),
                                       GlobalValue::ExternalLinkage,
                                       info.name + suffix, module);
    entry->setDoesNotThrow();
    if (suffix != "_arena_size") {
      forward(entry, choose, parts);
      continue;
    }
    for (Function *part : parts)
      part->eraseFromParent();
    IRBuilder<>(BasicBlock::Create(module.getContext(), "", entry))
        .CreateRet(ConstantInt::get(entry->getReturnType(), info.arenaBytes));
  }
}
