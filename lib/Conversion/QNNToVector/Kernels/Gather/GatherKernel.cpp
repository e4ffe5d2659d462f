//===- GatherKernel.cpp - Rows from computed places -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Kernels/KernelKind.h"

#include "Builder/ScalarBody.h"
#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

/// Smaller tensors are not worth the time to compile a kernel.
static constexpr int64_t kFewestElements = 2048;
static constexpr int64_t kFewestChannels = 4;

namespace {
/// A `linalg.generic` that extracts whole runs of the last dimension, at places
/// that the other dimensions decide: a resize, or the rows of a table. What
/// does not depend on the last dimension stays scalar.
class Gather {
public:
  Gather(linalg::GenericOp op, Sizes shape)
      : op(op), shape(std::move(shape)), last(op.getNumLoops() - 1) {}

  /// Finds the values that vary along the last dimension.
  llvm::Error analyze();
  void emit(Kernel &kernel);
  int64_t countVectorOps() const { return varying.size(); }

private:
  bool isChannel(Value value) const {
    auto index = value.getDefiningOp<linalg::IndexOp>();
    return index && index.getDim() == last;
  }
  Value load(Kernel &kernel, Value tensor, ArrayRef<Index> position,
             bool isRun);
  void emitBody(Kernel &kernel, ArrayRef<Index> position);

  linalg::GenericOp op;
  Sizes shape;
  unsigned last;
  DenseSet<Value> varying;
  int64_t width = 0;
};
} // namespace

static bool isPlain(Value tensor) {
  Type element = getElementTypeOrSelf(tensor);
  return isa<RankedTensorType>(tensor.getType()) &&
         element.isSignlessIntOrFloat() &&
         llvm::is_contained({8U, 16U, 32U, 64U},
                            element.getIntOrFloatBitWidth());
}

llvm::Error Gather::analyze() {
  auto isVarying = [&](Value value) {
    return varying.contains(value) || isChannel(value);
  };
  for (OpOperand *input : op.getDpsInputOperands()) {
    AffineMap map = op.getMatchingIndexingMap(input);
    if (!isPlain(input->get()) || !map.isProjectedPermutation(true) ||
        (!map.getResults().empty() &&
         map.dropResult(map.getNumResults() - 1).isFunctionOfDim(last)))
      return refuse("an input is not read along its own rows");
    if (map.isFunctionOfDim(last))
      varying.insert(op.getMatchingBlockArgument(input));
  }
  for (Operation &scalar : op.getBody()->without_terminator()) {
    ValueRange operands = scalar.getOperands();
    bool varies = llvm::any_of(operands, isVarying);
    if (auto extract = dyn_cast<tensor::ExtractOp>(scalar)) {
      operands = extract.getIndices();
      if (!isPlain(extract.getTensor()) ||
          (varies && (!isChannel(operands.back()) ||
                      llvm::any_of(operands.drop_back(), isVarying))))
        return refuse("it moves elements within the last dimension");
    } else if (!isa<arith::ConstantOp, linalg::IndexOp>(scalar) &&
               (!OpTrait::hasElementwiseMappableTraits(&scalar) ||
                llvm::any_of(operands,
                             [&](Value v) { return isChannel(v); }))) {
      return refuse("'" + scalar.getName().getStringRef() +
                    "' has no vector form with these operands");
    }
    if (llvm::any_of(operands, [&](Value value) {
          return value.getParentBlock() != op.getBody() &&
                 !value.getDefiningOp<arith::ConstantOp>();
        }))
      return refuse("it uses a scalar that is computed elsewhere");
    if (varies)
      varying.insert_range(scalar.getResults());
  }
  if (!varying.contains(op.getBody()->getTerminator()->getOperand(0)))
    return refuse("its results do not vary along the last dimension");
  return llvm::Error::success();
}

Value Gather::load(Kernel &kernel, Value tensor, ArrayRef<Index> position,
                   bool isRun) {
  VectorBuilder &b = kernel.getBuilder();
  if (SplatElementsAttr splat; matchPattern(tensor, m_Constant(&splat))) {
    Value element = b.emit<arith::ConstantOp>(
        cast<TypedAttr>(splat.getSplatValue<Attribute>()));
    return isRun ? b.splat(element, width) : element;
  }
  Storage storage = kernel.findStorage(tensor);
  Index offset;
  for (auto [index, size, stride] :
       llvm::zip_equal(position, storage.sizes, storage.sizes.getStrides()))
    if (size != 1)
      offset = offset + index * stride;
  Array array = kernel.addInput(storage.tensor);
  return isRun ? b.load(array, offset, width) : b.loadScalar(array, offset);
}

void Gather::emitBody(Kernel &kernel, ArrayRef<Index> position) {
  VectorBuilder &b = kernel.getBuilder();
  IRMapping mapping;
  for (OpOperand *input : op.getDpsInputOperands()) {
    SmallVector<Index> own;
    for (AffineExpr index : op.getMatchingIndexingMap(input).getResults()) {
      auto loop = dyn_cast<AffineDimExpr>(index);
      own.push_back(loop ? position[loop.getPosition()] : 0);
    }
    Value argument = op.getMatchingBlockArgument(input);
    mapping.map(argument,
                load(kernel, input->get(), own, varying.contains(argument)));
  }
  auto get = [&](Value value) {
    Value known = mapping.lookupOrNull(value);
    return known ? known : b.clone(*value.getDefiningOp())->getResult(0);
  };

  for (Operation &scalar : op.getBody()->without_terminator()) {
    bool varies = varying.contains(scalar.getResult(0));
    if (auto index = dyn_cast<linalg::IndexOp>(scalar)) {
      mapping.map(index, b.materialize(position[index.getDim()]));
    } else if (auto extract = dyn_cast<tensor::ExtractOp>(scalar)) {
      SmallVector<Index> at;
      for (Value index : extract.getIndices())
        at.emplace_back(get(index));
      mapping.map(extract, load(kernel, extract.getTensor(), at, varies));
    } else {
      SmallVector<Value> inputs;
      for (Value operand : scalar.getOperands())
        inputs.push_back(varies && !varying.contains(operand)
                             ? b.splat(get(operand), width)
                             : get(operand));
      mapping.map(scalar.getResults(),
                  cloneOnVectors(b, scalar, inputs, varies ? width : 0));
    }
  }
  Index offset;
  for (auto [index, stride] : llvm::zip_equal(position, shape.getStrides()))
    offset = offset + index * stride;
  kernel.storeResults(offset, get(op.getBody()->getTerminator()->getOperand(0)),
                      0, width, std::nullopt);
}

void Gather::emit(Kernel &kernel) {
  VectorBuilder &b = kernel.getBuilder();
  width = std::min(floorPowerOf2(shape.back().getLeast()),
                   kernel.getMachine().getVectorBytes());
  kernel.setReadsExactly();
  // An image's task is a row of pixels, so that what they share is hoisted.
  size_t outer = shape.size() > 3 ? shape.size() - 2 : last;
  Sizes tasks = shape.takeFront(outer);
  kernel.forEachRange({{tasks.getProduct()}}, [&](ArrayRef<Index> at) {
    SmallVector<Index> position = b.delinearize(at[0], tasks);
    position.resize(shape.size());
    b.loop(0, outer == last ? 1 : shape[outer], 1, [&](const Index &column) {
      position[outer] = column;
      auto emitPiece = [&](const Index &piece) {
        position[last] = b.placePiece(piece, width, shape.back());
        emitBody(kernel, position);
      };
      Size pieces = shape.back().ceilDiv(width);
      if (pieces != 2)
        return b.loop(0, pieces, 1, emitPiece);
      emitPiece(0);
      emitPiece(1);
    });
  });
}

static bool covers(const Layer &layer) {
  auto op = dyn_cast_if_present<linalg::GenericOp>(layer.op);
  return op && op.getNumReductionLoops() == 0 &&
         !op.getBody()->getOps<tensor::ExtractOp>().empty();
}

static llvm::Expected<KernelPlan> match(const Layer &layer,
                                        const PlanSettings &) {
  auto op = cast<linalg::GenericOp>(layer.op);
  if (op.getNumResults() != 1 || !isPlain(op.getResult(0)) ||
      !op.getIndexingMapsArray().back().isIdentity() ||
      op.payloadUsesValueFromOperand(op.getDpsInitOperand(0)))
    return refuse("it does not fill one tensor of whole bytes in order");
  Sizes shape = layer.sizes.get(op.getResult(0));
  if (shape.size() < 2 || shape.back().getLeast() < kFewestChannels ||
      shape.getProduct().getGreatest() < kFewestElements)
    return refuse("it has under " + Twine(kFewestChannels) + " channels, or " +
                  Twine(kFewestElements) + " elements");
  if (!layer.hooks.getMachine().hasUnalignedScalars)
    return refuse("this target cannot load small pieces from any address");
  bool isBounded =
      llvm::all_of(op.getBody()->getOps<tensor::ExtractOp>(),
                   [&](tensor::ExtractOp extract) {
                     return layer.sizes.get(extract.getTensor()).isBounded();
                   });
  if (!isBounded)
    return refuse("it reads a tensor that is unbounded");
  Gather gather(op, shape);
  if (llvm::Error error = gather.analyze())
    return error;
  const Machine &machine = layer.hooks.getMachine();
  return KernelPlan{
      "gather " + spell({shape.dropBack(1).getProduct(), shape.back()}), "",
      real(shape.getProduct().ceilDiv(machine.lanes) *
           gather.countVectorOps()) /
          machine.opsPerCycle,
      [gather](Kernel &kernel) mutable { gather.emit(kernel); }};
}

const KernelKind tuned::kGatherKind{"gather", "", covers, match};
