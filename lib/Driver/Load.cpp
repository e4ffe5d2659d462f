//===- Load.cpp - From a file's bytes to a model --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Driver/Load.h"

#include "LastPosition.h"
#include "QNN/Conversion/ModelToLLVM/Passes.h"
#include "QNN/Dialect/QNN/IR/QNN.h"
#include "QNN/Dialect/QNN/Transforms/Graph/Passes.h"
#include "QNN/InitAll.h"
#include "QNN/Support/Files.h"
#include "State.h"
#include "StaticShapes.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "llvm/Support/SourceMgr.h"

#ifdef QNN_HAS_ONNX
#include "QNN/Target/ONNX/Import.h"
#endif
#ifdef QNN_HAS_TFLITE
#include "QNN/Target/TFLite/Import.h"
#endif

using namespace mlir;
using namespace mlir::qnn;

std::unique_ptr<MLIRContext> qnn::createContext() {
  DialectRegistry registry;
  registerAllQNNDialects(registry);
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  // One thread keeps the names of resources, and so the output, reproducible.
  auto context =
      std::make_unique<MLIRContext>(registry, MLIRContext::Threading::DISABLED);
  context->printOpOnDiagnostic(false);
  context->loadDialect<QNNDialect, func::FuncDialect>();
  return context;
}

static Location getFileLocation(llvm::MemoryBufferRef file,
                                MLIRContext *context) {
  return FileLineColLoc::get(context, file.getBufferIdentifier(), 0, 0);
}

static StringRef getFormatName(ModelFormat format) {
  return format == ModelFormat::MLIR   ? "MLIR"
         : format == ModelFormat::ONNX ? "ONNX"
                                       : "TFLite";
}

static bool isText(StringRef bytes) {
  return llvm::none_of(bytes.take_front(4096), [](unsigned char c) {
    return c < ' ' && !llvm::isSpace(static_cast<char>(c));
  });
}

/// Protobuf has no magic number, but a model starts with one of its fields.
static bool startsLikeONNX(StringRef bytes) {
  return StringRef("\x08\x12\x1a\x22\x28\x32\x3a\x42").contains(bytes.front());
}

FailureOr<ModelFormat> qnn::detectFormat(llvm::MemoryBufferRef file,
                                         MLIRContext *context) {
  StringRef bytes = file.getBuffer();
  auto refuse = [&](const Twine &what) -> LogicalResult {
    return emitError(getFileLocation(file, context))
           << "this is not a model: the file is " << what;
  };
  if (bytes.substr(4, 4) == "TFL3")
    return ModelFormat::TFLite;
  if (bytes.substr(4, 4) == "ORTM")
    return refuse("in ONNX Runtime's own format; use the .onnx it came from");
  if (std::optional<StringRef> what = describeWrongFile(bytes))
    return refuse(*what);
  if (bytes.starts_with("PK\x03\x04"))
    return refuse("a zip archive, such as a PyTorch or Keras checkpoint");
  if (bytes.starts_with("\x93NUMPY"))
    return refuse("a NumPy array");
  if (isText(bytes) && bytes.ltrim().starts_with("{\""))
    return refuse("JSON, perhaps a server's error message");
  if (isBytecode(file) || isText(bytes))
    return ModelFormat::MLIR;
  if (startsLikeONNX(bytes))
    return ModelFormat::ONNX;
  return refuse("neither TFLite, ONNX nor MLIR");
}

static OwningOpRef<ModuleOp> parseMLIR(llvm::MemoryBufferRef file,
                                       MLIRContext *context) {
  StringRef bytes = file.getBuffer();
  bytes.consume_front("\xef\xbb\xbf");
  // Bytecode's resources keep the shared source alive, and need its alignment.
  auto copy = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(
      bytes.size(), file.getBufferIdentifier(), llvm::Align(4096));
  if (!copy)
    llvm::report_bad_alloc_error("cannot copy the model");
  llvm::copy(bytes, copy->getBufferStart());
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(std::move(copy), llvm::SMLoc());
  return parseSourceFile<ModuleOp>(sources, ParserConfig(context));
}

/// Calls the only public function `@main`, unless there is one of that name.
static LogicalResult chooseModelFunction(ModuleOp module, Location loc) {
  if (!module.lookupSymbol(kModelFunction)) {
    auto candidates = llvm::filter_to_vector(
        module.getOps<func::FuncOp>(),
        [](func::FuncOp function) { return function.isPublic(); });
    if (candidates.size() == 1 &&
        failed(SymbolTable(module).rename(candidates.front(), kModelFunction)))
      return failure();
  }
  func::FuncOp model = getModelFunction(module);
  if (!model || !model.getBody().hasOneBlock())
    return emitError(loc) << "expected a function @main, or one public "
                             "function, with a body of one block";
  for (auto function : module.getOps<func::FuncOp>())
    function.setVisibility(function == model
                               ? SymbolTable::Visibility::Public
                               : SymbolTable::Visibility::Private);
  return success();
}

static bool hasQuantizedTensor(ModuleOp module) {
  auto isQuantized = [](Type type) {
    auto element = dyn_cast<IntegerType>(getElementTypeOrSelf(type));
    return element && element.getWidth() > 1 && element.getWidth() <= 16;
  };
  WalkResult result = module.walk([&](Operation *op) {
    bool found = llvm::any_of(op->getResultTypes(), isQuantized) ||
                 llvm::any_of(op->getOperandTypes(), isQuantized);
    return found ? WalkResult::interrupt() : WalkResult::advance();
  });
  return result.wasInterrupted();
}

static OwningOpRef<ModuleOp> import(llvm::MemoryBufferRef file,
                                    MLIRContext *context,
                                    const ImportOptions &options,
                                    ModelFormat format) {
  Location loc = getFileLocation(file, context);
  if (format != ModelFormat::TFLite && !options.signature.empty()) {
    emitError(loc) << "only a TFLite model has signatures";
    return nullptr;
  }
  if (format == ModelFormat::MLIR) {
    if (!options.exposeLayers)
      return parseMLIR(file, context);
    emitError(loc) << "only a TFLite or ONNX model has source layers";
    return nullptr;
  }
#ifdef QNN_HAS_ONNX
  if (format == ModelFormat::ONNX)
    return importONNX(file, context, options);
#endif
#ifdef QNN_HAS_TFLITE
  if (format == ModelFormat::TFLite)
    return importTFLite(file, context, options);
#endif
  emitError(loc) << "this build has no " << getFormatName(format)
                 << " importer";
  return nullptr;
}

OwningOpRef<ModuleOp> qnn::loadModel(llvm::MemoryBufferRef file,
                                     MLIRContext *context,
                                     const ImportOptions &options,
                                     std::optional<ModelFormat> format) {
  Location loc = getFileLocation(file, context);
  FailureOr<ModelFormat> actual = detectFormat(file, context);
  if (failed(actual))
    return nullptr;
  if (format && *format != *actual) {
    emitError(loc) << "this file is " << getFormatName(*actual) << ", not "
                   << getFormatName(*format);
    return nullptr;
  }
  OwningOpRef<ModuleOp> module = import(file, context, options, *actual);
  if (!module || failed(verify(*module)) ||
      failed(chooseModelFunction(*module, loc)))
    return nullptr;
  module.get()->setLoc(loc);
  if (*actual == ModelFormat::MLIR && !options.inputShapes.empty() &&
      failed(makeShapesStatic(getModelFunction(*module), options)))
    return nullptr;
  if (!options.states.empty() &&
      failed(linkStates(getModelFunction(*module), options.states)))
    return nullptr;
  if (!options.lastPosition.empty() &&
      failed(keepLastPosition(getModelFunction(*module), options.lastPosition)))
    return nullptr;
  if (!options.tvmRounding.empty() &&
      failed(followTVM(*module, options.tvmRounding)))
    return nullptr;
  if (*actual != ModelFormat::MLIR && !options.exposeLayers &&
      !hasQuantizedTensor(*module))
    emitRemark(loc) << "nothing in this model is quantized; it is computed as "
                       "it is, without integer kernels";
  return module;
}

func::FuncOp qnn::getModelFunction(ModuleOp module) {
  return module.lookupSymbol<func::FuncOp>(kModelFunction);
}
