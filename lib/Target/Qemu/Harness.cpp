//===- Harness.cpp - The program around a model ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include "ArmRuntime.h"
#include "IRTemplate.h"
#include "Platform.h"

#include "QNN/Conversion/Common/KernelABI.h"
#include "QNN/Target/LLVM/Linker.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
namespace qnn = mlir::qnn;
using qnn::qemu::MemoryLayout;

static constexpr StringLiteral kProgram = R"(
@memory = internal global [$SIZE x i8] zeroinitializer, align $ALIGNMENT
@inputs = internal constant $INPUTS, align 8
@outputs = internal constant $OUTPUTS, align 8
@input_shapes = internal constant $SHAPES_IN, align 8
@output_shapes = internal constant $SHAPES_OUT, align 8
@threads = internal constant {ptr, ptr, i32, ptr, ptr}
    {ptr @parallel_for, ptr null, i32 $THREADS, ptr @enter_layer, ptr null},
    align 8

declare void @$MODEL_init(ptr)
declare i32 @$MODEL_run(ptr, ptr, ptr, ptr)
declare i32 @$MODEL_run_shaped(ptr, ptr, ptr, ptr, ptr, ptr)

define internal void @transfer_memory(ptr %move) {
entry:
  br label %next
next:
  %done = phi $WORD [0, %entry], [%sum, %check]
  %at = getelementptr i8, ptr @memory, $WORD %done
  %left = sub $WORD $SIZE, %done
  %n = call $WORD %move(ptr %at, $WORD %left)
  %moved = icmp sgt $WORD %n, 0
  br i1 %moved, label %check, label %fail
check:
  %sum = add $WORD %done, %n
  %more = icmp ult $WORD %sum, $SIZE
  br i1 %more, label %next, label %end
fail:
  call void @leave($WORD 2)
  unreachable
end:
  ret void
}

; Tasks run one at a time, the last first.
define internal void @parallel_for(ptr %pool, ptr %task, ptr %closure, i32 %n) {
entry:
  br label %check
check:
  %left = phi i32 [%n, %entry], [%i, %run]
  %more = icmp sgt i32 %left, 0
  br i1 %more, label %run, label %end
run:
  %i = sub i32 %left, 1
  call void %task(ptr %closure, i32 %i)
  br label %check
end:
  ret void
}

define internal void @infer() noinline {
entry:
  call void @transfer_memory(ptr @read_input)
  %arena = getelementptr i8, ptr @memory, $WORD $ARENA
  %flag = load i8, ptr @memory, align 1
  %isFresh = icmp ne i8 %flag, 0
  br i1 %isFresh, label %init, label %run
init:
  call void @$MODEL_init(ptr %arena)
  br label %run
run:
  %status = call i32 @$MODEL_$RUN, ptr @threads)
  %byte = trunc i32 %status to i8
  store i8 %byte, ptr getelementptr (i8, ptr @memory, i32 1), align 1
  br i1 $MARKS_LAYERS, label %mark, label %end
mark:
  call void @enter_layer(ptr null, i32 -1)
  br label %end
end:
  call void @transfer_memory(ptr @write_output)
  ret void
}
)";

/// These are weak, since a model may bring its own.
static constexpr StringLiteral kMemoryFunctions = R"(
; Copies upwards, from %from + (%i & %mask): a mask of 0 repeats one chunk.
define internal void @copy(ptr %to, ptr %from, $WORD %n, $WORD %mask) {
entry:
  br label %chunks
chunks:
  %i = phi $WORD [0, %entry], [%iNext, %chunk]
  %iNext = add $WORD %i, $CHUNK
  %fits = icmp ule $WORD %iNext, %n
  br i1 %fits, label %chunk, label %bytes
chunk:
  %iFrom = and $WORD %i, %mask
  %chunkFrom = getelementptr i8, ptr %from, $WORD %iFrom
  %chunkTo = getelementptr i8, ptr %to, $WORD %i
  %vector = load <$CHUNK x i8>, ptr %chunkFrom, align 1
  store <$CHUNK x i8> %vector, ptr %chunkTo, align 1
  br label %chunks
bytes:
  %j = phi $WORD [%i, %chunks], [%jNext, %byte]
  %more = icmp ult $WORD %j, %n
  br i1 %more, label %byte, label %end
byte:
  %jFrom = and $WORD %j, %mask
  %byteFrom = getelementptr i8, ptr %from, $WORD %jFrom
  %byteTo = getelementptr i8, ptr %to, $WORD %j
  %value = load i8, ptr %byteFrom, align 1
  store i8 %value, ptr %byteTo, align 1
  %jNext = add $WORD %j, 1
  br label %bytes
end:
  ret void
}

define weak ptr @memcpy(ptr %to, ptr %from, $WORD %n) {
  call void @copy(ptr %to, ptr %from, $WORD %n, $WORD -1)
  ret ptr %to
}

define weak ptr @memmove(ptr %to, ptr %from, $WORD %n) {
  call void @move(ptr %to, ptr %from, $WORD %n)
  ret ptr %to
}

define weak ptr @memset(ptr %to, i32 %value, $WORD %n) {
  call void @fill(ptr %to, i32 %value, $WORD %n)
  ret ptr %to
}

define internal void @fill(ptr %to, i32 %value, $WORD %n) {
  %pattern = alloca <$CHUNK x i8>, align $CHUNK
  %byte = trunc i32 %value to i8
  %first = insertelement <$CHUNK x i8> poison, i8 %byte, i32 0
  %all = shufflevector <$CHUNK x i8> %first, <$CHUNK x i8> poison,
                       <$CHUNK x i32> zeroinitializer
  store <$CHUNK x i8> %all, ptr %pattern, align $CHUNK
  call void @copy(ptr %to, ptr %pattern, $WORD %n, $WORD 0)
  ret void
}

define internal void @move(ptr %to, ptr %from, $WORD %n) {
entry:
  %isUpwards = icmp ule ptr %to, %from
  br i1 %isUpwards, label %upwards, label %downwards
upwards:
  call void @copy(ptr %to, ptr %from, $WORD %n, $WORD -1)
  br label %end
downwards:
  %left = phi $WORD [%n, %entry], [%i, %byte]
  %more = icmp ne $WORD %left, 0
  br i1 %more, label %byte, label %end
byte:
  %i = sub $WORD %left, 1
  %byteFrom = getelementptr i8, ptr %from, $WORD %i
  %byteTo = getelementptr i8, ptr %to, $WORD %i
  %value = load i8, ptr %byteFrom, align 1
  store i8 %value, ptr %byteTo, align 1
  br label %downwards
end:
  ret void
}
)";

MemoryLayout::MemoryLayout(const ModelInfo &info) : size(kStatus + 1) {
  auto placeShape = [&](const TensorInfo &tensor) {
    size = alignTo(size, sizeof(int64_t));
    return std::exchange(size, size + tensor.shape.size() * sizeof(int64_t));
  };
  inputShapes = map_to_vector(info.signature.inputs, placeShape);
  outputShapes = map_to_vector(info.signature.outputs, placeShape);
  // Tensors get no more alignment than the C interface asks of a caller.
  auto place = [&](const TensorInfo &tensor) {
    size_t offset =
        alignTo(size, kernel_abi::kAlignment) + tensor.elementType.bytes;
    size = offset + tensor.getNumBytes();
    return offset;
  };
  for (const TensorInfo &input : info.signature.inputs)
    inputs.push_back(place(input));
  for (const TensorInfo &output : info.signature.outputs)
    outputs.push_back(place(output));
  arena = alignTo(size, kernel_abi::kAlignment);
  size = arena + info.arenaBytes;
}

static std::string getPointerArray(ArrayRef<size_t> offsets) {
  std::string text = formatv("[{0} x ptr] [", offsets.size() + 1);
  for (size_t offset : offsets)
    text += formatv("ptr getelementptr (i8, ptr @memory, i64 {0}), ", offset);
  return text + "ptr null]";
}

static Error explainLinkError(Error error) {
  std::string message = toString(std::move(error));
  StringRef rest = StringRef(message).split("undefined symbol: ").second;
  if (rest.empty())
    return createStringError(message);
  return createStringError("cannot run this code, which calls " +
                           rest.split('\n').first +
                           " in the target's runtime library");
}

Expected<std::string> qnn::qemu::linkHarness(StringRef object,
                                             const ModelInfo &info,
                                             const Target &target,
                                             const Emulator &guest,
                                             bool marksLayers) {
  MemoryLayout layout(info);
  bool is64Bit = target.triple.isArch64Bit();
  StringMap<std::string> values{
      {"MODEL_", info.name + "_"},
      {"THREADS", utostr(info.maxThreads)},
      {"INPUTS", getPointerArray(layout.inputs)},
      {"OUTPUTS", getPointerArray(layout.outputs)},
      {"SHAPES_IN", getPointerArray(layout.inputShapes)},
      {"SHAPES_OUT", getPointerArray(layout.outputShapes)},
      {"RUN", info.signature.takesShapes
                  ? "run_shaped(ptr %arena, ptr @inputs, ptr @input_shapes, "
                    "ptr @outputs, ptr @output_shapes"
                  : "run(ptr %arena, ptr @inputs, ptr @outputs"},
      {"ARENA", utostr(layout.arena)},
      {"SIZE", utostr(layout.size)},
      {"ALIGNMENT", utostr(kernel_abi::kAlignment)},
      {"WORD", is64Bit ? "i64" : "i32"},
      {"CHUNK", utostr(guest.copyBytes)},
      {"MARKS_LAYERS", toStringRef(marksLayers).str()}};
  Platform platform = describePlatform(guest, target, info.layers.size());
  for (const auto &[name, value] : platform.values)
    values[name] = value;
  std::string text = (kProgram + platform.functions + kMemoryFunctions).str();
  bool isArm = target.triple.isARM() || target.triple.isThumb();
  if (isArm)
    text += getEABIMemoryFunctions();
  Expected<std::string> harness = compileTemplate(text, values, target);
  if (!harness)
    return harness.takeError();
  SmallVector<StringRef> objects = {*harness, object};
  std::string arithmetic;
  if (isArm) {
    if (Error error = compileArmArithmetic(target).moveInto(arithmetic))
      return error;
    objects.push_back(arithmetic);
  }
  if (!platform.linkerScript.empty())
    objects.push_back(platform.linkerScript);
  Expected<std::string> program = linkObjects(objects, platform.linkFlags);
  return program ? std::move(program) : explainLinkError(program.takeError());
}
