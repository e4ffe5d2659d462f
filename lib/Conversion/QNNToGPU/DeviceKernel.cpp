//===- DeviceKernel.cpp - A product's function and epilogue ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "DeviceKernel.h"

#include "QNN/Conversion/Common/DenseView.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::to_gpu;

/// A thread repeats the followers for each of its sums, so they are bounded.
static constexpr int64_t kMostScalarOps = 128;

bool to_gpu::isFixedAndNotEmpty(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.hasStaticShape() && tensor.getNumElements() != 0;
}

static bool isPlainOperand(Type type) {
  return type == getSignless(type) &&
         (type.isIntOrIndexOrFloat() || isFixedAndNotEmpty(type));
}

/// Whether each result of `op` needs only the same element of `source`.
static bool canFollow(Operation *op, Value source) {
  if (isa<tensor::BitcastOp>(op))
    return getSignless(source.getType()) ==
           getSignless(op->getResult(0).getType());
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!generic || !isElementwiseGeneric(op) ||
      generic.payloadUsesValueFromOperand(generic.getDpsInitOperand(0)) ||
      getTensorType(source).getShape() !=
          getTensorType(op->getResult(0)).getShape())
    return false;
  bool arePlain = llvm::all_of(op->getOperandTypes(), isPlainOperand);
  visitUsedValuesDefinedAbove(op->getRegions(), [&](OpOperand *use) {
    Type type = use->get().getType();
    arePlain &=
        isPlainOperand(type) &&
        (!isa<TensorType>(type) || isa<tensor::ExtractOp>(use->getOwner()));
  });
  return arePlain;
}

static SmallVector<Operation *> findChain(Operation *product) {
  SmallVector<Operation *> chain{product};
  int64_t scalarOps = 0;
  while (!chain.back()->use_empty() &&
         llvm::all_equal(chain.back()->getUsers())) {
    Operation *user = *chain.back()->user_begin();
    if (user->getBlock() != product->getBlock() ||
        !canFollow(user, chain.back()->getResult(0)))
      break;
    user->walk([&](Operation *) { ++scalarOps; });
    if (scalarOps > kMostScalarOps)
      break;
    chain.push_back(user);
  }
  return chain;
}

DeviceKernel::DeviceKernel(Operation *product)
    : chain(findChain(product)),
      builder(product->getLoc(), OpBuilder(product->getContext())) {
  MemRefType type = getBufferType(chain.back()->getResult(0).getType());
  function = func::FuncOp::create(product->getLoc(), "kernel",
                                  builder.getFunctionType(type, {}));
  function->setPrivate();
  builder.setInsertionPointToStart(function->addEntryBlock());
  output = function->getArgument(0);
}

Value DeviceKernel::addInput(Value outer) {
  Type type = outer.getType();
  if (!isa<TensorType>(type) && matchPattern(outer, m_Constant()))
    return builder.clone(*outer.getDefiningOp())->getResult(0);
  Value &argument = inputs[outer];
  if (!argument)
    argument = function->front().insertArgument(
        inputs.size() - 1, isa<TensorType>(type) ? getBufferType(type) : type,
        builder.getLoc());
  return argument;
}

Scalar DeviceKernel::load(Value tensor, Scalars indices) {
  Value buffer = addInput(tensor);
  Scalar element = builder.wrap(
      memref::LoadOp::create(builder, buffer, builder.toValues(indices)));
  if (element.getType().isFloat() || element.getType().width >= 32)
    return element;
  return getElementType(tensor).isUnsignedInteger() ? element.zeroExtend(kI32)
                                                    : element.to(kI32);
}

void DeviceKernel::store(Scalar sum, Scalars indices) {
  Values point = builder.toValues(indices);
  Value value = sum.materialize(builder);
  for (auto [source, follower] : llvm::zip(chain, llvm::drop_begin(chain))) {
    auto generic = dyn_cast<linalg::GenericOp>(follower);
    if (!generic)
      continue;
    Values elements;
    for (OpOperand *input : generic.getDpsInputOperands()) {
      Value element = input->get().getDefiningOp() == source
                          ? value
                          : addInput(input->get());
      if (isa<MemRefType>(element.getType()))
        element = memref::LoadOp::create(builder, element,
                                         builder.locate(*input, point));
      elements.push_back(element);
    }
    IRMapping captures;
    visitUsedValuesDefinedAbove(
        generic.getRegion(), generic.getRegion(), [&](OpOperand *use) {
          captures.map(use->get(), addInput(use->get()));
        });
    value = builder.computePoint(generic, point, elements, captures).front();
  }
  memref::StoreOp::create(builder, value, output, point);
}

void DeviceKernel::finish(FunctionPool &pool, const KernelInfo &info) {
  func::ReturnOp::create(builder);
  function->setType(
      builder.getFunctionType(function->front().getArgumentTypes(), {}));
  info.write(*function);
  std::string symbol = ("kernel." + info.description).str();
  llvm::replace(symbol, ' ', '_');
  func::FuncOp callee = pool.intern(std::move(function), symbol);

  builder.setInsertionPoint(chain.back());
  Values operands = llvm::map_to_vector(inputs.keys(), [&](Value input) {
    return isa<TensorType>(input.getType()) ? readAsBuffer(builder, input)
                                            : input;
  });
  Value result = chain.back()->getResult(0);
  operands.push_back(
      memref::AllocOp::create(builder, getBufferType(result.getType())));
  func::CallOp::create(builder, callee, operands);
  result.replaceAllUsesWith(
      takeAsTensor(builder, operands.back(), getTensorType(result)));
  for (Operation *op : llvm::reverse(chain))
    op->erase();
}
