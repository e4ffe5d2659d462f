//===- Summary.cpp - How each source op is computed -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Driver/Summary.h"
#include "QNN/Dialect/QNN/IR/SizeAnalysis.h"

#include "QNN/Conversion/Common/KernelCall.h"
#include "QNN/Conversion/ModelToLLVM/Passes.h"
#include "QNN/Dialect/QNN/IR/QNN.h"
#include "QNN/Dialect/QNN/IR/TensorData.h"
#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "QNN/Driver/Diagnostics.h"
#include "QNN/Driver/Load.h"
#include "QNN/Target/LLVM/CodeGen.h"
#include "QNN/Target/LLVM/Dispatch.h"
#include "QNN/Target/Offload/Partitioner.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "llvm/ADT/MapVector.h"

#include <set>

using namespace mlir;
using namespace mlir::qnn;

/// All ops that come from one source op have its location.
static Attribute getSource(Location loc) {
  auto named = loc->findInstanceOf<NameLoc>();
  return named ? named : static_cast<LocationAttr>(loc);
}

static bool isFloat(Type type) {
  return isa<FloatType>(getElementTypeOrSelf(type));
}

/// Visits the ops that compute or rearrange a tensor.
static void walkTensorOps(Operation *root,
                          function_ref<void(Operation *)> visit) {
  root->walk([&](Operation *op) {
    if (op->getNumResults() != 0 && op->getNumOperands() != 0 &&
        isa<RankedTensorType>(op->getResultTypes().front()) &&
        !isa<tensor::EmptyOp, tensor::FromElementsOp, linalg::FillOp,
             bufferization::ToTensorOp, RegionBranchOpInterface>(op))
      visit(op);
  });
}

static bool isView(Operation *op) {
  return isReshape(op) || isa<tensor::BitcastOp>(op);
}

namespace {
struct Quantization {
  std::optional<float> scale;
  int32_t zeroPoint = 0;
};

struct Row {
  LayerSummary layer;
  bool hasFloatTensor = false;
  /// If it has a contraction, that decides whether it counts as float.
  std::optional<bool> multipliesFloats;
  bool isView = true;
  bool isOffloaded = false;
  bool isTable = false;
  bool reachesLowering = false;
  bool isPortable = false;
};

/// Follows each source op through the stages.
class Observer {
public:
  void addRows(ModuleOp module) {
    func::FuncOp model = getModelFunction(module);
    Signature signature = getSignature(module).value_or(Signature());
    for (auto [argument, info] :
         llvm::zip(model.getArguments(), signature.inputs))
      quantization[argument] = {info.scale, info.zeroPoint};
    SizeAnalysis sizes(model);
    walkTensorOps(model, [&](Operation *op) { addOp(op, sizes); });
  }

  void markOffloaded(ModuleOp module) {
    for (auto function : module.getOps<func::FuncOp>())
      if (function->hasAttr(kOffloadTargetAttr))
        update(function, [](Row &row, Operation *) { row.isOffloaded = true; });
  }

  void markLowered(Operation *module, bool isPortable) {
    update(module, [&](Row &row, Operation *op) {
      row.reachesLowering = true;
      row.isTable |= isa<LookupOp>(op);
      row.isPortable |= isPortable && !isView(op);
    });
  }

  void addKernels(ModuleOp module) {
    SymbolTable symbols(module);
    getModelFunction(module).walk([&](func::CallOp op) {
      std::optional<KernelCall> call = KernelCall::match(op, symbols);
      if (!call)
        return;
      for (Location layer : call->getLayers())
        if (auto *entry = rows.find(getSource(layer)); entry != rows.end())
          entry->second.layer.kernels.emplace_back(call->info.description);
    });
  }

  void addReason(const Diagnostic &remark) {
    reasons[getSource(remark.getLocation())].insert(remark.str());
  }

  std::vector<LayerSummary> finish(Engine engine) {
    std::vector<LayerSummary> layers;
    for (auto &[source, row] : rows) {
      LayerSummary &layer = layers.emplace_back(std::move(row.layer));
      layer.runsAs = describe(row);
      llvm::append_range(layer.reasons, reasons[source]);
      if (engine == Engine::Tuned && layer.reasons.empty() && row.isPortable &&
          !row.isOffloaded && !row.isView)
        layer.reasons.emplace_back(
            "part or all of this op has no tuned kernel");
    }
    return layers;
  }

private:
  static std::string describe(const Row &row) {
    if (row.isOffloaded)
      return "npu";
    if (row.isView)
      return "view";
    if (!row.reachesLowering)
      return "merged";
    return std::string(row.isPortable ? "portable " : "tuned ") +
           (row.isTable                                         ? "table"
            : row.multipliesFloats.value_or(row.hasFloatTensor) ? "float"
                                                                : "integer");
  }

  void update(Operation *root, function_ref<void(Row &, Operation *)> change) {
    walkTensorOps(root, [&](Operation *op) {
      if (auto *entry = rows.find(getSource(op->getLoc())); entry != rows.end())
        change(entry->second, op);
    });
  }

  /// An op without parameters that keeps the element type keeps its input's.
  Quantization getQuantization(Operation *op) const {
    if (auto quantized = dyn_cast<QuantizedInterface>(op)) {
      auto [tensor, scale, zeroPoint] = quantized.getQuantizedResult();
      std::optional<int64_t> point = matchUniformInt(zeroPoint);
      return point ? Quantization{matchUniformFloat(scale),
                                  static_cast<int32_t>(*point)}
                   : Quantization();
    }
    bool keepsMeaning = !isa<LookupOp, linalg::GenericOp>(op) &&
                        getElementTypeOrSelf(op->getOperand(0)) ==
                            getElementTypeOrSelf(op->getResult(0));
    return keepsMeaning ? quantization.lookup(op->getOperand(0))
                        : Quantization();
  }

  void addOp(Operation *op, SizeAnalysis &sizes) {
    Attribute source = getSource(op->getLoc());
    Row &row = rows[source];
    LayerSummary &layer = row.layer;
    for (Value operand : op->getOperands()) {
      Operation *producer = operand.getDefiningOp();
      if (isa<RankedTensorType>(operand.getType()) &&
          (!producer || (producer->getNumOperands() != 0 &&
                         getSource(producer->getLoc()) != source)))
        layer.inputShapes.emplace_back(sizes.get(operand).getGreatest());
    }
    StringRef name = op->getName().stripDialect();
    if (!llvm::is_contained(llvm::split(layer.ops, '+'), name))
      layer.ops += (layer.ops.empty() ? "" : "+") + name.str();
    if (int64_t macs = countMultiplyAccumulates(op, sizes)) {
      auto blocks = dyn_cast<BlockDenseOp>(op);
      layer.macs += macs;
      row.multipliesFloats = isFloat(op->getResult(0).getType()) &&
                             !(blocks && blocks.sumsIntegers());
    }

    Value result = op->getResult(0);
    Quantization parameters = getQuantization(op);
    quantization[result] = parameters;
    layer.output = {getSourceName(op->getLoc()).str(),
                    convertElementType(getElementTypeOrSelf(result))
                        .value_or(ElementType()),
                    {},
                    parameters.scale,
                    parameters.zeroPoint};
    setShape(layer.output, sizes.get(result));
    row.isView &= isView(op);
    row.hasFloatTensor |=
        isFloat(result.getType()) || isFloat(op->getOperand(0).getType());
  }

  llvm::MapVector<Attribute, Row> rows;
  DenseMap<Value, Quantization> quantization;
  DenseMap<Attribute, std::set<std::string>> reasons;
};

struct LoweringWatch : PassInstrumentation {
  explicit LoweringWatch(Observer &observer) : observer(observer) {}

  void runBeforePass(Pass *pass, Operation *module) override {
    bool isPortable = pass->getArgument() == "convert-qnn-to-linalg";
    if (isPortable || pass->getArgument() == "convert-qnn-to-vector" ||
        pass->getArgument() == "convert-qnn-to-gpu")
      observer.markLowered(module, isPortable);
  }

  Observer &observer;
};
} // namespace

static llvm::Error measureFirmware(ModuleOp lowered, const Target &target,
                                   StringRef name, FirmwareSummary &firmware) {
  CodeGenOptions options;
  options.finish = [&](llvm::Module &code) {
    addProcessorCheck(code, name, target);
  };
  options.reportStack = [&](uint64_t bytes) { firmware.stackBytes = bytes; };
  auto object = generateCode(lowered, target, CodeKind::Object, options);
  return object ? getLoadedBytes(*object).moveInto(firmware.flashBytes)
                : object.takeError();
}

FailureOr<ModelSummary> qnn::summarizeModel(ModuleOp module,
                                            CompileOptions options) {
  if (options.engine == Engine::Reference)
    return module.emitError("a summary needs a compiled engine");
  FailureOr<Signature> signature = getSignature(module);
  if (failed(signature))
    return failure();
  Observer observer;
  options.remarks = true;
  options.configurePasses = [&](PassManager &pm) {
    pm.addInstrumentation(std::make_unique<LoweringWatch>(observer));
  };
  options.afterStage = [&, next = options.afterStage](StringRef stage,
                                                      ModuleOp lowered) {
    if (stage == "graph")
      observer.addRows(lowered);
    else if (stage == "offload")
      observer.markOffloaded(lowered);
    else if (stage == "lowering")
      observer.addKernels(lowered);
    if (next)
      next(stage, lowered);
  };
  ScopedDiagnosticHandler handler(module.getContext(), [&](Diagnostic &remark) {
    if (remark.getSeverity() != DiagnosticSeverity::Remark)
      return failure();
    observer.addReason(remark);
    return success();
  });

  OwningOpRef<ModuleOp> copy = module.clone();
  if (failed(runStages(*copy, options)))
    return failure();
  std::optional<FirmwareSummary> firmware;
  Target target = llvm::cantFail(Target::parse(options.target));
  if (target.isBareMetal() && target.triple.isOSBinFormatELF() &&
      failed(
          report(module.getLoc(), measureFirmware(*copy, target, options.name,
                                                  firmware.emplace()))))
    return failure();
  auto getBytes = [&](StringRef name) -> int64_t {
    auto bytes = copy.get()->getAttrOfType<IntegerAttr>(name);
    return bytes ? bytes.getInt() : 0;
  };
  return ModelSummary{observer.finish(options.engine),
                      getBytes(kArenaBytesAttr), getBytes(kConstantBytesAttr),
                      signature->takesShapes ? signature->inputs
                                             : std::vector<TensorInfo>(),
                      firmware};
}
