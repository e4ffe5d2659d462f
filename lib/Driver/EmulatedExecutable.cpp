//===- EmulatedExecutable.cpp - A model under qemu ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Driver/EmulatedExecutable.h"

#include "QNN/Driver/Diagnostics.h"
#include "QNN/Target/Qemu/Emulator.h"

using namespace mlir;
using namespace mlir::qnn;

namespace {
class EmulatedExecutable : public Executable {
public:
  EmulatedExecutable(ModelInfo info, std::unique_ptr<EmulatedModel> model,
                     Location loc)
      : Executable(std::move(info)), model(std::move(model)), loc(loc) {}

  LogicalResult run(ArrayRef<const void *> inputs,
                    ArrayRef<void *> outputs) override {
    return runGreatest(inputs, outputs);
  }

  LogicalResult runInRanges(ArrayRef<const void *> inputs,
                            ArrayRef<const int64_t *> inputShapes,
                            ArrayRef<void *> outputs,
                            ArrayRef<int64_t *> outputShapes) override {
    if (failed(report(
            loc, model->runShaped(inputs, inputShapes, outputs, outputShapes))))
      return failure();
    ArrayRef<uint64_t> counts = model->getLayerCounts();
    costs.assign(counts.begin(), counts.end());
    if (isTimed())
      for (double &cost : costs)
        cost *= 1e-9;
    return success();
  }

  void reset() override { model->reset(); }
  ArrayRef<double> getLayerCosts() const override { return costs; }
  StringRef getCostUnit() const override {
    return isTimed() ? "seconds" : model->getCountUnit();
  }
  bool runsElsewhere() const override { return true; }

private:
  bool isTimed() const { return model->getCountUnit() == "nanoseconds"; }

  std::unique_ptr<EmulatedModel> model;
  Location loc;
  std::vector<double> costs;
};
} // namespace

std::unique_ptr<Executable>
qnn::createEmulatedExecutable(const CompiledModel &model,
                              const CompileOptions &options, Location loc) {
  FailureOr<std::unique_ptr<EmulatedModel>> linked =
      report(loc, EmulatedModel::link(model.code, model.info, model.target,
                                      options.profile));
  if (failed(linked))
    return nullptr;
  return std::make_unique<EmulatedExecutable>(model.info, std::move(*linked),
                                              loc);
}
