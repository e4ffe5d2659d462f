//===- Bits.cpp - Integer LLVM IR written as C++ expressions --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Support/Bits.h"

#include "llvm/IR/Module.h"

using namespace llvm;
namespace qnn = mlir::qnn;

void qnn::repeat(const Bits &count, ArrayRef<Bits *> state,
                 function_ref<void(Bits)> body) {
  IRBuilderBase &builder = count.getBuilder();
  BasicBlock *before = builder.GetInsertBlock();
  auto *loop =
      BasicBlock::Create(builder.getContext(), "", before->getParent());
  builder.CreateBr(loop);
  builder.SetInsertPoint(loop);

  Bits iteration = count.like(0);
  SmallVector<Bits *> carried(state);
  carried.push_back(&iteration);
  SmallVector<PHINode *> phis;
  for (Bits *bits : carried) {
    phis.push_back(builder.CreatePHI(bits->get()->getType(), 2));
    phis.back()->addIncoming(bits->get(), before);
    *bits = {builder, phis.back()};
  }
  body(iteration);
  iteration = iteration + 1;
  for (auto [phi, bits] : zip_equal(phis, carried))
    phi->addIncoming(bits->get(), builder.GetInsertBlock());

  auto *after = BasicBlock::Create(builder.getContext(), "", loop->getParent());
  builder.CreateCondBr((iteration != count).get(), loop, after);
  builder.SetInsertPoint(after);
}

void qnn::when(const Bits &condition, function_ref<void()> body) {
  IRBuilderBase &builder = condition.getBuilder();
  Function *function = builder.GetInsertBlock()->getParent();
  auto *then = BasicBlock::Create(builder.getContext(), "", function);
  auto *after = BasicBlock::Create(builder.getContext(), "", function);
  builder.CreateCondBr(condition.get(), then, after);
  builder.SetInsertPoint(then);
  body();
  builder.CreateBr(after);
  builder.SetInsertPoint(after);
}

Function *qnn::getHelper(Module &module, const Twine &name,
                         llvm::FunctionType *type,
                         function_ref<llvm::Value *(ArrayRef<Bits>)> define) {
  auto *function =
      cast<Function>(module.getOrInsertFunction(name.str(), type).getCallee());
  if (!function->empty())
    return function;
  function->setLinkage(GlobalValue::InternalLinkage);
  IRBuilder<> builder(BasicBlock::Create(module.getContext(), "", function));
  SmallVector<Bits> arguments;
  for (Argument &argument : function->args())
    arguments.emplace_back(builder, &argument);
  if (llvm::Value *result = define(arguments))
    builder.CreateRet(result);
  else
    builder.CreateRetVoid();
  return function;
}
