//===- Schedule.cpp - When a stream computes which rows -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Schedule.h"

#include "Kernels/KernelKind.h"
#include "QNN/Conversion/Common/KernelABI.h"
#include "QNN/Dialect/QNN/IR/TensorUtils.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

/// Elementwise kernels take up to this many pixels together.
static constexpr int64_t kFewestColumns = 4;
static constexpr double kCyclesPerStep = 40;
static constexpr double kCyclesPerMovedRegister = 1.5;

bool tuned::canStream(Operation *op, int64_t vectorBytes) {
  auto fused = dyn_cast<FusedOp>(op);
  if (!fused || !fused.getType().hasStaticShape())
    return false;
  ArrayRef<int64_t> shape = fused.getType().getShape();
  if (shape.size() != 4 || shape[0] != 1 || shape[1] < 2 ||
      shape[2] < kFewestColumns || shape[2] * shape[3] < vectorBytes)
    return false;
  Operation *anchor = fused.getAnchor();
  if (auto convolution = dyn_cast_if_present<ConvolutionInterface>(anchor))
    return !convolution.isTransposed() &&
           matchConstant(convolution.getWeights()) &&
           !isOpen(convolution.getInput().getType());
  return !anchor || (isa<WindowInterface>(anchor) &&
                     !isOpen(anchor->getOperand(0).getType()));
}

int64_t StreamedLayer::countEarlySteps() const {
  return ceilDiv(std::max<int64_t>(lead - earliest, 0), rows);
}

/// How the rows of the user's result read those of `use`, if in order.
static std::optional<WindowAxis> findReach(OpOperand &use) {
  Operation *user = use.getOwner();
  auto generic = dyn_cast<linalg::GenericOp>(user);
  if (generic ? !generic.isDpsInput(&use) : use.getOperandNumber() != 0)
    return std::nullopt;
  Sizes input = Sizes::of(use.get()), result = Sizes::of(user->getResult(0));
  if (auto window = dyn_cast<WindowInterface>(user))
    return getWindowAxes(window, input, result).front();
  return input == result ? std::optional(WindowAxis()) : std::nullopt;
}

SmallVector<StreamedLayer> tuned::scheduleStream(ArrayRef<Operation *> layers,
                                                 int64_t rows) {
  SmallVector<StreamedLayer> schedule(layers.size());
  for (size_t i = layers.size(); i-- > 0;) {
    RankedTensorType type = cast<FusedOp>(layers[i]).getType();
    StreamedLayer &own = schedule[i];
    own.height = type.getDimSize(1);
    own.rowBytes = type.getDimSize(2) * type.getDimSize(3) *
                   getElementBytes(type.getElementType());
    own.rows = rows;
    if (i + 1 == layers.size())
      continue;

    own = {own.height, own.rowBytes, 0, INT64_MIN, INT64_MAX, INT64_MAX};
    for (OpOperand &use : layers[i]->getUses()) {
      const auto *reader = llvm::find(layers, use.getOwner()->getParentOp());
      if (reader == layers.end() || use.getOwner()->getNumResults() != 1)
        return {};
      const StreamedLayer &next = schedule[reader - layers.begin()];
      std::optional<WindowAxis> y = findReach(use);
      if (!y || (own.rows != 0 && own.rows != next.rows * y->stride))
        return {};
      own.rows = next.rows * y->stride;
      int64_t first = next.lead * y->stride - y->front;
      own.lead =
          std::max(own.lead, first + y->getExtent(1).getLeast() - y->stride);
      own.oldest = std::min({own.oldest, first, own.lead});
      own.earliest =
          std::min(own.earliest, next.earliest * y->stride - y->front);
    }
    if (own.rows == 0 || own.getBufferRows() > 2 * own.height)
      return {};
  }
  return schedule;
}

int64_t tuned::countBufferBytes(ArrayRef<StreamedLayer> schedule) {
  int64_t bytes = 0;
  for (const StreamedLayer &layer : schedule.drop_back())
    bytes += layer.getBufferRows() * layer.rowBytes + kernel_abi::kAlignment;
  return bytes;
}

double tuned::estimateOverhead(ArrayRef<StreamedLayer> schedule,
                               int64_t vectorBytes) {
  double step = 0;
  for (const StreamedLayer &layer : schedule)
    step += kCyclesPerStep +
            kCyclesPerMovedRegister *
                real((layer.lead - layer.oldest) * layer.rowBytes) /
                real(vectorBytes);
  return step * real(ceilDiv(schedule.back().height, schedule.back().rows));
}
