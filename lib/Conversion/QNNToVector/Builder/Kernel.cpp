//===- Kernel.cpp - A kernel under construction ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Kernel.h"

#include "QNN/Conversion/Common/KernelABI.h"
#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

Value tuned::allocateBuffer(VectorBuilder &b, Type type, const Sizes &sizes) {
  MemRefType buffer = getBufferType(type);
  SmallVector<Value> open;
  for (auto [axis, size] : llvm::enumerate(sizes))
    if (buffer.isDynamicDim(axis))
      open.push_back(size.materialize(b, b.getLoc()));
  return b.emit<memref::AllocOp>(buffer, open);
}

Storage Storage::find(Value tensor, SizeAnalysis &sizes) {
  auto slice = tensor.getDefiningOp<tensor::ExtractSliceOp>();
  if (slice && isOpen(slice.getType()) && !isOpen(slice.getSourceType()) &&
      slice.hasZeroOffset() && slice.hasUnitStride() &&
      slice.getDroppedDims().none())
    tensor = slice.getSource();
  return {tensor, sizes.get(tensor)};
}

Kernel::Kernel(OpResult result, const TargetHooks &hooks, SizeAnalysis &sizes,
               std::optional<Destination> destination)
    : replaced(result), op(result.getOwner()), callLocation(op->getLoc()),
      hooks(hooks), sizes(sizes), builder(op->getLoc(), op->getContext()) {
  // The sizes of the constants and the scratch are set at the end.
  Type bytes = MemRefType::get(ShapedType::kDynamic, builder.getI8Type());
  function = func::FuncOp::create(
      op->getLoc(), "kernel",
      builder.getFunctionType(
          {destination ? destination->type : getBufferType(replaced.getType()),
           bytes, builder.getI32Type(), builder.getI32Type()},
          {}));
  function->setPrivate();
  Block *entry = function->addEntryBlock();
  builder.setInsertionPointToStart(entry);
  builder.readSize = [this](const Size &size) { return readSize(size); };
  sink.array = flatten(entry->getArgument(0),
                       destination ? destination->sizes : sizes.get(result));
  scratchArgument = entry->getArgument(1);
  separateConstants();
  if (destination) {
    // As data, so that the parts of a concatenation can share one kernel.
    Array first = addConstant<int32_t>(
        builder.getI32Type(), static_cast<int32_t>(destination->firstChannel));
    sink.firstChannel = Index(builder.emit<arith::IndexCastUIOp>(
        builder.getIndexType(), builder.loadScalar(first, 0)));
    sink.rowStride = destination->type.getShape().back();
  }
}

Array Kernel::flatten(Value memref, const Sizes &shape) {
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(&function->front());
  auto type = cast<MemRefType>(memref.getType());
  int64_t size = multiplySizes(shape.getGreatest());
  return {builder.emit<memref::ReinterpretCastOp>(
              MemRefType::get(size, type.getElementType()), memref, 0,
              ArrayRef<int64_t>{size}, ArrayRef<int64_t>{1}),
          type.getElementType()};
}

void Kernel::keepIn(const Array &scratch, Value tensor,
                    function_ref<void()> emit) {
  llvm::SaveAndRestore redirected(sink, {scratch, std::nullopt, 0});
  // The two may differ in their elements.
  llvm::SaveAndRestore ownSpill(spill, {});
  emit();
  kept[tensor] = scratch;
}

void Kernel::restrictTo(const RowWindow &rows, function_ref<void()> emit) {
  llvm::SaveAndRestore<std::optional<RowWindow>> restricted(window, rows);
  llvm::SaveAndRestore ownScratch(scratchEnd);
  llvm::SaveAndRestore ownSpill(spill, {});
  bool wasExact = std::exchange(info.readsExactly, false);
  hasReadInput = false;
  emit();
  info.readsExactly = wasExact && (info.readsExactly || !hasReadInput);
}

Array Kernel::addInput(Value tensor) {
  if (Array array = kept.lookup(skipReshapes(tensor)))
    return array;
  hasReadInput = true;
  auto [entry, isNew] = inputs.try_emplace(tensor);
  if (isNew)
    entry->second = flatten(
        function->front().insertArgument(
            inputs.size() - 1, getBufferType(tensor.getType()), op->getLoc()),
        sizes.get(tensor));
  return entry->second;
}

Value Kernel::readSize(const Size &size) {
  auto find = [](auto &list, const Size &key) {
    auto *entry = llvm::find_if(
        list, [&](const auto &other) { return other.first == key; });
    return entry == list.end() ? Value() : entry->second;
  };
  if (Value known = find(knownSizes, size))
    return known;
  Index sum = size.getConstantPart();
  for (const auto &[product, factor] : size.getProducts()) {
    if (!find(sizeArguments, product))
      sizeArguments.emplace_back(product,
                                 function->front().insertArgument(
                                     inputs.size() + sizeArguments.size(),
                                     builder.getIndexType(), op->getLoc()));
    sum = sum + Index(find(sizeArguments, product)) * factor;
  }
  VectorBuilder entry(op->getLoc(), op->getContext());
  entry.setInsertionPointToStart(&function->front());
  return knownSizes.emplace_back(size, entry.materialize(sum)).second;
}

void Kernel::storeResults(const Index &index, Value vector, int64_t first,
                          int64_t count, const std::optional<Index> &limit) {
  auto storeAll = [&] {
    hooks.storeLanes(builder, sink.array, index, vector, first, count);
  };
  if (!limit)
    return storeAll();
  if (!spill)
    spill = addScratch(sink.array.element, getMachine().getVectorBytes());
  auto storeSome = [&] {
    hooks.storeLanes(builder, spill, 0, vector, first, count);
    builder.loop(0, *limit, 1, [&](const Index &lane) {
      builder.store(sink.array, index + lane, builder.load(spill, lane, 1));
    });
  };
  Value some = builder.materialize(*limit);
  builder.when(builder.isLess(some, builder.like(some, count)), storeSome,
               storeAll);
}

void Kernel::separateConstants() {
  constants.emplace_back().first = function->front().insertArgument(
      scratchArgument.getArgNumber() - 1,
      MemRefType::get(ShapedType::kDynamic, builder.getI8Type()), op->getLoc());
}

Array Kernel::addBytes(Type element, ArrayRef<char> bytes) {
  auto &[argument, block] = constants.back();
  int64_t start = roundUp(static_cast<int64_t>(block.size()),
                          getMachine().getVectorBytes());
  block.resize(start);
  block.insert(block.end(), bytes.begin(), bytes.end());
  // A block that is shorter than a vector is aligned less.
  return {argument, getSignless(element), start, 0,
          std::min(getMachine().getVectorBytes(),
                   ceilPowerOf2(static_cast<int64_t>(block.size())))};
}

Array Kernel::addConstant(const TensorData &data) {
  return addBytes(data.getElementType(), data.getBytes());
}

std::pair<Array, TensorData> Kernel::addZeros(RankedTensorType type) {
  Array array = addBytes(type.getElementType(), {});
  SmallVector<char, 0> &block = constants.back().second;
  block.append(type.getNumElements() * getElementBytes(array.element), 0);
  return {array, TensorData::over(
                     type, MutableArrayRef(block).drop_front(array.start))};
}

Array Kernel::addScratch(Type element, int64_t count) {
  int64_t start = scratchEnd;
  scratchEnd +=
      roundUp(count * getElementBytes(element), kernel_abi::kAlignment);
  scratchBytes = std::max(scratchBytes, scratchEnd);
  return {scratchArgument, element, start, 0, kernel_abi::kAlignment};
}

std::pair<Index, Index> Kernel::getShare(const Size &tasks) {
  // The caller shares out a fixed number of tasks, so an open number is cut
  // into this many parts.
  constexpr int64_t kParts = 64;
  info.tasks = tasks.asConstant().value_or(kParts);
  auto getBound = [&](unsigned number) {
    if (info.tasks == 1)
      return Index(number);
    Index part(builder.emit<arith::IndexCastUIOp>(
        builder.getIndexType(),
        function->getArgument(scratchArgument.getArgNumber() + 1 + number)));
    if (!tasks.isOpen())
      return part;
    // In two steps, which cannot overflow.
    Index count(builder.materialize(tasks));
    Index whole = builder.times(part, builder.div(count, kParts));
    return whole +
           builder.div(builder.times(part, builder.rem(count, kParts)), kParts);
  };
  Index begin = getBound(0);
  return {begin, getBound(1)};
}

/// The part of `axis` that lies in `window`: its start and its length.
static std::pair<Index, Index> getPart(const WorkAxis &axis,
                                       const std::optional<RowWindow> &window) {
  if (!window || !axis.goesDown)
    return {0, axis.extent};
  Size perRow = axis.extent.floorDiv(window->height);
  return {window->first * perRow, window->count * perRow};
}

Index Kernel::getLength(const WorkAxis &axis, const Index &start) {
  if (axis.movesBack)
    return axis.size;
  auto [first, length] = getPart(axis, window);
  return builder.min(axis.size, first + length - start);
}

void Kernel::forEachRangeInWindow(ArrayRef<WorkAxis> axes,
                                  SmallVector<Index> starts, RangeBody compute,
                                  RangeBody prepare) {
  if (starts.size() == axes.size())
    return compute(starts);
  starts.push_back(0);
  if (prepare && starts.size() == axes.size())
    prepare(starts);
  const WorkAxis &axis = axes[starts.size() - 1];
  std::pair<Index, Index> part = getPart(axis, window);
  builder.loop(
      0, builder.divideUp(part.second, axis.size), 1, [&](const Index &piece) {
        starts.back() =
            part.first +
            (axis.movesBack ? builder.placePiece(piece, axis.size, part.second)
                            : piece * axis.size);
        forEachRangeInWindow(axes, starts, compute, prepare);
      });
}

void Kernel::forEachRange(ArrayRef<WorkAxis> axes, RangeBody compute,
                          RangeBody prepare) {
  if (window)
    return forEachRangeInWindow(axes, {}, compute, prepare);
  Sizes counts;
  for (const WorkAxis &axis : axes)
    counts.push_back(axis.extent.ceilDiv(axis.size));
  auto [begin, end] = getShare(counts.getProduct());
  builder.loop(begin, end, 1, [&, &begin = begin](const Index &task) {
    SmallVector<Index> starts = builder.delinearize(task, counts);
    for (auto [start, axis] : llvm::zip_equal(starts, axes))
      start = axis.movesBack ? builder.placePiece(start, axis.size, axis.extent)
                             : start * axis.size;
    if (prepare) {
      Value isFirst = builder.isEqual(starts.back(), 0);
      builder.when(
          builder.emit<arith::OrIOp>(isFirst, builder.isEqual(task, begin)),
          [&] { prepare(starts); });
    }
    compute(starts);
  });
}

Value Kernel::storeConstants(SmallVector<char, 0> block, SymbolTable &symbols) {
  auto size = static_cast<int64_t>(block.size());
  int64_t alignment =
      std::min(ceilPowerOf2(size - kernel_abi::kOverreadBytes),
               getMachine().savesMemory ? getMachine().getVectorBytes()
                                        : kernel_abi::kAlignment);
  auto bytes = std::make_shared<SmallVector<char, 0>>(std::move(block));
  auto type = RankedTensorType::get(size, builder.getI8Type());
  OpBuilder outside(op->getContext());
  auto global = memref::GlobalOp::create(
      outside, op->getLoc(), "packed", outside.getStringAttr("private"),
      getBufferType(type),
      TensorData::viewOf(type, *bytes, bytes).toAttribute(),
      /*constant=*/true, outside.getI64IntegerAttr(alignment));
  Value buffer = builder.emit<memref::GetGlobalOp>(global.getType(),
                                                   symbols.insert(global));
  buffer.getDefiningOp()->setAttr(kernel_abi::kSlackAttr,
                                  builder.getUnitAttr());
  return buffer;
}

Value Kernel::createCall(func::FuncOp callee, SymbolTable &symbols,
                         Value buffer) {
  builder.setInsertionPoint(op);
  Location loc = op->getLoc();
  SmallVector<Value> operands = llvm::map_to_vector(
      inputs.keys(), [&](Value input) { return readAsBuffer(builder, input); });
  for (const auto &[size, argument] : sizeArguments)
    operands.push_back(size.materialize(builder, loc));
  for (auto &[argument, block] : constants)
    if (!block.empty())
      operands.push_back(storeConstants(std::move(block), symbols));

  auto resultType = cast<RankedTensorType>(replaced.getType());
  Sizes shape = sizes.get(replaced);
  Value result = buffer ? buffer : allocateBuffer(builder, resultType, shape);
  operands.push_back(result);
  operands.push_back(builder.emit<memref::AllocOp>(
      cast<MemRefType>(callee.getArgumentTypes()[operands.size()])));
  operands.push_back(builder.constant(builder.getI32Type(), 0));
  operands.push_back(builder.constant(builder.getI32Type(), info.tasks));
  func::CallOp::create(builder, callLocation, callee, operands);

  if (buffer)
    return builder.createOrFold<tensor::CastOp>(
        resultType,
        createEmpty(builder, loc, resultType.getElementType(), shape));
  return takeAsTensor(builder, result, resultType);
}

void Kernel::finish(FunctionPool &pool, StringRef name, Value buffer) {
  func::ReturnOp::create(builder, op->getLoc());
  Block &entry = function->front();
  for (auto &[argument, block] : constants) {
    if (block.empty()) {
      entry.eraseArgument(argument.getArgNumber());
      continue;
    }
    block.append(kernel_abi::kOverreadBytes, 0);
    argument.setType(MemRefType::get(static_cast<int64_t>(block.size()),
                                     builder.getI8Type()));
  }
  scratchArgument.setType(
      MemRefType::get(std::max<int64_t>(scratchBytes, 1), builder.getI8Type()));
  function->setType(builder.getFunctionType(entry.getArgumentTypes(), {}));

  info.isTuned = true;
  info.write(*function);
  std::string symbol = ("kernel." + name).str();
  llvm::replace(symbol, ' ', '_');
  llvm::replace(symbol, '?', 'n');
  func::FuncOp callee = pool.intern(std::move(function), symbol);
  replaced.replaceAllUsesWith(createCall(callee, pool.getSymbols(), buffer));
  sizes.forget(op);
  op->erase();
}
