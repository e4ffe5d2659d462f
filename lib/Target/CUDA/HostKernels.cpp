//===- HostKernels.cpp - A GPU's kernels as code for the host -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "HostKernels.h"

#include "QNN/Support/Bits.h"
#include "QNN/Support/ModelInfo.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using mlir::qnn::Bits;
namespace cuda = mlir::qnn::cuda;
using cuda::SimulatedThread;

/// `signs` is such as "u.s".
static Value *emitDot(IRBuilderBase &builder, CallInst &call, StringRef signs) {
  auto widen = [&](unsigned operand) {
    Value *bytes =
        builder.CreateBitCast(call.getArgOperand(operand),
                              FixedVectorType::get(builder.getInt8Ty(), 4));
    return builder.CreateIntCast(bytes,
                                 FixedVectorType::get(builder.getInt32Ty(), 4),
                                 signs[size_t{2} * operand] == 's');
  };
  Value *left = widen(0);
  return builder.CreateAdd(
      call.getArgOperand(2),
      builder.CreateAddReduce(builder.CreateMul(left, widen(1))));
}

/// Gives whether it is a barrier. An unknown one stays, for LLVM to refuse.
static bool replaceIntrinsic(CallInst &call, StringRef name,
                             GlobalVariable *thread) {
  IRBuilder<> builder(&call);
  auto load = [&](Type *type, size_t offset) {
    return builder.CreateLoad(
        type, builder.CreatePtrAdd(thread, builder.getInt64(offset)));
  };
  bool isBarrier = name.starts_with("barrier");
  if (isBarrier) {
    builder.CreateCall(
        FunctionType::get(builder.getVoidTy(), false),
        load(builder.getPtrTy(), offsetof(SimulatedThread, waitAtBarrier)));
  } else if (name.consume_front("idp4a.")) {
    call.replaceAllUsesWith(emitDot(builder, call, name));
  } else {
    auto offset =
        StringSwitch<std::optional<size_t>>(name.drop_back(2))
            .Case("read.ptx.sreg.tid", offsetof(SimulatedThread, thread))
            .Case("read.ptx.sreg.ctaid", offsetof(SimulatedThread, block))
            .Case("read.ptx.sreg.ntid", offsetof(SimulatedThread, blockSize))
            .Case("read.ptx.sreg.nctaid", offsetof(SimulatedThread, gridSize))
            .Default(std::nullopt);
    if (!offset)
      return false;
    call.replaceAllUsesWith(
        load(call.getType(), *offset + sizeof(uint32_t) * (name.back() - 'x')));
  }
  call.eraseFromParent();
  return isBarrier;
}

/// A GPU faults on a misaligned access, which the host would allow.
static void checkAlignments(Function &kernel, GlobalVariable *thread) {
  for (Instruction &access : make_early_inc_range(instructions(kernel))) {
    Value *pointer = getLoadStorePointerOperand(&access);
    if (!pointer || getLoadStoreAlignment(&access) == 1)
      continue;
    IRBuilder<> builder(&access);
    Value *seen = builder.CreatePtrAdd(
        thread, builder.getInt64(offsetof(SimulatedThread, misalignment)));
    Bits excess =
        Bits(builder, builder.CreatePtrToInt(pointer, builder.getInt64Ty())) &
        static_cast<int64_t>(getLoadStoreAlignment(&access).value() - 1);
    builder.CreateStore(
        (excess | Bits(builder, builder.CreateLoad(builder.getInt64Ty(), seen)))
            .get(),
        seen);
  }
}

static Function *defineThread(Function &kernel) {
  LLVMContext &context = kernel.getContext();
  PointerType *pointer = PointerType::getUnqual(context);
  Function *thread = mlir::qnn::getHelper(
      *kernel.getParent(), kernel.getName() + cuda::kThreadSuffix,
      FunctionType::get(Type::getVoidTy(context), pointer, false),
      [&](ArrayRef<Bits> list) {
        IRBuilderBase &builder = list[0].getBuilder();
        SmallVector<Value *> arguments;
        for (Argument &argument : kernel.args()) {
          Value *entry = builder.CreateConstGEP1_32(pointer, list[0].get(),
                                                    argument.getArgNo());
          arguments.push_back(builder.CreateLoad(
              argument.getType(), builder.CreateLoad(pointer, entry)));
        }
        builder.CreateCall(&kernel, arguments);
        return nullptr;
      });
  thread->setLinkage(GlobalValue::ExternalLinkage);
  return thread;
}

void cuda::retargetToHost(Module &module) {
  // Other threads write shared memory, which LLVM must not take for unchanged.
  for (GlobalVariable &shared : module.globals())
    shared.setLinkage(GlobalValue::ExternalLinkage);
  auto define = [&](const Twine &name, size_t bytes) {
    auto *type =
        ArrayType::get(llvm::Type::getInt8Ty(module.getContext()), bytes);
    auto *global = new GlobalVariable(module, type, /*isConstant=*/false,
                                      GlobalValue::ExternalLinkage,
                                      Constant::getNullValue(type), name);
    global->setAlignment(Align::Of<SimulatedThread>());
    return global;
  };
  GlobalVariable *thread =
      define(SimulatedThread::kSymbol, sizeof(SimulatedThread));
  for (Function *kernel :
       to_vector(make_pointer_range(module.getFunctionDefs()))) {
    checkAlignments(*kernel, thread);
    bool waits = false;
    for (Instruction &instruction : make_early_inc_range(instructions(*kernel)))
      if (auto *call = dyn_cast<CallInst>(&instruction))
        if (StringRef name = call->getCalledOperand()->getName();
            name.consume_front("llvm.nvvm."))
          waits |= replaceIntrinsic(*call, name, thread);
    if (waits)
      define(kernel->getName() + kWaitsSuffix, 1);
    kernel->setCallingConv(CallingConv::C);
    kernel->setLinkage(GlobalValue::InternalLinkage);
    kernel->addFnAttr(kPlainLoopsAttr);
    defineThread(*kernel)->addFnAttr(kPlainLoopsAttr);
  }
}
