//===- ScalarFloats.cpp - Floats one lane at a time -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Targets/ScalarFloats.h"

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
namespace qnn = mlir::qnn;

bool qnn::isFloatArithmetic(const Instruction &instruction) {
  if (const auto *call = dyn_cast<IntrinsicInst>(&instruction))
    return call->getType()->isFPOrFPVectorTy() &&
           isTriviallyVectorizable(call->getIntrinsicID()) &&
           call->getIntrinsicID() != Intrinsic::fabs &&
           call->getIntrinsicID() != Intrinsic::copysign;
  return isa<FCmpInst, SIToFPInst, UIToFPInst, FPExtInst, FPTruncInst>(
             instruction) ||
         (instruction.isBinaryOp() &&
          instruction.getType()->isFPOrFPVectorTy());
}

void qnn::rewriteInstructions(
    Module &module,
    function_ref<llvm::Value *(IRBuilderBase &, Instruction &)> rewrite) {
  SmallVector<Instruction *> all;
  for (Function &function : module)
    append_range(all, make_pointer_range(instructions(function)));
  for (Instruction *instruction : all) {
    IRBuilder<> builder(instruction);
    if (llvm::Value *replacement = rewrite(builder, *instruction)) {
      instruction->replaceAllUsesWith(replacement);
      instruction->eraseFromParent();
    }
  }
}

static Value *computeLane(IRBuilderBase &builder, Instruction &instruction,
                          unsigned lane) {
  auto *call = dyn_cast<IntrinsicInst>(&instruction);
  SmallVector<Value *> operands(call ? call->args() : instruction.operands());
  for (Value *&operand : operands)
    if (operand->getType()->isVectorTy())
      operand = builder.CreateExtractElement(operand, lane);
  Type *type = instruction.getType()->getScalarType();
  if (call)
    return builder.CreateIntrinsic(type, call->getIntrinsicID(), operands);
  Instruction *copy = instruction.clone();
  copy->mutateType(type);
  for (auto [use, operand] : zip_equal(copy->operands(), operands))
    use = operand;
  return builder.Insert(copy);
}

/// The optimizer makes these of loops. It leaves float sums in their order.
static Value *findExtreme(IRBuilderBase &builder, Instruction &instruction) {
  auto *call = dyn_cast<IntrinsicInst>(&instruction);
  if (!call ||
      !is_contained(
          {Intrinsic::vector_reduce_fmax, Intrinsic::vector_reduce_fmaximum,
           Intrinsic::vector_reduce_fmin, Intrinsic::vector_reduce_fminimum},
          call->getIntrinsicID()))
    return nullptr;
  Value *vector = call->getArgOperand(0);
  Value *result = builder.CreateExtractElement(vector, uint64_t{0});
  for (unsigned lane :
       seq(1U, cast<FixedVectorType>(vector->getType())->getNumElements()))
    result = builder.CreateBinaryIntrinsic(
        getMinMaxReductionIntrinsicOp(call->getIntrinsicID()), result,
        builder.CreateExtractElement(vector, lane));
  return result;
}

void qnn::scalarize(Module &module,
                    function_ref<bool(const Instruction &)> isMeant) {
  rewriteInstructions(
      module,
      [&](IRBuilderBase &builder, Instruction &instruction) -> llvm::Value * {
        auto *type = dyn_cast<llvm::FixedVectorType>(instruction.getType());
        if (!type || !isMeant(instruction))
          return nullptr;
        llvm::Value *result = PoisonValue::get(type);
        for (unsigned lane : seq(type->getNumElements()))
          result = builder.CreateInsertElement(
              result, computeLane(builder, instruction, lane), lane);
        return result;
      });
}

void qnn::scalarizeFloats(Module &module) {
  rewriteInstructions(module, findExtreme);
  scalarize(module, isFloatArithmetic);
}

static Value *choose(IRBuilderBase &builder, Instruction &instruction) {
  auto *call = dyn_cast<IntrinsicInst>(&instruction);
  Intrinsic::ID id = call ? call->getIntrinsicID() : Intrinsic::not_intrinsic;
  bool isGreater = id == Intrinsic::maximum || id == Intrinsic::maxnum;
  bool propagatesNaN = id == Intrinsic::maximum || id == Intrinsic::minimum;
  Type *type = instruction.getType();
  if (!(isGreater || propagatesNaN || id == Intrinsic::minnum) ||
      !(type->isFloatTy() || type->isDoubleTy()))
    return nullptr;
  Type *bits = builder.getIntNTy(type->getScalarSizeInBits());
  qnn::Bits lhs(builder, builder.CreateBitCast(call->getArgOperand(0), bits));
  qnn::Bits rhs(builder, builder.CreateBitCast(call->getArgOperand(1), bits));
  qnn::SoftFloat format(type->getFltSemantics());
  return builder.CreateBitCast(
      format.choose(lhs, rhs, isGreater, propagatesNaN).get(), type);
}

void qnn::chooseInIntegers(Module &module, bool onlyDoubles) {
  rewriteInstructions(
      module, [&](IRBuilderBase &builder, Instruction &instruction) {
        return onlyDoubles && !instruction.getType()->isDoubleTy()
                   ? nullptr
                   : choose(builder, instruction);
      });
}
