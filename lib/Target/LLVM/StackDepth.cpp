//===- StackDepth.cpp - The deepest chain of frames -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "StackDepth.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/InstrTypes.h"

using namespace llvm;
using mlir::qnn::StackDepth;

void StackDepth::watch(Module &module) {
  for (Function &function : module.getFunctionDefs())
    function.addFnAttr("warn-stack-size", "0");
}

void StackDepth::note(const DiagnosticInfo &diagnostic) {
  if (const auto *frame = dyn_cast<DiagnosticInfoStackSize>(&diagnostic))
    frames[&frame->getFunction()] = frame->getStackSize();
}

uint64_t StackDepth::getDepth(const Function &function) {
  // Models do not recurse, though a pointer may seem to lead back.
  if (auto [known, isNew] = depths.try_emplace(&function, 0); !isNew)
    return known->second;
  uint64_t deepest = 0;
  for (const Instruction &instruction : instructions(function)) {
    const auto *call = dyn_cast<CallBase>(&instruction);
    if (!call)
      continue;
    const Function *named = call->getCalledFunction();
    for (const Function *callee : named ? ArrayRef(named) : ArrayRef(tasks))
      deepest = std::max(deepest, getDepth(*callee));
  }
  return depths[&function] = frames.lookup(&function) + deepest;
}

uint64_t StackDepth::getGreatest(const Module &module) {
  for (const Function &function : module)
    if (function.hasAddressTaken())
      tasks.push_back(&function);
  uint64_t greatest = 0;
  for (const Function &function : module)
    greatest = std::max(greatest, getDepth(function));
  return greatest;
}
