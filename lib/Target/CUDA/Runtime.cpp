//===- Runtime.cpp - The host's side of a GPU object ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// All state is in a record of 64-bit fields, so arenas are independent. A
// status in it makes each later step do nothing, until the run returns that
// status.

#include "Runtime.h"

#include "DriverAPI.h"
#include "QNN/Runtime/qnn_threads.h"
#include "QNN/Support/Bits.h"
#include "QNN/Support/DeviceABI.h"
#include "QNN/Target/LLVM/Dispatch.h"
#include "llvm/IR/Module.h"

#include <dlfcn.h>

using namespace llvm;
using mlir::qnn::Bits;
using mlir::qnn::RunStatus;
using mlir::qnn::TensorInfo;
using mlir::qnn::when;
namespace device_abi = mlir::qnn::device_abi;
namespace cuda = mlir::qnn::cuda;

namespace {
#define QNN_FIELD(NAME, SUFFIX) k##NAME,
enum Field : uint8_t {
  /// Tells a record that `NAME_init` has seen from garbage.
  kTag,
  kStatus,
  kMessage,
  /// Whether the state on the device has been initialized.
  kHasState,
  kDevice,
  kContext,
  kModule,
  kMemory,
  kFirstFunction,
  kBeforeFunctions = kFirstFunction - 1,
  QNN_DRIVER_FUNCTIONS(QNN_FIELD) kFirstKernel
};

#define QNN_NAME(NAME, SUFFIX) StringLiteral("cu" #NAME SUFFIX),
constexpr StringLiteral kFunctionNames[] = {QNN_DRIVER_FUNCTIONS(QNN_NAME)};

class RuntimeBuilder {
public:
  RuntimeBuilder(Module &module, const cuda::DevicePlan &plan)
      : module(module), plan(plan), b(module.getContext()) {}

  void defineAll();

private:
  /// Its first parameter is the record. `body` gives the result, if any.
  Function *define(const Twine &name, Type *result, ArrayRef<Type *> others,
                   function_ref<Value *(ArrayRef<Value *>)> body);
  Function *takeFromModel(StringRef suffix);

  Bits wrap(Value *value) { return {b, value}; }
  Value *locate(int64_t field) {
    return b.CreateConstGEP1_64(b.getInt64Ty(), record, field);
  }
  Bits get(int64_t field) {
    return wrap(b.CreateLoad(b.getInt64Ty(), locate(field)));
  }
  Value *getPointer(int64_t field) {
    return b.CreateLoad(b.getPtrTy(), locate(field));
  }
  void set(int64_t field, int64_t value) {
    b.CreateStore(b.getInt64(value), locate(field));
  }
  Value *getEntry(Value *list, size_t index) {
    return b.CreateLoad(b.getPtrTy(),
                        b.CreateConstGEP1_64(b.getPtrTy(), list, index));
  }
  Value *allocate(size_t words);
  Bits isSound() { return get(kStatus) == 0; }
  Bits getTag();

  void fail(RunStatus status, const Twine &message);
  Bits callDriver(Field function, ArrayRef<Value *> arguments);
  void attempt(Field function, ArrayRef<Value *> arguments,
               RunStatus status = mlir::qnn::kDeviceFailed);
  /// The same for a function whose first argument receives `field`.
  void obtain(int64_t field, Field function, ArrayRef<Value *> arguments,
              RunStatus status = mlir::qnn::kDeviceFailed);

  void openDriver();
  void fillDevice();
  void defineDeviceABI();
  void defineUpkeep();
  Value *countBytes(const TensorInfo &tensor, Value *shapes, size_t index);
  Value *infer(Function *model, ArrayRef<Value *> arguments);
  void defineRun(StringRef suffix);

  Module &module;
  const cuda::DevicePlan &plan;
  IRBuilder<> b;
  Value *record = nullptr;
  GlobalVariable *image = nullptr;
  Function *init = nullptr, *release = nullptr, *prepare = nullptr;
};
} // namespace

cuda::DevicePlan::DevicePlan(const ModelInfo &info,
                             std::vector<std::string> kernels)
    : info(info), kernels(std::move(kernels)), bytes(info.arenaBytes) {
  auto place = [&](uint64_t size) {
    auto offset = static_cast<int64_t>(alignTo(bytes, device_abi::kAlignment));
    bytes = offset + static_cast<int64_t>(size);
    return offset;
  };
  constants = place(info.constantBytes);
  for (const TensorInfo &input : info.signature.inputs)
    inputs.push_back(place(input.getNumBytes()));
  for (const TensorInfo &output : info.signature.outputs)
    outputs.push_back(place(output.getNumBytes()));
}

int64_t cuda::DevicePlan::getRecordBytes() const {
  return static_cast<int64_t>(
      alignTo(sizeof(int64_t) * (kFirstKernel + kernels.size()),
              device_abi::kAlignment));
}

Function *
RuntimeBuilder::define(const Twine &name, Type *result, ArrayRef<Type *> others,
                       function_ref<Value *(ArrayRef<Value *>)> body) {
  SmallVector<Type *> types{b.getPtrTy()};
  append_range(types, others);
  auto *function = cast<Function>(
      module
          .getOrInsertFunction(name.str(),
                               FunctionType::get(result, types, false))
          .getCallee());
  function->setDoesNotThrow();
  if (function->getName().contains('.'))
    function->setLinkage(GlobalValue::InternalLinkage);
  b.SetInsertPoint(BasicBlock::Create(b.getContext(), "", function));
  SmallVector<Value *> arguments(make_pointer_range(function->args()));
  record = arguments.front();
  b.CreateRet(body(ArrayRef(arguments).drop_front()));
  return function;
}

Function *RuntimeBuilder::takeFromModel(StringRef suffix) {
  Function *function = module.getFunction(
      mlir::qnn::getPartName(plan.info.name, 0) + suffix.str());
  function->setLinkage(GlobalValue::InternalLinkage);
  return function;
}

Value *RuntimeBuilder::allocate(size_t words) {
  BasicBlock &entry = b.GetInsertBlock()->getParent()->getEntryBlock();
  return IRBuilder<>(&entry, entry.begin())
      .CreateAlloca(ArrayType::get(b.getInt64Ty(), words));
}

/// Neither another model's record nor a copy of this one has it.
Bits RuntimeBuilder::getTag() {
  constexpr int64_t kOddMixer = 0x2545f4914f6cdd1d;
  return wrap(b.CreatePtrToInt(record, b.getInt64Ty())) * kOddMixer +
         wrap(b.CreatePtrToInt(image, b.getInt64Ty()));
}

void RuntimeBuilder::fail(RunStatus status, const Twine &message) {
  set(kStatus, status);
  b.CreateStore(b.CreateGlobalString(message.str()), locate(kMessage));
}

Bits RuntimeBuilder::callDriver(Field function, ArrayRef<Value *> arguments) {
  auto *type = FunctionType::get(
      b.getInt32Ty(),
      to_vector(map_range(arguments, std::mem_fn(&Value::getType))), false);
  return wrap(b.CreateCall(type, getPointer(function), arguments));
}

void RuntimeBuilder::attempt(Field function, ArrayRef<Value *> arguments,
                             RunStatus status) {
  when(isSound(), [&] {
    Bits result = callDriver(function, arguments);
    when(result != cuda::kSuccess, [&] {
      fail(status, kFunctionNames[function - kFirstFunction] + " failed");
      when(result == cuda::kOutOfMemory,
           [&] { set(kStatus, mlir::qnn::kNoDeviceMemory); });
      Value *text = allocate(1);
      when(callDriver(kGetErrorString, {result.get(), text}) == cuda::kSuccess,
           [&] {
             b.CreateStore(b.CreateLoad(b.getPtrTy(), text), locate(kMessage));
           });
    });
  });
}

void RuntimeBuilder::obtain(int64_t field, Field function,
                            ArrayRef<Value *> arguments, RunStatus status) {
  SmallVector<Value *> all{locate(field)};
  append_range(all, arguments);
  attempt(function, all, status);
  when(~isSound(), [&] { set(field, 0); });
}

void RuntimeBuilder::openDriver() {
  Type *pointer = b.getPtrTy();
  Value *library = b.CreateCall(
      module.getOrInsertFunction("dlopen", pointer, pointer, b.getInt32Ty()),
      {b.CreateGlobalString(cuda::kDriverLibrary), b.getInt32(RTLD_NOW)});
  when(wrap(b.CreateIsNull(library)), [&] {
    fail(mlir::qnn::kNoDevice,
         "cannot open " + cuda::kDriverLibrary + ", which is NVIDIA's driver");
  });
  for (size_t number : seq(std::size(kFunctionNames))) {
    StringRef name = kFunctionNames[number];
    when(isSound(), [&] {
      Value *function = b.CreateCall(
          module.getOrInsertFunction("dlsym", pointer, pointer, pointer),
          {library, b.CreateGlobalString(name)});
      b.CreateStore(function,
                    locate(kFirstFunction + static_cast<int64_t>(number)));
      when(wrap(b.CreateIsNull(function)), [&] {
        fail(mlir::qnn::kNoDevice, "NVIDIA's driver lacks " + name);
      });
    });
  }
  attempt(kInit, b.getInt32(0), mlir::qnn::kNoDevice);
  obtain(kDevice, kDeviceGet, b.getInt32(0), mlir::qnn::kNoDevice);
  obtain(kContext, kDevicePrimaryCtxRetain, get(kDevice).resize(32).get(),
         mlir::qnn::kNoDevice);
}

void RuntimeBuilder::fillDevice() {
  obtain(kModule, kModuleLoadData, image);
  for (auto [number, name] : enumerate(plan.kernels))
    obtain(kFirstKernel + static_cast<int64_t>(number), kModuleGetFunction,
           {getPointer(kModule), b.CreateGlobalString(name)});
  obtain(kMemory, kMemAlloc, b.getInt64(plan.bytes));
  if (GlobalVariable *constants =
          module.getGlobalVariable(device_abi::kConstants)) {
    constants->setLinkage(GlobalValue::PrivateLinkage);
    attempt(kMemcpyHtoD, {(get(kMemory) + plan.constants).get(), constants,
                          b.getInt64(plan.info.constantBytes)});
  }
}

void RuntimeBuilder::defineDeviceABI() {
  Type *word = b.getInt64Ty();
  auto defineIfUsed = [&](StringRef name, Type *result, size_t words,
                          function_ref<Value *(ArrayRef<Value *>)> body) {
    if (module.getFunction(name))
      define(name, result, SmallVector<Type *>(words, word), body);
  };
  defineIfUsed(device_abi::kMemory, b.getPtrTy(), 0,
               [&](auto) { return getPointer(kMemory); });
  defineIfUsed(device_abi::kIsSound, b.getInt1Ty(), 0,
               [&](auto) { return isSound().get(); });
  defineIfUsed(device_abi::kRead, word, 2, [&](ArrayRef<Value *> x) {
    Value *value = allocate(1);
    b.CreateStore(b.getInt64(0), value);
    attempt(kMemcpyDtoH, {value, x[0], x[1]});
    return b.CreateLoad(word, value);
  });
  defineIfUsed(device_abi::kWrite, b.getVoidTy(), 3, [&](ArrayRef<Value *> x) {
    Value *value = allocate(1);
    b.CreateStore(x[2], value);
    attempt(kMemcpyHtoD, {x[0], value, x[1]});
    return nullptr;
  });
  defineIfUsed(device_abi::kLaunch, b.getVoidTy(), 8, [&](ArrayRef<Value *> x) {
    SmallVector<Value *> arguments{b.CreateLoad(
        b.getPtrTy(), b.CreateGEP(word, locate(kFirstKernel), x.front()))};
    for (Value *size : x.drop_front().drop_back())
      arguments.push_back(b.CreateTrunc(size, b.getInt32Ty()));
    Value *null = ConstantPointerNull::get(b.getPtrTy());
    arguments.append(
        {b.getInt32(0), null, b.CreateIntToPtr(x.back(), b.getPtrTy()), null});
    attempt(kLaunchKernel, arguments);
    // A launch returns at once, which would leave a profile nothing to time.
    if (plan.isProfiled)
      attempt(kCtxSynchronize, {});
    return nullptr;
  });
}

void RuntimeBuilder::defineUpkeep() {
  const std::string &name = plan.info.name;
  auto whenKnown = [&](function_ref<void()> body) {
    when(wrap(b.CreateIsNotNull(record)),
         [&] { when(get(kTag) == getTag(), body); });
  };
  init = define(name + "_init", b.getVoidTy(), {}, [&](auto) {
    when(get(kTag) != getTag(), [&] {
      b.CreateMemSet(record, b.getInt8(0), plan.getRecordBytes(), MaybeAlign());
      b.CreateStore(getTag().get(), locate(kTag));
    });
    set(kHasState, 0);
    return nullptr;
  });
  define(name + "_error", b.getPtrTy(), {}, [&](auto) {
    Value *text = allocate(1);
    b.CreateStore(b.CreateGlobalString(""), text);
    whenKnown([&] {
      when(~isSound(), [&] { b.CreateStore(getPointer(kMessage), text); });
    });
    return b.CreateLoad(b.getPtrTy(), text);
  });
  auto freeAll = [&] {
    when(callDriver(kCtxPushCurrent, getPointer(kContext)) == cuda::kSuccess,
         [&] {
           when(get(kMemory) != 0,
                [&] { callDriver(kMemFree, get(kMemory).get()); });
           when(get(kModule) != 0,
                [&] { callDriver(kModuleUnload, getPointer(kModule)); });
           callDriver(kCtxPopCurrent, allocate(1));
         });
    callDriver(kDevicePrimaryCtxRelease, get(kDevice).resize(32).get());
    for (Field field : {kHasState, kContext, kModule, kMemory})
      set(field, 0);
  };
  release = define(name + "_release", b.getVoidTy(), {}, [&](auto) {
    whenKnown([&] { when(get(kContext) != 0, freeAll); });
    return nullptr;
  });
  // It gives whether it has made the context current.
  prepare = define("qnn.device.prepare", b.getInt1Ty(), {}, [&](auto) {
    when(get(kTag) != getTag(), [&] { b.CreateCall(init, record); });
    set(kStatus, 0);
    when(get(kContext) == 0, [&] { openDriver(); });
    attempt(kCtxPushCurrent, getPointer(kContext));
    Bits isCurrent = isSound();
    when(get(kMemory) == 0, [&] { fillDevice(); });
    when(isSound() & (get(kHasState) == 0), [&] {
      b.CreateCall(takeFromModel("_init"), record);
      set(kHasState, 1);
    });
    return isCurrent.get();
  });
}

/// Without `shapes`, the greatest. None for a shape that the model will refuse.
Value *RuntimeBuilder::countBytes(const TensorInfo &tensor, Value *shapes,
                                  size_t index) {
  if (!shapes)
    return b.getInt64(tensor.getNumBytes());
  Bits bytes = wrap(b.getInt64(tensor.elementType.bytes));
  for (auto [axis, greatest] : enumerate(tensor.shape)) {
    Bits size = wrap(b.CreateLoad(
        b.getInt64Ty(),
        b.CreateConstGEP1_64(b.getInt64Ty(), getEntry(shapes, index), axis)));
    bytes = bytes * size.unless(~size.isBelow(greatest + 1), 0);
  }
  return bytes.get();
}

/// Calls `model` on the device's copies of the buffers, and gives its status.
Value *RuntimeBuilder::infer(Function *model, ArrayRef<Value *> given) {
  bool hasShapes = given.size() == 5;
  size_t outputList = hasShapes ? 2 : 1;
  auto copy = [&](Field direction, size_t list, ArrayRef<TensorInfo> tensors,
                  ArrayRef<int64_t> offsets) {
    for (size_t i : seq(tensors.size())) {
      Value *bytes =
          countBytes(tensors[i], hasShapes ? given[list + 1] : nullptr, i);
      Value *host = getEntry(given[list], i),
            *device = (get(kMemory) + offsets[i]).get();
      bool isInput = direction == kMemcpyHtoD;
      when(wrap(bytes) != 0, [&] {
        attempt(direction,
                {isInput ? device : host, isInput ? host : device, bytes});
      });
    }
  };
  auto listAddresses = [&](ArrayRef<int64_t> offsets) {
    Value *list = allocate(offsets.size());
    for (auto [i, offset] : enumerate(offsets))
      b.CreateStore((get(kMemory) + offset).get(),
                    b.CreateConstGEP1_64(b.getInt64Ty(), list, i));
    return list;
  };
  copy(kMemcpyHtoD, 0, plan.info.signature.inputs, plan.inputs);
  SmallVector<Value *> arguments{record};
  append_range(arguments, given);
  arguments[1] = listAddresses(plan.inputs);
  arguments[1 + outputList] = listAddresses(plan.outputs);
  Value *status = b.CreateCall(model, arguments);
  if (plan.isProfiled) {
    auto getField = [&](size_t offset) {
      return getEntry(given.back(), offset / sizeof(void *));
    };
    b.CreateCall(
        FunctionType::get(b.getVoidTy(), {b.getPtrTy(), b.getInt32Ty()}, false),
        getField(offsetof(qnn_profiled_threads, enter_layer)),
        {getField(offsetof(qnn_profiled_threads, profiler)), b.getInt32(-1)});
  }
  when(wrap(status) == 0, [&] {
    copy(kMemcpyDtoH, outputList, plan.info.signature.outputs, plan.outputs);
  });
  attempt(kCtxSynchronize, {});
  return status;
}

void RuntimeBuilder::defineRun(StringRef suffix) {
  Function *model = takeFromModel(suffix);
  define(plan.info.name + suffix, b.getInt32Ty(),
         model->getFunctionType()->params().drop_front(),
         [&](ArrayRef<Value *> given) {
           Value *status = allocate(1);
           b.CreateStore(b.getInt32(mlir::qnn::kBadArena), status);
           Bits address = wrap(b.CreatePtrToInt(record, b.getInt64Ty()));
           when((address != 0) &
                    ((address & (device_abi::kAlignment - 1)) == 0),
                [&] {
                  Bits isCurrent = wrap(b.CreateCall(prepare, record));
                  when(isSound(),
                       [&] { b.CreateStore(infer(model, given), status); });
                  when(isCurrent,
                       [&] { callDriver(kCtxPopCurrent, allocate(1)); });
                  when(~isSound(), [&] {
                    b.CreateCall(release, record);
                    b.CreateStore(get(kStatus).resize(32).get(), status);
                  });
                });
           return b.CreateLoad(b.getInt32Ty(), status);
         });
}

void RuntimeBuilder::defineAll() {
  Constant *bytes = ConstantDataArray::getString(b.getContext(), plan.image);
  image = new GlobalVariable(module, bytes->getType(), /*isConstant=*/true,
                             GlobalValue::PrivateLinkage, bytes,
                             "qnn.device.image");
  image->setAlignment(Align(sizeof(uint64_t)));
  defineDeviceABI();
  defineUpkeep();
  defineRun("_run");
  if (plan.info.signature.takesShapes)
    defineRun("_run_shaped");
  Function *size = takeFromModel("_arena_size");
  size->deleteBody();
  size->setName(plan.info.name + "_arena_size");
  b.SetInsertPoint(BasicBlock::Create(b.getContext(), "", size));
  b.CreateRet(b.getInt64(plan.getRecordBytes()));
}

void cuda::defineRuntime(Module &module, const DevicePlan &plan) {
  RuntimeBuilder(module, plan).defineAll();
}
