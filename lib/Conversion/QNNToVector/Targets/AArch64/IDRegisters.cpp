//===- IDRegisters.cpp - Asks an AArch64 what it can run ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Linux answers a program's reads of the ID registers with what all cores have
// and it supports. Unlike `getauxval`, that needs no C library.

#include "IDRegisters.h"

#include "QNN/Support/Bits.h"
#include "llvm/IR/InlineAsm.h"

using namespace llvm;
using mlir::qnn::Bits;

namespace {
/// Four bits of a register, which are not 0 if the feature is there.
struct Field {
  StringLiteral feature, reg;
  int64_t firstBit;
  bool isOnEveryMac;
};
} // namespace

static constexpr StringLiteral kPFR0 = "S3_0_C0_C4_0", kZFR0 = "S3_0_C0_C4_4",
                               kISAR0 = "S3_0_C0_C6_0", kISAR1 = "S3_0_C0_C6_1",
                               kISAR2 = "S3_0_C0_C6_2";

/// The extensions of which LLVM may select instructions unasked.
static constexpr Field kFields[] = {
    {"fullfp16", kPFR0, 16, true},   {"sve", kPFR0, 32, false},
    {"sve2", kZFR0, 0, false},       {"rdm", kISAR0, 28, true},
    {"sha3", kISAR0, 32, true},      {"dotprod", kISAR0, 44, true},
    {"complxnum", kISAR1, 16, true}, {"fptoint", kISAR1, 32, true},
    {"bf16", kISAR1, 44, false},     {"i8mm", kISAR1, 52, false},
    {"mops", kISAR2, 16, false},     {"cssc", kISAR2, 52, false}};

/// Before Linux 4.11, reading an ID register is an illegal instruction.
static Bits answersReads(IRBuilderBase &builder) {
  constexpr int64_t kUname = 160, kNameBytes = 65;
  Value *names =
      builder.CreateAlloca(ArrayType::get(builder.getInt8Ty(), 6 * kNameBytes));
  Type *word = builder.getInt64Ty();
  Bits error(
      builder,
      builder.CreateCall(
          InlineAsm::get(
              FunctionType::get(word, {word, names->getType()}, false),
              "svc #0", "={x0},{x8},{x0},~{memory}", /*hasSideEffects=*/true),
          {builder.getInt64(kUname), names}));
  auto release = [&](int64_t i) {
    Value *at =
        builder.CreatePtrAdd(names, builder.getInt64(2 * kNameBytes + i));
    return Bits(builder, builder.CreateFreeze(
                             builder.CreateLoad(builder.getInt8Ty(), at))) -
           '0';
  };
  Bits isLate4 = (release(0) == 4) & release(3).isBelow(10) &
                 (release(2) * 10 + release(3) > 10);
  return (error == 0) & (release(1).isBelow(10) | (release(0) > 4) | isLate4);
}

Value *mlir::qnn::checkIDRegisters(IRBuilderBase &builder,
                                   const Target &target) {
  SmallVector<Field> needed;
  for (const Field &field : kFields)
    if (target.hasFeature(field.feature) &&
        !(target.triple.isMacOSX() && field.isOnEveryMac))
      needed.push_back(field);
  if (needed.empty())
    return builder.getTrue();
  if (!target.triple.isOSLinux())
    return nullptr;

  BasicBlock *before = builder.GetInsertBlock();
  auto *read =
      BasicBlock::Create(builder.getContext(), "", before->getParent());
  auto *after =
      BasicBlock::Create(builder.getContext(), "", before->getParent());
  builder.CreateCondBr(answersReads(builder).get(), read, after);

  builder.SetInsertPoint(read);
  Bits hasAll(builder, builder.getTrue());
  for (const Field &field : needed) {
    Bits value(builder,
               builder.CreateCall(InlineAsm::get(
                   llvm::FunctionType::get(builder.getInt64Ty(), false),
                   ("mrs $0, " + field.reg).str(), "=r",
                   /*hasSideEffects=*/true)));
    hasAll = hasAll & (((value >> field.firstBit) & 15) != 0);
  }
  builder.CreateBr(after);

  builder.SetInsertPoint(after);
  PHINode *canRun = builder.CreatePHI(builder.getInt1Ty(), 2);
  canRun->addIncoming(builder.getFalse(), before);
  canRun->addIncoming(hasAll.get(), read);
  return canRun;
}
