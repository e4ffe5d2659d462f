//===- FloatLibrary.cpp - Exact float functions without libm --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "FloatLibrary.h"

#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

#include <cmath>

using namespace llvm;

static Value *getAbs(IRBuilderBase &builder, Value *x) {
  return builder.CreateUnaryIntrinsic(Intrinsic::fabs, x);
}

/// Adding 2^23 to a smaller float leaves no room for a fraction.
static Value *roundEven(IRBuilderBase &builder, Value *x) {
  int fractionBits = x->getType()->getFPMantissaWidth() - 1;
  Value *limit = ConstantFP::get(x->getType(), std::ldexp(1.0, fractionBits));
  Value *size = getAbs(builder, x);
  Value *rounded = builder.CreateFSub(builder.CreateFAdd(size, limit), limit);
  Value *hasFraction = builder.CreateFCmpOLT(size, limit);
  return builder.CreateSelect(hasFraction, builder.CreateCopySign(rounded, x),
                              x);
}

static Value *addIf(IRBuilderBase &builder, Value *condition, Value *x,
                    double step) {
  Value *sum = builder.CreateFAdd(x, ConstantFP::get(x->getType(), step));
  return builder.CreateSelect(condition, sum, x);
}

static Value *roundDown(IRBuilderBase &builder, Value *x) {
  Value *nearest = roundEven(builder, x);
  return addIf(builder, builder.CreateFCmpOGT(nearest, x), nearest, -1);
}

static Value *roundUp(IRBuilderBase &builder, Value *x) {
  return builder.CreateFNeg(roundDown(builder, builder.CreateFNeg(x)));
}

static Value *roundToZero(IRBuilderBase &builder, Value *x) {
  return builder.CreateCopySign(roundDown(builder, getAbs(builder, x)), x);
}

static Value *roundHalfAway(IRBuilderBase &builder, Value *x) {
  Value *size = getAbs(builder, x);
  Value *whole = roundDown(builder, size);
  Value *isHalf = builder.CreateFCmpOGE(builder.CreateFSub(size, whole),
                                        ConstantFP::get(x->getType(), 0.5));
  return builder.CreateCopySign(addIf(builder, isHalf, whole, 1), x);
}

/// The product of floats is exact in double. Rounding the sum to odd there
/// keeps the second rounding, to float, from seeing a tie that is none.
static Value *fuseMultiplyAdd(IRBuilderBase &builder, IntrinsicInst &call) {
  Type *wide = call.getType()->getWithNewType(builder.getDoubleTy());
  Type *bitsType = wide->getWithNewType(builder.getInt64Ty());
  Value *a = builder.CreateFPExt(call.getArgOperand(0), wide);
  Value *b = builder.CreateFPExt(call.getArgOperand(1), wide);
  Value *addend = builder.CreateFPExt(call.getArgOperand(2), wide);
  Value *product = builder.CreateFMul(a, b);
  Value *sum = builder.CreateFAdd(product, addend);

  // Knuth's two-sum. The error is NaN if the sum is not finite.
  Value *addendPart = builder.CreateFSub(sum, product);
  Value *productPart = builder.CreateFSub(sum, addendPart);
  Value *productError = builder.CreateFSub(product, productPart);
  Value *error =
      builder.CreateFAdd(productError, builder.CreateFSub(addend, addendPart));

  Value *bits = builder.CreateBitCast(sum, bitsType);
  Value *signs =
      builder.CreateXor(bits, builder.CreateBitCast(error, bitsType));
  Value *truncated = builder.CreateSub(bits, builder.CreateLShr(signs, 63));
  Value *odd = builder.CreateOr(truncated, 1);
  Value *isInexact = builder.CreateFCmpONE(error, ConstantFP::getZero(wide));
  Value *result = builder.CreateSelect(isInexact, odd, bits);
  return builder.CreateFPTrunc(builder.CreateBitCast(result, wide),
                               call.getType());
}

/// C's fmod as a long division, every step of which is exact.
static void defineRemainder(Function &function) {
  auto addBlock = [&] {
    return BasicBlock::Create(function.getContext(), "", &function);
  };
  BasicBlock *entry = addBlock(), *grow = addBlock(), *shrink = addBlock();
  BasicBlock *done = addBlock(), *invalid = addBlock();
  Type *type = function.getReturnType();
  IRBuilder<> builder(entry);
  Value *x = getAbs(builder, function.getArg(0));
  Value *y = getAbs(builder, function.getArg(1));
  Value *isFinite = builder.CreateFCmpOLT(x, ConstantFP::getInfinity(type));
  Value *isDivisor = builder.CreateFCmpOGT(y, ConstantFP::getZero(type));
  builder.CreateCondBr(builder.CreateAnd(isFinite, isDivisor), grow, invalid);

  builder.SetInsertPoint(grow);
  PHINode *largest = builder.CreatePHI(type, 2);
  Value *doubled = builder.CreateFAdd(largest, largest);
  largest->addIncoming(y, entry);
  largest->addIncoming(doubled, grow);
  builder.CreateCondBr(builder.CreateFCmpOLE(doubled, x), grow, shrink);

  builder.SetInsertPoint(shrink);
  PHINode *multiple = builder.CreatePHI(type, 2);
  PHINode *rest = builder.CreatePHI(type, 2);
  Value *fits = builder.CreateFCmpOGE(rest, multiple);
  Value *next =
      builder.CreateSelect(fits, builder.CreateFSub(rest, multiple), rest);
  multiple->addIncoming(largest, grow);
  multiple->addIncoming(
      builder.CreateFMul(multiple, ConstantFP::get(type, 0.5)), shrink);
  rest->addIncoming(x, grow);
  rest->addIncoming(next, shrink);
  builder.CreateCondBr(builder.CreateFCmpOGT(multiple, y), shrink, done);

  builder.SetInsertPoint(done);
  builder.CreateRet(builder.CreateCopySign(next, function.getArg(0)));
  builder.SetInsertPoint(invalid);
  builder.CreateRet(ConstantFP::getQNaN(type));
}

static Value *takeRemainder(IRBuilderBase &builder, Value *x, Value *y) {
  Type *type = x->getType();
  if (auto *vector = dyn_cast<FixedVectorType>(type)) {
    Value *result = PoisonValue::get(vector);
    for (unsigned lane = 0; lane < vector->getNumElements(); ++lane) {
      Value *left = builder.CreateExtractElement(x, lane);
      Value *right = builder.CreateExtractElement(y, lane);
      result = builder.CreateInsertElement(
          result, takeRemainder(builder, left, right), lane);
    }
    return result;
  }
  StringRef name = type->isFloatTy() ? "qnn.fmodf" : "qnn.fmod";
  auto *function =
      cast<Function>(builder.GetInsertBlock()
                         ->getModule()
                         ->getOrInsertFunction(name, type, type, type)
                         .getCallee());
  if (function->empty()) {
    function->setLinkage(GlobalValue::InternalLinkage);
    defineRemainder(*function);
  }
  return builder.CreateCall(function, {x, y});
}

/// Null if `instruction` can stay.
static Value *expand(Instruction &instruction, const TargetLowering &lowering) {
  Type *scalar = instruction.getType()->getScalarType();
  if (!scalar->isFloatTy() && !scalar->isDoubleTy())
    return nullptr;
  IRBuilder<> builder(&instruction);
  if (instruction.getOpcode() == Instruction::FRem)
    return takeRemainder(builder, instruction.getOperand(0),
                         instruction.getOperand(1));
  auto *call = dyn_cast<IntrinsicInst>(&instruction);
  if (!call)
    return nullptr;
  auto lacks = [&](unsigned opcode) {
    return !lowering.isOperationLegalOrCustom(opcode, EVT::getEVT(scalar));
  };
  Value *x = call->getOperand(0);
  switch (call->getIntrinsicID()) {
  case Intrinsic::roundeven:
    return lacks(ISD::FROUNDEVEN) ? roundEven(builder, x) : nullptr;
  case Intrinsic::floor:
    return lacks(ISD::FFLOOR) ? roundDown(builder, x) : nullptr;
  case Intrinsic::ceil:
    return lacks(ISD::FCEIL) ? roundUp(builder, x) : nullptr;
  case Intrinsic::trunc:
    return lacks(ISD::FTRUNC) ? roundToZero(builder, x) : nullptr;
  case Intrinsic::round:
    return lacks(ISD::FROUND) ? roundHalfAway(builder, x) : nullptr;
  case Intrinsic::fma:
    return scalar->isFloatTy() && lacks(ISD::FMA)
               ? fuseMultiplyAdd(builder, *call)
               : nullptr;
  default:
    return nullptr;
  }
}

void mlir::qnn::inlineFloatLibrary(Module &module,
                                   const TargetMachine &machine) {
  for (Function &function : module) {
    const TargetLowering &lowering =
        *machine.getSubtargetImpl(function)->getTargetLowering();
    for (Instruction &instruction :
         make_early_inc_range(instructions(function))) {
      if (auto *replacement = expand(instruction, lowering)) {
        instruction.replaceAllUsesWith(replacement);
        instruction.eraseFromParent();
      }
    }
  }
}
