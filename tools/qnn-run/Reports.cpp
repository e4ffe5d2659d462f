//===- Reports.cpp - What qnn-run prints ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Reports.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

#include <chrono>
#include <cstring>

using namespace mlir;
using namespace mlir::qnn;
using llvm::formatv;

static void printElement(raw_ostream &os, const HostTensor &tensor,
                         int64_t index) {
  ElementType type = tensor.info.elementType;
  if (type.kind == ElementType::Float) {
    os << llvm::format("%.9g", tensor.get(index));
    return;
  }
  uint64_t bits = 0;
  std::memcpy(&bits, &tensor.bytes[index * type.bytes], type.bytes);
  if (type.kind == ElementType::Signed)
    os << llvm::SignExtend64(bits, 8 * type.bytes);
  else
    os << bits;
}

void qnn::printSummary(raw_ostream &os, const HostTensor &output) {
  constexpr int64_t kMaxShown = 32;
  const TensorInfo &info = output.info;
  int64_t count = info.getNumElements();
  os << makePrintable(info.name) << ": "
     << formatTensorType(info.elementType, info.shape);
  if (info.scale)
    os << llvm::format(", scale %g, zero point %d", *info.scale,
                       info.zeroPoint);
  os << "\n  [";
  llvm::interleaveComma(llvm::seq(std::min(count, kMaxShown)), os,
                        [&](int64_t i) { printElement(os, output, i); });
  os << (count > kMaxShown ? ", ...]\n" : "]\n");
  if (count < 2)
    return;

  int64_t greatest = 0;
  for (int64_t i = 1; i < count; ++i)
    if (output.get(i) > output.get(greatest))
      greatest = i;
  os << "  greatest: ";
  printElement(os, output, greatest);
  if (info.scale)
    os << llvm::format(" (%.4g)",
                       (output.get(greatest) - info.zeroPoint) * *info.scale);
  os << " at index " << greatest << '\n';
}

FailureOr<Measurements> qnn::measure(const Executable &executable,
                                     unsigned count,
                                     function_ref<LogicalResult()> prepare,
                                     function_ref<LogicalResult()> run) {
  using Clock = std::chrono::steady_clock;
  constexpr size_t kMinRuns = 3, kMaxRuns = 100000;
  Measurements result;
  result.layerCosts.resize(executable.getLayerCosts().size());
  auto deadline = Clock::now() + std::chrono::seconds(1);
  auto isDone = [&](size_t runs) {
    if (count != 0)
      return runs == count;
    return runs == kMaxRuns || (runs >= kMinRuns && Clock::now() > deadline);
  };
  while (!isDone(result.seconds.size())) {
    if (failed(prepare()))
      return failure();
    auto start = Clock::now();
    if (failed(run()))
      return failure();
    std::chrono::duration<double> elapsed = Clock::now() - start;
    result.seconds.push_back(executable.runsElsewhere()
                                 ? llvm::sum_of(executable.getLayerCosts())
                                 : elapsed.count());
    for (auto [costs, cost] :
         llvm::zip_equal(result.layerCosts, executable.getLayerCosts()))
      costs.push_back(cost);
  }
  return result;
}

static double getMedian(std::vector<double> values) {
  auto middle = values.begin() + static_cast<ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

void qnn::printTimes(raw_ostream &os, const Measurements &measurements) {
  os << formatv(
      "{0:f4} ms per inference (median of {1} runs; best {2:f4} ms)\n",
      getMedian(measurements.seconds) * 1e3, measurements.seconds.size(),
      *llvm::min_element(measurements.seconds) * 1e3);
}

void qnn::printProfile(raw_ostream &os, const Executable &executable,
                       const Measurements &measurements) {
  const ModelInfo &model = executable.getInfo();
  std::vector<double> costs;
  double total = 0;
  for (const std::vector<double> &runs : measurements.layerCosts)
    total += costs.emplace_back(getMedian(runs));

  size_t width = StringRef("kernel").size();
  for (const LayerInfo &layer : model.layers)
    width = std::max(width, layer.kernel.size());

  bool isTime = executable.getCostUnit() == "seconds";
  os << formatv("{0,5} {1,12} {2,6} {3,8}  {4}  tensor\n", "layer",
                isTime ? "us" : executable.getCostUnit(), "share",
                isTime ? "GMAC/s" : "MAC each",
                llvm::left_justify("kernel", width));
  auto printRow = [&](const Twine &index, const LayerInfo &layer, double cost) {
    std::string rate;
    // The products of open sizes are known only for the greatest.
    if (layer.macs > 0 && cost > 0 && !model.signature.takesShapes)
      rate = formatv("{0:f1}", static_cast<double>(layer.macs) / cost /
                                   (isTime ? 1e9 : 1));
    os << formatv("{0,5}", index.str())
       << (isTime ? llvm::format(" %12.2f", cost * 1e6)
                  : llvm::format(" %12.0f", cost))
       << formatv(" {0,6:p1} {1,8}  ", total > 0 ? cost / total : 0, rate)
       << llvm::left_justify(makePrintable(layer.kernel), width) << "  "
       << makePrintable(layer.name) << '\n';
  };
  for (auto [index, layer, cost] : llvm::enumerate(model.layers, costs))
    printRow(Twine(index), layer, cost);
  printRow("all", {"", "", model.countMacs()}, total);
  os << formatv("arena: {0} bytes; constants: {1} bytes\n", model.arenaBytes,
                model.constantBytes);
  if (model.deviceBytes != 0)
    os << formatv("on the GPU: {0} bytes\n", model.deviceBytes);
}
