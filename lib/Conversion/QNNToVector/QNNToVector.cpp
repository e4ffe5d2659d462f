//===- QNNToVector.cpp - The tuned lowering -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Conversion/QNNToVector/Passes.h"

#include "Concatenations.h"
#include "KernelTable.h"
#include "Kernels/Stream/Schedule.h"
#include "RowChains.h"
#include "Signs.h"
#include "Streams.h"

#include "QNN/Conversion/Common/Slack.h"
#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Remarks.h"

#include <list>

namespace mlir::qnn {
#define GEN_PASS_DEF_CONVERTQNNTOVECTORPASS
#include "QNN/Conversion/QNNToVector/Passes.h.inc"
} // namespace mlir::qnn

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

static constexpr auto kRemark =
    remark::RemarkOpts::name("kernel").category("qnn");

/// Past this many layers of one kind and size, the time to compile each apart
/// outweighs what parameters in the code gain.
static constexpr int64_t kMostSpecializedKernels = 32;

/// Whether `op` is more work than one step on a parameter.
static bool isLoopNest(Operation *op) {
  auto loops = dyn_cast<linalg::LinalgOp>(op);
  return loops && loops.hasPureTensorSemantics() && !isa<linalg::FillOp>(op) &&
         llvm::any_of(loops.getStaticLoopRanges(),
                      [](int64_t range) { return range != 1; });
}

namespace {
/// A `qnn.fused` as the kinds of kernel see it.
struct FusedLayer {
  FusedLayer(Kernel &kernel, FusedOp fused, SizeAnalysis &sizes,
             std::optional<Contraction> product, int64_t streamedRows = 0)
      : contraction(std::move(product)),
        epilogue(kernel, fused, fused.getAnchor()),
        layer{kernel.getHooks(),
              sizes,
              fused.getAnchor(),
              &epilogue,
              contraction ? &*contraction : nullptr,
              {},
              streamedRows} {}
  FusedLayer(const FusedLayer &) = delete;

  std::optional<Contraction> contraction;
  Epilogue epilogue;
  Layer layer;
};

class Converter {
public:
  Converter(ModuleOp module, const Target &target, const TargetHooks &hooks,
            KernelTable &table, ConvertQNNToVectorPassOptions options)
      : module(module), target(target), hooks(hooks), table(table),
        options(std::move(options)), sizes(module) {
    if (!target.leader.empty())
      leader = TargetHooks::create(llvm::cantFail(Target::parse(target.leader)),
                                   /*emulateDot=*/false);
  }

  /// Gives the kernels that it made.
  SetVector<Operation *> run();

private:
  // Each replaces an op by a kernel, or says why not and changes nothing.
  llvm::Error convert(Operation *op);
  llvm::Error convertFused(FusedOp fused);
  llvm::Error convertChain(ArrayRef<Operation *> chain);
  llvm::Error convertStream(const Stream &stream);
  llvm::Error emit(Operation *op, const Layer &layer, Kernel &kernel);

  /// Its contraction if it has one, or why it can have no kernel.
  llvm::Expected<std::optional<Contraction>> describe(FusedOp fused);
  std::optional<LayerCost> estimate(FusedOp fused, int64_t streamedRows);
  int64_t findLeadersPanel(FusedOp fused, const Contraction &contraction);
  void convertStreams();
  void convertChains();
  SmallVector<Operation *> findLayers();
  void eraseUnused(ArrayRef<Operation *> stages);

  void report(Location loc, const Twine &text) const {
    remark::missed(loc, kRemark) << remark::reason("{0}", text.str());
    if (options.remarks)
      emitRemark(loc, text);
  }

  ModuleOp module;
  const Target &target;
  const TargetHooks &hooks;
  /// Those of the variant whose packed weights this one may read.
  std::unique_ptr<TargetHooks> leader;
  KernelTable &table;
  ConvertQNNToVectorPassOptions options;
  DenseMap<Operation *, FunctionPool> pools;
  llvm::StringMap<int64_t> layersByName;
  DenseMap<Value, int64_t> layersByWeights;
  SizeAnalysis sizes;
  Concatenations concatenations{sizes};
};
} // namespace

llvm::Error Converter::emit(Operation *op, const Layer &layer, Kernel &kernel) {
  auto [plan, refusals] = table.choose(layer);
  if (!plan && refusals.empty())
    return refuse("there is none for " + op->getName().getStringRef());
  if (!plan)
    return refuse(llvm::join(llvm::make_second_range(refusals), "; "));
  for (const auto &[kind, reason] : refusals)
    report(op->getLoc(), "no " + kind + " kernel: " + reason);
  std::string description =
      plan->name + (plan->choices.empty() ? "" : " ") + plan->choices;
  remark::passed(op->getLoc(), kRemark)
      << remark::metric("Plan", description)
      << remark::metric("Cycles", plan->cycles);

  Value buffer = kernel.getSink().rowStride
                     ? concatenations.claim(cast<FusedOp>(op))
                     : Value();
  kernel.sharesCode = ++layersByName[plan->name] > kMostSpecializedKernels;
  kernel.sharesWeights =
      layer.contraction &&
      (target.isVariant ||
       layersByWeights.lookup(layer.contraction->weights) > 1);
  plan->emit(kernel);
  KernelInfo &info = kernel.getInfo();
  info.description = description;
  info.cycles = static_cast<int64_t>(std::min(plan->cycles, 0x1p62));
  if (layer.op)
    info.macs = countMultiplyAccumulates(layer.op, sizes);
  for (const Stage &stage : layer.stages)
    if (Operation *anchor =
            stage.plan ? cast<FusedOp>(stage.op).getAnchor() : nullptr)
      info.macs += countMultiplyAccumulates(anchor, sizes);
  Operation *scope = SymbolTable::getNearestSymbolTable(op);
  kernel.finish(pools.try_emplace(scope, scope).first->second, plan->name,
                buffer);
  return llvm::Error::success();
}

llvm::Expected<std::optional<Contraction>> Converter::describe(FusedOp fused) {
  Operation *anchor = fused.getAnchor();
  if (auto obstacle = Epilogue::findObstacle(fused, anchor, hooks, sizes))
    return refuse(*obstacle);
  auto image = dyn_cast_if_present<ImageInterface>(anchor);
  if (image && !image.getImageAxes().isChannelsLast())
    return refuse("its layout is not NHWC");
  auto product = dyn_cast_if_present<ContractionInterface>(anchor);
  if (!product)
    return std::nullopt;
  llvm::Expected<Contraction> contraction =
      Contraction::describe(product, sizes);
  if (contraction)
    contraction->isCompact |= hooks.getMachine().savesMemory;
  return contraction;
}

int64_t Converter::findLeadersPanel(FusedOp fused,
                                    const Contraction &contraction) {
  Kernel kernel(fused->getResult(0), *leader, sizes);
  FusedLayer theirs(kernel, fused, sizes, contraction);
  std::optional<KernelPlan> plan = KernelTable().choose(theirs.layer).plan;
  return plan ? plan->panel : 0;
}

llvm::Error Converter::convertFused(FusedOp fused) {
  if (auto obstacle = Epilogue::shorten(fused, fused.getAnchor(), hooks, sizes))
    report(fused.getLoc(), "the kernel ends early: " + *obstacle);
  std::optional<Contraction> contraction;
  if (llvm::Error error = describe(fused).moveInto(contraction))
    return error;

  int64_t panel =
      leader && contraction ? findLeadersPanel(fused, *contraction) : 0;

  // The best kernel for groups needs an output without gaps.
  bool isGrouped = contraction && contraction->groups > 1;
  Kernel kernel(fused->getResult(0), hooks, sizes,
                isGrouped ? std::nullopt
                          : concatenations.find(fused, hooks.getMachine()));
  FusedLayer own(kernel, fused, sizes, std::move(contraction));
  own.layer.sharedPanel = panel;
  own.layer.sharingCost = target.sharingCost;
  return emit(fused, own.layer, kernel);
}

std::optional<LayerCost> Converter::estimate(FusedOp fused,
                                             int64_t streamedRows) {
  std::optional<Contraction> contraction;
  if (errorToBool(describe(fused).moveInto(contraction)))
    return std::nullopt;
  Kernel kernel(fused->getResult(0), hooks, sizes);
  FusedLayer own(kernel, fused, sizes, std::move(contraction), streamedRows);
  std::optional<KernelPlan> plan = table.choose(own.layer).plan;
  return plan ? std::optional(LayerCost{plan->cycles, plan->scratchBytes,
                                        plan->readsExactly})
              : std::nullopt;
}

llvm::Error Converter::convertStream(const Stream &stream) {
  Operation *last = stream.layers.back();
  Kernel kernel(last->getResult(0), hooks, sizes);
  std::list<FusedLayer> layers;
  std::list<KernelPlan> plans;
  SmallVector<Stage> stages;
  SmallVector<Location> locations;
  for (auto [op, pace] : llvm::zip_equal(
           stream.layers, scheduleStream(stream.layers, stream.rows))) {
    auto fused = cast<FusedOp>(op);
    FusedLayer &own = layers.emplace_back(
        kernel, fused, sizes, llvm::cantFail(describe(fused)), pace.rows);
    std::optional<KernelPlan> plan = table.choose(own.layer).plan;
    if (!plan)
      return refuse("one of its layers has no kernel");
    stages.push_back({op, &own.epilogue, &plans.emplace_back(*plan)});
    locations.insert(locations.begin(), op->getLoc());
  }
  kernel.setLocation(KernelCall::joinLayers(locations));
  return emit(last, {hooks, sizes, last, nullptr, nullptr, stages, stream.rows},
              kernel);
}

llvm::Error Converter::convertChain(ArrayRef<Operation *> chain) {
  Operation *last = chain.back();
  for (Operation *op : chain)
    if (auto fused = dyn_cast<FusedOp>(op))
      if (auto obstacle = Epilogue::findObstacle(fused, nullptr, hooks, sizes))
        return refuse(*obstacle);
  Kernel kernel(last->getResult(0), hooks, sizes);
  std::list<Epilogue> epilogues;
  SmallVector<Stage> stages;
  for (Operation *op : chain) {
    if (auto fused = dyn_cast<FusedOp>(op))
      stages.push_back({op, &epilogues.emplace_back(kernel, fused, nullptr)});
    else if (!isReshape(op))
      stages.push_back({op, nullptr});
  }
  return emit(last, {hooks, sizes, last, nullptr, nullptr, stages}, kernel);
}

llvm::Error Converter::convert(Operation *op) {
  if (!SymbolTable::getNearestSymbolTable(op))
    return refuse("an unknown op around it may hide symbols");
  if (auto fused = dyn_cast<FusedOp>(op))
    return convertFused(fused);
  SmallVector<OpResult> used = llvm::filter_to_vector(
      op->getResults(), [](Value result) { return !result.use_empty(); });
  if (used.size() != 1)
    return refuse("a kernel has one result");
  auto type = cast<RankedTensorType>(used.front().getType());
  if (!sizes.get(used.front()).isBounded() ||
      !type.getElementType().isIntOrIndexOrFloat())
    return refuse("its shape is unbounded, or its elements are no numbers");
  Kernel kernel(used.front(), hooks, sizes);
  return emit(op, {hooks, sizes, op}, kernel);
}

SmallVector<Operation *> Converter::findLayers() {
  SmallVector<Operation *> layers;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (KernelInfo::read(op))
      return WalkResult::skip();
    if (!isa<FusedOp>(op) && !isLoopNest(op))
      return WalkResult::advance();
    layers.push_back(op);
    return WalkResult::skip();
  });
  return layers;
}

/// The last of the `stages` has been replaced.
void Converter::eraseUnused(ArrayRef<Operation *> stages) {
  for (Operation *stage : llvm::drop_begin(llvm::reverse(stages))) {
    // The kernel may read a reshape from outside.
    if (!stage->use_empty())
      continue;
    sizes.forget(stage);
    stage->erase();
  }
}

void Converter::convertStreams() {
  SetVector<Block *> blocks;
  for (Operation *op : findLayers())
    if (SymbolTable::getNearestSymbolTable(op))
      blocks.insert(op->getBlock());
  auto estimateLayer = [&](FusedOp fused, int64_t rows) {
    return estimate(fused, rows);
  };
  StreamSearch search{
      hooks.getMachine(),
      sizes,
      static_cast<int64_t>(std::min<uint64_t>(options.maxArena, INT64_MAX)),
      options.maxThreads,
      table.findForced(kStreamKind),
      estimateLayer};
  for (Block *block : blocks)
    for (const Stream &stream : search.run(*block))
      if (!errorToBool(convertStream(stream)))
        eraseUnused(stream.layers);
}

void Converter::convertChains() {
  DenseSet<Operation *> chained;
  SmallVector<Operation *> layers = findLayers();
  for (Operation *op : llvm::reverse(layers)) {
    auto last = chained.contains(op) ? nullptr : dyn_cast<FusedOp>(op);
    if (!last || !SymbolTable::getNearestSymbolTable(op))
      continue;
    // The ops of a chain that is refused still get a kernel each.
    SmallVector<Operation *> chain = findRowChain(last, sizes);
    if (chain.empty() || errorToBool(convertChain(chain)))
      continue;
    chained.insert_range(chain);
    eraseUnused(chain);
  }
}

SetVector<Operation *> Converter::run() {
  // The buffers and the calls of the host, or of an earlier run.
  DenseSet<Operation *> foreign;
  module.walk([&](Operation *op) {
    if (isa<memref::AllocOp, func::CallOp>(op))
      foreign.insert(op);
    if (auto product = dyn_cast<ContractionInterface>(op))
      ++layersByWeights[product.getWeights()];
  });
  module.walk([&](FusedOp fused) { matchSignToDot(fused, hooks); });
  convertStreams();
  convertChains();
  IRRewriter rewriter(module.getContext());
  for (Operation *op : findLayers()) {
    if (llvm::Error error = convert(op)) {
      report(op->getLoc(), "no tuned kernel: " + toString(std::move(error)));
      if (auto fused = dyn_cast<FusedOp>(op)) {
        sizes.forget(fused);
        fused.inlineBody(rewriter);
      }
    }
  }
  concatenations.finish();
  // The unpacked weights and the parameters are left without users.
  module.walk([](ConstantOp constant) {
    if (constant.use_empty())
      constant.erase();
  });

  SmallVector<KernelCall> calls;
  module.walk([&](func::CallOp call) {
    if (foreign.contains(call))
      return;
    FunctionPool &pool = pools.at(SymbolTable::getNearestSymbolTable(call));
    calls.push_back(*KernelCall::match(call, pool.getSymbols()));
  });
  SetVector<Operation *> kernels;
  for (const KernelCall &call : calls) {
    addSlack(call, foreign);
    kernels.insert(call.callee);
  }
  return kernels;
}

/// Upstream carries these attributes to the LLVM function of `kernel`.
static void stateTarget(Operation *kernel, const Target &target) {
  MLIRContext *context = kernel->getContext();
  if (!target.cpu.empty())
    kernel->setAttr("target_cpu", StringAttr::get(context, target.cpu));
  if (!target.features.empty())
    kernel->setAttr("target_features",
                    LLVM::TargetFeaturesAttr::get(context, target.features));
}

namespace {
struct ConvertQNNToVectorPass
    : qnn::impl::ConvertQNNToVectorPassBase<ConvertQNNToVectorPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    llvm::Expected<Target> parsed = Target::parse(target);
    llvm::Expected<KernelTable> table = KernelTable::create(forceKernel);
    if (llvm::Error error = joinErrors(parsed.takeError(), table.takeError())) {
      emitError(module.getLoc(), toString(std::move(error)));
      return signalPassFailure();
    }
    if (!parsed->variants.empty()) {
      emitError(module.getLoc())
          << "kernels are for one processor; name one of "
          << llvm::join(parsed->variants, ", ");
      return signalPassFailure();
    }
    if (std::optional<std::string> warning = parsed->findMisspelling())
      emitWarning(UnknownLoc::get(&getContext()), *warning);
    std::unique_ptr<TargetHooks> hooks =
        TargetHooks::create(*parsed, emulateDot);
    ConvertQNNToVectorPassOptions options{target,      remarks,  emulateDot,
                                          forceKernel, maxArena, maxThreads};
    for (Operation *kernel :
         Converter(module, *parsed, *hooks, *table, options).run())
      if (!emulateDot)
        stateTarget(kernel, *parsed);
    if (!table->getUnmetReason().empty())
      emitWarning(module.getLoc())
          << "no layer takes the forced kernel '" << forceKernel
          << "': " << table->getUnmetReason();
  }
};
} // namespace
