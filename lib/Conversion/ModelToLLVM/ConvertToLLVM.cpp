//===- ConvertToLLVM.cpp - Loops and vectors to LLVM ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Buffers.h"
#include "QNN/Conversion/Common/KernelCall.h"
#include "QNN/Conversion/ModelToLLVM/Passes.h"
#include "QNN/Support/ModelInfo.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/IndexToLLVM/IndexToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Transforms/Transforms.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::qnn {
#define GEN_PASS_DEF_CONVERTMODELTOLLVMPASS
#include "QNN/Conversion/ModelToLLVM/Passes.h.inc"
} // namespace mlir::qnn

using namespace mlir;
using namespace mlir::qnn;

/// Upstream's expansion takes only one open size in each group.
static void expandOpenShape(memref::ExpandShapeOp op) {
  if (op.getResultType().getNumDynamicDims() < 2)
    return;
  IRRewriter rewriter(op);
  Location loc = op.getLoc();
  auto source =
      memref::ExtractStridedMetadataOp::create(rewriter, loc, op.getSrc());
  SmallVector<OpFoldResult> sizes = op.getMixedOutputShape(),
                            strides(sizes.size());
  auto [stated, offset] = op.getResultType().getStridesAndOffset();
  auto prefer = [&](int64_t number, Value value) -> OpFoldResult {
    if (ShapedType::isDynamic(number))
      return value;
    return rewriter.getIndexAttr(number);
  };
  for (auto [group, outer] :
       llvm::zip_equal(op.getReassociationIndices(), source.getStrides())) {
    Value stride = outer;
    for (int64_t axis : llvm::reverse(group)) {
      strides[axis] = prefer(stated[axis], stride);
      stride = arith::MulIOp::create(
          rewriter, loc, stride,
          getValueOrCreateConstantIndexOp(rewriter, loc, sizes[axis]));
    }
  }
  rewriter.replaceOpWithNewOp<memref::ReinterpretCastOp>(
      op, op.getResultType(), source.getBaseBuffer(),
      prefer(offset, source.getOffset()), sizes, strides);
}

/// Rewrites the ops that have no direct form in LLVM.
static void expandCompoundOps(ModuleOp module) {
  module.walk(expandOpenShape);
  RewritePatternSet patterns(module.getContext());
  memref::populateExpandStridedMetadataPatterns(patterns);
  affine::populateAffineExpandIndexOpsPatterns(patterns);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  vector::populateVectorBitCastLoweringPatterns(patterns);
  vector::populateVectorBroadcastLoweringPatterns(patterns);
  vector::populateVectorInsertExtractStridedSliceTransforms(patterns);
  vector::populateVectorInterleaveLoweringPatterns(patterns);
  vector::populateVectorMaskMaterializationPatterns(
      patterns, /*force32BitVectorIndices=*/true);
  vector::populateVectorMaskOpLoweringPatterns(patterns);
  vector::populateVectorShapeCastLoweringPatterns(patterns);
  vector::populateVectorStepLoweringPatterns(patterns);
  vector::populateVectorTransferLoweringPatterns(patterns,
                                                 /*maxTransferRank=*/1);
  vector::populateVectorTransposeLoweringPatterns(
      patterns, vector::VectorTransposeLowering::EltWise);
  (void)applyPatternsGreedily(
      module, std::move(patterns),
      GreedyRewriteConfig().setRegionSimplificationLevel(
          GreedySimplifyRegionLevel::Disabled));
}

/// A failed assertion ends in `llvm.unreachable`, which the entry points turn
/// into a status. Upstream would call the C library.
static LogicalResult lowerAssert(cf::AssertOp op, PatternRewriter &rewriter) {
  Block *before = op->getBlock();
  Block *after = rewriter.splitBlock(before, op->getIterator());
  Block *failure = rewriter.createBlock(after);
  LLVM::UnreachableOp::create(rewriter, op.getLoc());
  rewriter.setInsertionPointToEnd(before);
  cf::CondBranchOp::create(rewriter, op.getLoc(), op.getArg(), after, failure);
  rewriter.eraseOp(op);
  return success();
}

/// Upstream's passes for the single dialects do not all take an index width.
static LogicalResult convertToLLVM(ModuleOp module, unsigned indexBitwidth) {
  MLIRContext *context = module.getContext();
  LowerToLLVMOptions options(context);
  options.useBarePtrCallConv = true;
  options.overrideIndexBitwidth(indexBitwidth);
  LLVMTypeConverter converter(context, options);

  RewritePatternSet patterns(context);
  patterns.add(lowerAssert);
  if (!module.getOps<gpu::GPUModuleOp>().empty()) {
    configureGpuToNVVMTypeConverter(converter);
    // Those for float functions would call libdevice, and so must lose.
    populateGpuToNVVMConversionPatterns(converter, patterns, /*benefit=*/0);
  }
  populateAffineToStdConversionPatterns(patterns);
  populateSCFToControlFlowConversionPatterns(patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  index::populateIndexToLLVMConversionPatterns(converter, patterns);
  populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns);
  populateFuncToLLVMConversionPatterns(converter, patterns);
  populateMathToLLVMConversionPatterns(converter, patterns);
  populateVectorToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);

  LLVMConversionTarget target(*context);
  target.addLegalOp<ModuleOp, gpu::GPUModuleOp>();
  target.addLegalDialect<NVVM::NVVMDialect>();
  if (failed(applyFullConversion(module, target, std::move(patterns))))
    return failure();
  SmallVector<UnrealizedConversionCastOp> casts;
  module.walk([&](UnrealizedConversionCastOp cast) { casts.push_back(cast); });
  reconcileUnrealizedCasts(casts);
  return success();
}

static void annotate(LLVM::LLVMFuncOp function) {
  Builder builder(function);
  std::optional<KernelInfo> info = KernelInfo::read(function);
  if (!info)
    return;
  function.setNoInline(true);
  if (!info->isTuned)
    function.setPassthroughAttr(builder.getStrArrayAttr({kPlainLoopsAttr}));
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
    if (isa<LLVM::LLVMPointerType>(type))
      function.setArgAttr(index, LLVM::LLVMDialect::getNoAliasAttrName(),
                          builder.getUnitAttr());
}

namespace {
struct ConvertModelToLLVMPass
    : qnn::impl::ConvertModelToLLVMPassBase<ConvertModelToLLVMPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    int64_t bytes = getIntAttribute(module, kArenaBytesAttr) +
                    getIntAttribute(module, kConstantBytesAttr);
    if (!llvm::isIntN(indexBitwidth, bytes)) {
      module.emitError() << "the model needs " << bytes << " bytes, which "
                         << indexBitwidth.getValue()
                         << "-bit indices cannot address";
      return signalPassFailure();
    }
    expandCompoundOps(module);
    if (failed(convertToLLVM(module, indexBitwidth)))
      return signalPassFailure();
    for (auto function : module.getOps<LLVM::LLVMFuncOp>())
      annotate(function);
  }
};
} // namespace
