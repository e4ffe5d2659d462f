//===- Core.cpp - The driver library, for Python --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// The package around this module checks arguments and serializes calls.

#include "QNN/Driver/Diagnostics.h"
#include "QNN/Driver/Executable.h"
#include "QNN/Driver/Load.h"
#include "QNN/Driver/Summary.h"
#include "QNN/Support/Files.h"
#include "QNN/Target/LLVM/Header.h"
#include "QNN/Target/LLVM/JIT.h"
#include "Threads.h"
#include "Tools.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <stdexcept>

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::python;
namespace nb = nanobind;

namespace {
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

using Shape = std::vector<int64_t>;
using Input = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;
using Output = nb::ndarray<nb::c_contig, nb::device::cpu>;

/// One model with its own context. Exceptions start only here, never below
/// LLVM's frames, which cannot unwind.
class Session {
public:
  Session(const nb::bytes &model, const std::string &path,
          const ImportOptions &import, CompileOptions compile)
      : Session() {
    options = std::move(compile);
    options.freedWeights = FreedWeights::Derived;
    options.shouldStop = Compiling::shouldStop;
    llvm::MemoryBufferRef file({model.c_str(), model.size()}, path);
    Compiling compiling;
    check(checkOptions(options, context.get()));
    module = loadModel(file, context.get(), import);
    check(success(static_cast<bool>(module)));
    loc = module->getLoc();
    signature = take(getSignature(*module));
  }

  /// Opens a saved library, which can then only run.
  Session(const nb::bytes &library, const std::string &path, unsigned threads)
      : Session() {
    loc = FileLineColLoc::get(context.get(), path, 0, 0);
    executable = createLibraryExecutable({library.c_str(), library.size()},
                                         threads, loc);
    check(success(executable != nullptr));
    signature = executable->getSignature();
  }

  bool isNative() const {
    return options.engine == Engine::Reference ||
           !errorToBool(checkHostCanRun(cantFail(getCodeTarget(options))));
  }

  bool isPrepared() const { return executable != nullptr; }

  void prepare() {
    if (!executable)
      executable = createExecutable(module->clone(), options);
    check(success(executable != nullptr));
  }

  /// Each output has room for its greatest shape. Gives their true shapes.
  std::vector<Shape> run(const std::vector<Input> &inputs,
                         const std::vector<Output> &outputs) {
    std::vector<TensorInfo> given;
    for (auto [array, tensor] : llvm::zip(inputs, signature.inputs))
      given.push_back(array.ndim() == tensor.shape.size()
                          ? tensor.withShape({array.shape_ptr(), array.ndim()})
                          : tensor);
    auto inputData = getData<const void *>(inputs, given);
    auto outputData = getData<void *>(outputs, signature.outputs);
    if (!executable)
      throw Error("the model is not prepared");
    std::vector<Shape> shapes;
    shapes.reserve(outputs.size());
    for (const TensorInfo &output : signature.outputs)
      shapes.emplace_back(output.shape.size());
    auto getShape = [](const TensorInfo &input) { return input.shape.data(); };
    WithoutGil release;
    LogicalResult result = executable->runShaped(
        loc, inputData, llvm::map_to_vector(given, getShape), outputData,
        llvm::map_to_vector(shapes, [](Shape &shape) { return shape.data(); }));
    signature.takesShapes ? check<std::invalid_argument>(result)
                          : check(result);
    return shapes;
  }

  void reset() {
    if (executable)
      executable->reset();
  }

  void save(const std::string &path, const std::string &headerPath,
            const std::optional<std::string> &name, unsigned maxThreads) {
    CompileOptions saved = options;
    saved.name = name.value_or(makeModelName(llvm::sys::path::stem(path)));
    saved.maxThreads = maxThreads;
    saved.soname = llvm::sys::path::filename(path);
    OwningOpRef<ModuleOp> copy = module->clone();
    Artifact artifact = findArtifact(path).value_or(Artifact::Object);
    bool isShared = artifact == Artifact::SharedLibrary;
    CompiledModel model = take(compileModel(*copy, saved, artifact));
    std::string header = generateHeader(model.info);
    SmallVector<OutputFile> files = {{path, model.code, isShared}};
    if (artifact != Artifact::PTX)
      files.push_back({headerPath, header});
    check(report(getLocation(), writeFiles(files)));
  }

  ModelSummary summarize() { return take(summarizeModel(*module, options)); }

  /// For each output, the index of the source op that it exposes, if any.
  std::vector<std::optional<int64_t>> getSourceOps() {
    func::FuncOp model = getModelFunction(*module);
    std::vector<std::optional<int64_t>> ops(signature.outputs.size());
    for (auto [index, op] : llvm::enumerate(ops))
      if (auto layer =
              model.getResultAttrOfType<IntegerAttr>(index, kLayerAttr))
        op = layer.getInt();
    return ops;
  }

  std::vector<std::string> takeWarnings() {
    return std::exchange(warnings, {});
  }

  Signature signature;

private:
  Session() : context(createContext()), loc(getLocation()) {
    context->getDiagEngine().registerHandler([this](Diagnostic &diagnostic) {
      messages.push_back(formatDiagnostic(diagnostic));
      if (diagnostic.getSeverity() == DiagnosticSeverity::Warning &&
          seen.insert(messages.back()).second)
        warnings.push_back(messages.back());
    });
  }

  Location getLocation() { return UnknownLoc::get(context.get()); }

  template <typename Exception = Error>
  void check(LogicalResult result) {
    std::string text = llvm::join(std::exchange(messages, {}), "");
    if (failed(result))
      throw Exception(StringRef(text).rtrim().str());
  }

  template <typename T>
  T take(FailureOr<T> result) {
    check(result);
    return std::move(*result);
  }

  template <typename Pointer, typename Array>
  static SmallVector<Pointer> getData(const std::vector<Array> &arrays,
                                      ArrayRef<TensorInfo> tensors) {
    if (!llvm::equal(arrays, tensors, [](const Array &a, const TensorInfo &t) {
          return a.nbytes() == t.getNumBytes();
        }))
      throw nb::value_error("the buffers do not have the model's sizes");
    return llvm::map_to_vector(
        arrays, [](const Array &array) -> Pointer { return array.data(); });
  }

  std::vector<std::string> messages;
  std::vector<std::string> warnings;
  /// Saving compiles again, and would repeat the warnings.
  llvm::StringSet<> seen;
  std::unique_ptr<MLIRContext> context;
  /// The model's place in diagnostics.
  Location loc;
  CompileOptions options;
  OwningOpRef<ModuleOp> module;
  std::unique_ptr<Executable> executable;
};
} // namespace

static Shape toShape(ArrayRef<int64_t> shape) { return shape.vec(); }

static void bindOptions(nb::module_ &m) {
  nb::enum_<Engine>(m, "Engine")
      .value("tuned", Engine::Tuned)
      .value("linalg", Engine::Linalg)
      .value("reference", Engine::Reference);
  nb::class_<ImportOptions>(m, "ImportOptions")
      .def(nb::init<>())
      .def("add_shape",
           [](ImportOptions &self, const std::string &name, const Shape &shape,
              const Shape &least) {
             self.inputShapes.push_back(
                 {name, llvm::to_vector(shape), llvm::to_vector(least)});
           })
      .def("add_state",
           [](ImportOptions &self, const std::string &input,
              const std::string &output) {
             self.states.push_back({input, output});
           })
      .def_rw("expose_layers", &ImportOptions::exposeLayers)
      .def_rw("signature", &ImportOptions::signature)
      .def_rw("tvm_rounding", &ImportOptions::tvmRounding)
      .def_rw("ignore_accuracy_level", &ImportOptions::ignoreAccuracyLevel)
      .def_rw("last_position", &ImportOptions::lastPosition)
      .def_rw("litert_rounding", &ImportOptions::useLiteRTRounding);
  auto options =
      nb::class_<CompileOptions>(m, "CompileOptions").def(nb::init<>());
#define QNN_OPTION(Type, field, initial, name, ...)                            \
  options.def_rw(name, &CompileOptions::field);
#include "QNN/Pipelines/Options.def"
}

static void bindDescriptions(nb::module_ &m) {
  nb::class_<TensorInfo>(m, "TensorInfo")
      .def_prop_ro("name", // A file's names need not be UTF-8.
                   [](const TensorInfo &self) {
                     return nb::bytes(self.name.data(), self.name.size());
                   })
      .def_prop_ro("alias",
                   [](const TensorInfo &self) {
                     return nb::bytes(self.alias.data(), self.alias.size());
                   })
      .def_prop_ro(
          "dtype",
          [](const TensorInfo &self) { return self.elementType.getName(); })
      .def_prop_ro("shape",
                   [](const TensorInfo &self) { return toShape(self.shape); })
      .def_prop_ro(
          "least_shape",
          [](const TensorInfo &self) { return toShape(self.leastShape); })
      .def_ro("scale", &TensorInfo::scale)
      .def_ro("zero_point", &TensorInfo::zeroPoint);
  nb::class_<LayerSummary>(m, "LayerSummary")
      .def_ro("output", &LayerSummary::output)
      .def_prop_ro("input_shapes",
                   [](const LayerSummary &self) {
                     auto shapes = llvm::map_range(self.inputShapes, toShape);
                     return std::vector<Shape>(shapes.begin(), shapes.end());
                   })
      .def_ro("ops", &LayerSummary::ops)
      .def_ro("macs", &LayerSummary::macs)
      .def_ro("runs_as", &LayerSummary::runsAs)
      .def_ro("reasons", &LayerSummary::reasons);
  nb::class_<ModelSummary>(m, "ModelSummary")
      .def("format", &ModelSummary::format)
      .def_ro("layers", &ModelSummary::layers)
      .def_ro("arena_bytes", &ModelSummary::arenaBytes)
      .def_ro("weight_bytes", &ModelSummary::constantBytes);
}

NB_MODULE(_core, m) { // NOLINT
  m.attr("version") = QNN_VERSION;
  nb::exception<Error> error(m, "CompileError", PyExc_RuntimeError);
  bindOptions(m);
  bindDescriptions(m);
  bindThreads(m);
  bindTools(m);
  auto compiling = nb::call_guard<Compiling>();
  nb::class_<Session>(m, "Session")
      .def(nb::init<const nb::bytes &, const std::string &,
                    const ImportOptions &, CompileOptions>())
      .def(nb::init<const nb::bytes &, const std::string &, unsigned>())
      .def("inputs", [](Session &self) { return self.signature.inputs; })
      .def("outputs", [](Session &self) { return self.signature.outputs; })
      .def("source_ops", &Session::getSourceOps)
      .def("is_native", &Session::isNative)
      .def("is_prepared", &Session::isPrepared)
      .def("prepare", &Session::prepare, compiling)
      .def("run", &Session::run, nb::arg().noconvert(), nb::arg().noconvert())
      .def("reset", &Session::reset)
      .def("save", &Session::save, nb::arg(), nb::arg(), nb::arg().none(),
           nb::arg(), compiling)
      .def("summarize", &Session::summarize, compiling)
      .def("take_warnings", &Session::takeWarnings);
}
