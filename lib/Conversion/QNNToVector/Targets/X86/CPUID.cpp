//===- CPUID.cpp - Asks an x86 what it can run ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CPUID.h"

#include "QNN/Support/Bits.h"
#include "llvm/IR/InlineAsm.h"

#include <map>

using namespace llvm;
using mlir::qnn::Bits;

namespace {
enum Register : uint8_t { EAX, EBX, ECX, EDX };

struct Flag {
  StringLiteral feature;
  uint32_t leaf, subleaf;
  Register reg;
  unsigned bit;
};
} // namespace

static constexpr uint32_t kExtended = 0x80000000;

/// The extensions of which LLVM may select instructions unasked.
static constexpr Flag kFlags[] = {{"sse3", 1, 0, ECX, 0},
                                  {"ssse3", 1, 0, ECX, 9},
                                  {"fma", 1, 0, ECX, 12},
                                  {"sse4.1", 1, 0, ECX, 19},
                                  {"sse4.2", 1, 0, ECX, 20},
                                  {"movbe", 1, 0, ECX, 22},
                                  {"popcnt", 1, 0, ECX, 23},
                                  {"avx", 1, 0, ECX, 28},
                                  {"f16c", 1, 0, ECX, 29},
                                  {"bmi", 7, 0, EBX, 3},
                                  {"avx2", 7, 0, EBX, 5},
                                  {"bmi2", 7, 0, EBX, 8},
                                  {"avx512f", 7, 0, EBX, 16},
                                  {"avx512dq", 7, 0, EBX, 17},
                                  {"avx512ifma", 7, 0, EBX, 21},
                                  {"avx512cd", 7, 0, EBX, 28},
                                  {"avx512bw", 7, 0, EBX, 30},
                                  {"avx512vl", 7, 0, EBX, 31},
                                  {"avx512vbmi", 7, 0, ECX, 1},
                                  {"avx512vbmi2", 7, 0, ECX, 6},
                                  {"gfni", 7, 0, ECX, 8},
                                  {"avx512vnni", 7, 0, ECX, 11},
                                  {"avx512bitalg", 7, 0, ECX, 12},
                                  {"avx512vpopcntdq", 7, 0, ECX, 14},
                                  {"avx512fp16", 7, 0, EDX, 23},
                                  {"avxvnni", 7, 1, EAX, 4},
                                  {"avx512bf16", 7, 1, EAX, 5},
                                  {"avxifma", 7, 1, EAX, 23},
                                  {"avxvnniint8", 7, 1, EDX, 4},
                                  {"avxneconvert", 7, 1, EDX, 5},
                                  {"avxvnniint16", 7, 1, EDX, 10},
                                  {"lzcnt", kExtended + 1, 0, ECX, 5},
                                  {"sse4a", kExtended + 1, 0, ECX, 6},
                                  {"xop", kExtended + 1, 0, ECX, 11},
                                  {"fma4", kExtended + 1, 0, ECX, 16},
                                  {"tbm", kExtended + 1, 0, ECX, 21}};

static Bits readCPUID(IRBuilderBase &builder, uint32_t leaf, uint32_t subleaf,
                      Register reg) {
  Type *word = builder.getInt32Ty();
  auto *type = FunctionType::get(StructType::get(word, word, word, word),
                                 {word, word}, false);
  // A realigned frame keeps its base in rbx.
  Value *all = builder.CreateCall(
      InlineAsm::get(type, "xchgq %rbx, ${1:q}; cpuid; xchgq %rbx, ${1:q}",
                     "={ax},=&r,={cx},={dx},0,2", /*hasSideEffects=*/true),
      {builder.getInt32(leaf), builder.getInt32(subleaf)});
  return {builder, builder.CreateExtractValue(all, reg)};
}

/// Whether XCR0 has all of `states`. Reading it faults without OSXSAVE.
static Bits savesStates(IRBuilderBase &builder, int64_t states) {
  Function *function = builder.GetInsertBlock()->getParent();
  Bits canRead = (readCPUID(builder, 1, 0, ECX) & 1 << 27) != 0;
  BasicBlock *before = builder.GetInsertBlock();
  auto *read = BasicBlock::Create(builder.getContext(), "", function);
  auto *after = BasicBlock::Create(builder.getContext(), "", function);
  builder.CreateCondBr(canRead.get(), read, after);

  builder.SetInsertPoint(read);
  Type *word = builder.getInt32Ty();
  Value *saved = builder.CreateCall(
      InlineAsm::get(FunctionType::get(word, word, false), "xgetbv",
                     "={ax},{cx},~{dx}", /*hasSideEffects=*/true),
      builder.getInt32(0));
  builder.CreateBr(after);

  builder.SetInsertPoint(after);
  PHINode *known = builder.CreatePHI(word, 2);
  known->addIncoming(builder.getInt32(0), before);
  known->addIncoming(saved, read);
  return (Bits(builder, known) & states) == states;
}

Value *mlir::qnn::checkCPUID(IRBuilderBase &builder, const Target &target) {
  if (!target.triple.isArch64Bit() || target.hasFeature("avx10.2") ||
      target.hasFeature("egpr"))
    return nullptr;
  std::map<std::tuple<uint32_t, uint32_t, Register>, int64_t> masks;
  for (const Flag &flag : kFlags)
    if (target.hasFeature(flag.feature))
      masks[{flag.leaf, flag.subleaf, flag.reg}] |= int64_t{1} << flag.bit;

  Bits canRun(builder, builder.getTrue());
  for (auto [where, mask] : masks) {
    auto [leaf, subleaf, reg] = where;
    // A leaf past the last gives the bits of another.
    canRun =
        canRun & ~readCPUID(builder, leaf & kExtended, 0, EAX).isBelow(leaf);
    canRun = canRun & ((readCPUID(builder, leaf, subleaf, reg) & mask) == mask);
  }
  constexpr int64_t kSSEAndAVX = 0x06, kMasksAndZMM = 0xe0;
  if (target.hasFeature("avx"))
    canRun = canRun &
             savesStates(builder,
                         kSSEAndAVX |
                             (target.hasFeature("avx512f") ? kMasksAndZMM : 0));
  return canRun.get();
}
