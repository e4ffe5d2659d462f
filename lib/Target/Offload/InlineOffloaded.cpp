//===- InlineOffloaded.cpp - Undoes outlining -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Target/Offload/Partitioner.h"
#include "QNN/Target/Offload/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::qnn {
#define GEN_PASS_DEF_INLINEOFFLOADEDPASS
#include "QNN/Target/Offload/Passes.h.inc"
} // namespace mlir::qnn

using namespace mlir;
using namespace mlir::qnn;

static void inlineCall(func::CallOp call, func::FuncOp callee) {
  OpBuilder builder(call);
  IRMapping mapping;
  mapping.map(callee.getArguments(), call.getOperands());
  for (Operation &op : callee.front().without_terminator())
    builder.clone(op, mapping);
  call->replaceAllUsesWith(
      llvm::map_to_vector(callee.front().getTerminator()->getOperands(),
                          [&](Value value) { return mapping.lookup(value); }));
  call.erase();
}

/// Unlike `SymbolUserMap`, this allows unregistered ops with regions.
static DenseMap<StringAttr, SmallVector<Operation *>>
findSymbolUsers(ModuleOp module) {
  DenseMap<StringAttr, SmallVector<Operation *>> users;
  module.getBodyRegion().walk<WalkOrder::PreOrder>([&](Operation *op) {
    op->getAttrDictionary().walk([&](FlatSymbolRefAttr symbol) {
      users[symbol.getAttr()].push_back(op);
    });
    return op->hasTrait<OpTrait::SymbolTable>() ? WalkResult::skip()
                                                : WalkResult::advance();
  });
  return users;
}

namespace {

struct InlineOffloadedPass
    : qnn::impl::InlineOffloadedPassBase<InlineOffloadedPass> {
  void runOnOperation() override {
    auto users = findSymbolUsers(getOperation());
    for (auto function :
         llvm::to_vector(getOperation().getOps<func::FuncOp>())) {
      if (!function->hasAttr(kOffloadTargetAttr))
        continue;
      bool hasCalls =
          function.walk([](func::CallOp) { return WalkResult::interrupt(); })
              .wasInterrupted();
      if (!function.getBody().hasOneBlock() || hasCalls ||
          !llvm::all_of(users[function.getSymNameAttr()],
                        llvm::IsaPred<func::CallOp>)) {
        emitError(function.getLoc())
            << "an offloaded function must be one block that makes no calls, "
               "and may only be called";
        return signalPassFailure();
      }
      for (Operation *call : users[function.getSymNameAttr()])
        inlineCall(cast<func::CallOp>(call), function);
      if (function.isPrivate())
        function.erase();
    }
  }
};

} // namespace
