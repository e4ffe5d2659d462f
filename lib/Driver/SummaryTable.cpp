//===- SummaryTable.cpp - A summary as text -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Driver/Summary.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

#include <array>

using namespace mlir;
using namespace mlir::qnn;

static constexpr size_t kNumColumns = 8, kMacsColumn = 4;
using Cells = std::array<std::string, kNumColumns>;

static std::string formatShape(ArrayRef<int64_t> shape) {
  return shape.empty()
             ? "scalar"
             : llvm::formatv("{0:$[x]}", llvm::iterator_range(shape)).str();
}

static std::string formatRanges(const TensorInfo &tensor) {
  auto sizes =
      llvm::map_range(llvm::seq(tensor.shape.size()),
                      [&](size_t axis) { return tensor.formatSize(axis); });
  return tensor.shape.empty() ? "scalar" : llvm::join(sizes, "x");
}

static Cells getCells(const LayerSummary &layer) {
  const TensorInfo &output = layer.output;
  std::string type = output.elementType.getName();
  if (output.scale)
    llvm::raw_string_ostream(type)
        << llvm::format("(%.4g, %d)", *output.scale, output.zeroPoint);
  return {layer.ops,
          llvm::join(llvm::map_to_vector(layer.inputShapes, formatShape), ", "),
          formatRanges(output),
          type,
          layer.macs == 0 ? "" : llvm::formatv("{0:N}", layer.macs).str(),
          layer.runsAs,
          makePrintable(output.name),
          llvm::join(layer.kernels, ", ")};
}

std::string ModelSummary::format() const {
  std::vector<Cells> rows = {{"ops", "inputs", "output", "type", "MACs",
                              "runs as", "tensor", "kernel"}};
  int64_t macs = 0;
  for (const LayerSummary &layer : layers) {
    rows.push_back(getCells(layer));
    macs += layer.macs;
  }
  // One long cell must not widen every row.
  constexpr size_t kMaxWidth = 36;
  std::array<size_t, kNumColumns> widths = {};
  for (const Cells &cells : rows)
    for (size_t i = 0; i + 1 < kNumColumns; ++i)
      widths[i] = std::max(widths[i], std::min(cells[i].size(), kMaxWidth));

  std::string text;
  llvm::raw_string_ostream os(text);
  for (auto [index, cells] : llvm::enumerate(rows)) {
    std::string line;
    for (size_t i = 0; i < kNumColumns; ++i)
      llvm::raw_string_ostream(line)
          << (i == kMacsColumn ? llvm::right_justify(cells[i], widths[i])
                               : llvm::left_justify(cells[i], widths[i]))
          << "  ";
    os << StringRef(line).rtrim(' ') << '\n';
    if (index > 0)
      for (const std::string &reason : layers[index - 1].reasons)
        os << "    " << makePrintable(reason) << '\n';
  }
  for (const TensorInfo &input : inputs)
    os << "input " << makePrintable(input.name) << ": " << formatRanges(input)
       << '\n';
  os << llvm::formatv("{0} layers, {1:N} multiply-accumulates; arena {2:N} "
                      "bytes, weights {3:N} bytes\n",
                      layers.size(), macs, arenaBytes, constantBytes);
  if (firmware)
    os << llvm::formatv("flash {0:N} bytes, stack {1:N} bytes\n",
                        firmware->flashBytes, firmware->stackBytes);
  return text;
}
