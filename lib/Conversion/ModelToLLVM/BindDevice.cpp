//===- BindDevice.cpp - Keeps a model's buffers on a GPU ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Buffers.h"
#include "QNN/Conversion/ModelToLLVM/Passes.h"
#include "QNN/Dialect/QNN/IR/TensorData.h"
#include "QNN/Support/DeviceABI.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/GPU/Utils/GPUUtils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::qnn {
#define GEN_PASS_DEF_QNNBINDDEVICEPASS
#include "QNN/Conversion/ModelToLLVM/Passes.h.inc"
} // namespace mlir::qnn

using namespace mlir;
using namespace mlir::qnn;

/// Makes views and constants again inside `launch`, so that its kernel takes
/// only scalars and whole buffers, which bare pointers can pass.
static void repeatViewsInside(gpu::LaunchOp launch) {
  auto builder = OpBuilder::atBlockBegin(&launch.getBody().front());
  IRMapping copies;
  auto repeat = [&](auto &self, Value value) -> void {
    Operation *op = value.getDefiningOp();
    if (!op || copies.contains(value) || !isViewOrConstant(op))
      return;
    for (Value operand : op->getOperands())
      self(self, operand);
    builder.clone(*op, copies);
  };
  SmallVector<OpOperand *> uses;
  visitUsedValuesDefinedAbove(launch->getRegions(),
                              [&](OpOperand *use) { uses.push_back(use); });
  for (OpOperand *use : uses) {
    repeat(repeat, use->get());
    use->set(copies.lookupOrDefault(use->get()));
  }
}

/// The bits of a scalar, or the address of a buffer, as an i64.
static Value toWord(ImplicitLocOpBuilder &builder, Value value) {
  Type word = builder.getI64Type();
  if (isa<MemRefType>(value.getType()))
    value = memref::ExtractAlignedPointerAsIndexOp::create(builder, value);
  if (value.getType().isIndex())
    return arith::IndexCastOp::create(builder, word, value);
  value = builder.createOrFold<arith::BitcastOp>(
      builder.getIntegerType(value.getType().getIntOrFloatBitWidth()), value);
  return value.getType() == word ? value
                                 : arith::ExtUIOp::create(builder, word, value);
}

static Value fromWord(ImplicitLocOpBuilder &builder, Value word, Type type) {
  if (type.isIndex())
    return arith::IndexCastOp::create(builder, type, word);
  if (unsigned width = type.getIntOrFloatBitWidth(); width < 64)
    word =
        arith::TruncIOp::create(builder, builder.getIntegerType(width), word);
  return builder.createOrFold<arith::BitcastOp>(type, word);
}

static Value createWord(ImplicitLocOpBuilder &builder, int64_t value) {
  return arith::ConstantIntOp::create(builder, value, 64);
}

/// The address of an element, and its bytes.
static SmallVector<Value> locate(ImplicitLocOpBuilder &builder, Value buffer,
                                 ValueRange indices) {
  auto parts = memref::ExtractStridedMetadataOp::create(builder, buffer);
  Value offset = parts.getOffset();
  for (auto [index, stride] : llvm::zip_equal(indices, parts.getStrides()))
    offset = arith::AddIOp::create(
        builder, offset, arith::MulIOp::create(builder, index, stride));
  Value bytes = createWord(
      builder,
      getElementBytes(cast<MemRefType>(buffer.getType()).getElementType()));
  offset = arith::MulIOp::create(builder, toWord(builder, offset), bytes);
  return {arith::AddIOp::create(builder, toWord(builder, parts.getBaseBuffer()),
                                offset),
          bytes};
}

namespace {
class Binder {
public:
  explicit Binder(ModuleOp module)
      : module(module), symbols(module),
        builder(module.getLoc(), module.getContext()),
        recordType(MemRefType::get(1, builder.getI8Type())) {}

  void run();

private:
  Value callRuntime(StringRef name, Type result, ValueRange arguments);
  void takeMemory(func::FuncOp entry);
  void replaceLaunch(gpu::LaunchOp launch);
  bool isOnDevice(Value buffer);
  void replaceHostOp(Operation *op);

  ModuleOp module;
  SymbolTable symbols;
  ImplicitLocOpBuilder builder;
  MemRefType recordType;
  gpu::GPUModuleOp kernels;
  int64_t numKernels = 0;
  /// The one that is being changed. Its last argument is the record.
  func::FuncOp function;
};
} // namespace

Value Binder::callRuntime(StringRef name, Type result, ValueRange arguments) {
  SmallVector<Value> all{function.getArguments().back()};
  llvm::append_range(all, arguments);
  auto callee = symbols.lookup<func::FuncOp>(name);
  if (!callee) {
    callee = func::FuncOp::create(
        module.getLoc(), name,
        builder.getFunctionType(ValueRange(all).getTypes(),
                                result ? TypeRange(result) : TypeRange()));
    callee.setPrivate();
    symbols.insert(callee);
  }
  auto call = func::CallOp::create(builder, callee, all);
  return result ? call.getResult(0) : Value();
}

/// The record takes the place of the arena, which moves to the device.
void Binder::takeMemory(func::FuncOp entry) {
  auto constants = static_cast<int64_t>(llvm::alignTo(
      getIntAttribute(module, kArenaBytesAttr), device_abi::kAlignment));
  auto type =
      MemRefType::get(constants + getIntAttribute(module, kConstantBytesAttr),
                      builder.getI8Type());
  BlockArgument arena = entry.getArguments().back();
  arena.setType(recordType);
  entry.setType(builder.getFunctionType(entry.front().getArgumentTypes(), {}));
  builder.setInsertionPointToStart(&entry.front());
  Value memory = callRuntime(device_abi::kMemory, type, {});
  arena.replaceAllUsesExcept(memory, memory.getDefiningOp());
  entry.walk([&](memref::GetGlobalOp global) {
    IRRewriter rewriter(global);
    rewriter.replaceOp(global, createView(rewriter, global.getLoc(),
                                          global.getType(), memory, constants));
  });
}

void Binder::replaceLaunch(gpu::LaunchOp launch) {
  repeatViewsInside(launch);
  std::string name =
      ("qnn_" + function.getName() + "_" + Twine(numKernels)).str();
  llvm::replace(name, '.', '_');
  SmallVector<Value> operands;
  kernels.getBody()->push_back(outlineKernelFunc(launch, name, operands));

  // The addresses of the arguments come first, and then their values.
  int64_t count = llvm::size(operands);
  auto entry = OpBuilder::atBlockBegin(&function.front());
  Value list = memref::AllocaOp::create(
      entry, launch.getLoc(),
      MemRefType::get(std::max<int64_t>(2 * count, 1), entry.getI64Type()));
  for (auto [number, operand] : llvm::enumerate(operands)) {
    Value first = arith::ConstantIndexOp::create(builder, number);
    Value second = arith::ConstantIndexOp::create(builder, count + number);
    memref::StoreOp::create(builder, locate(builder, list, second).front(),
                            list, first);
    memref::StoreOp::create(builder, toWord(builder, operand), list, second);
  }
  SmallVector<Value> arguments{createWord(builder, numKernels++)};
  for (gpu::KernelDim3 sizes :
       {launch.getGridSizeOperandValues(), launch.getBlockSizeOperandValues()})
    for (Value size : {sizes.x, sizes.y, sizes.z})
      arguments.push_back(toWord(builder, size));
  arguments.push_back(toWord(builder, list));
  callRuntime(device_abi::kLaunch, {}, arguments);
  launch.erase();
}

/// Only the caller's shapes are not.
bool Binder::isOnDevice(Value buffer) {
  auto argument = dyn_cast<BlockArgument>(buffer);
  return !argument || argument.getOwner() != &function.front() ||
         !function.getArgAttr(argument.getArgNumber(), kShapeAttr);
}

void Binder::replaceHostOp(Operation *op) {
  builder.setInsertionPoint(op);
  builder.setLoc(op->getLoc());
  if (auto launch = dyn_cast<gpu::LaunchOp>(op)) {
    replaceLaunch(launch);
  } else if (auto call = dyn_cast<func::CallOp>(op)) {
    if (!symbols.lookup<func::FuncOp>(call.getCallee()).isExternal())
      call.getOperandsMutable().append(function.getArguments().back());
  } else if (auto condition = dyn_cast<scf::ConditionOp>(op)) {
    // After a failure, what a loop waits for may never come.
    condition.getConditionMutable().assign(arith::AndIOp::create(
        builder, condition.getCondition(),
        callRuntime(device_abi::kIsSound, builder.getI1Type(), {})));
  } else if (auto load = dyn_cast<memref::LoadOp>(op);
             load && isOnDevice(load.getMemRef())) {
    Value word =
        callRuntime(device_abi::kRead, builder.getI64Type(),
                    locate(builder, load.getMemRef(), load.getIndices()));
    load.replaceAllUsesWith(fromWord(builder, word, load.getType()));
    load.erase();
  } else if (auto store = dyn_cast<memref::StoreOp>(op);
             store && isOnDevice(store.getMemRef())) {
    SmallVector<Value> arguments =
        locate(builder, store.getMemRef(), store.getIndices());
    arguments.push_back(toWord(builder, store.getValue()));
    callRuntime(device_abi::kWrite, {}, arguments);
    store.erase();
  }
}

void Binder::run() {
  kernels = gpu::GPUModuleOp::create(builder, "qnn.kernels");
  symbols.insert(kernels);
  for (func::FuncOp each : llvm::to_vector(module.getOps<func::FuncOp>())) {
    if (each.isExternal())
      continue;
    function = each;
    if (each.getName() == kModelFunction || each.getName() == kInitFunction)
      takeMemory(each);
    else
      (void)each.insertArgument(each.getNumArguments(), recordType, {},
                                each.getLoc());
    SmallVector<Operation *> ops;
    each.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
      ops.push_back(op);
      return isa<gpu::LaunchOp>(op) ? WalkResult::skip()
                                    : WalkResult::advance();
    });
    for (Operation *op : ops)
      replaceHostOp(op);
  }
  // Only the runtime reads them now.
  if (auto constants = symbols.lookup<memref::GlobalOp>(kConstantsGlobal)) {
    constants.setName(device_abi::kConstants);
    constants.setPublic();
  }
}

namespace {
struct BindDevicePass : qnn::impl::QNNBindDevicePassBase<BindDevicePass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (!findModel(module))
      return signalPassFailure();
    bool arePacked = llvm::all_of(module.getOps<memref::GlobalOp>(),
                                  [](memref::GlobalOp global) {
                                    return global.getName() == kConstantsGlobal;
                                  });
    if (!arePacked || !module->hasAttr(kArenaBytesAttr) ||
        !module.getOps<gpu::GPUModuleOp>().empty()) {
      module.emitError("expected a model with an arena and packed constants, "
                       "and no gpu.module yet");
      return signalPassFailure();
    }
    Binder(module).run();
  }
};
} // namespace
