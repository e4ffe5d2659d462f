//===- Epilogue.h - The elementwise part of a kernel ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_CONVERSION_QNNTOVECTOR_EPILOGUE_EPILOGUE_H
#define QNN_LIB_CONVERSION_QNNTOVECTOR_EPILOGUE_EPILOGUE_H

#include "Operand.h"

#include "QNN/Support/ProvenRescale.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::qnn::tuned {

/// Emits the elementwise ops of a `qnn.fused` on vectors, from the anchor's
/// accumulators, if there is an anchor, to the store of the result.
class Epilogue {
public:
  /// Why some op of `fused` beside `anchor` has no vector form, or nothing.
  static std::optional<std::string> findObstacle(FusedOp fused,
                                                 Operation *anchor,
                                                 const TargetHooks &hooks,
                                                 SizeAnalysis &sizes);

  /// Where `anchor` could have a kernel but for the ops after it, moves those
  /// out of `fused` and says why.
  static std::optional<std::string> shorten(FusedOp fused, Operation *anchor,
                                            const TargetHooks &hooks,
                                            SizeAnalysis &sizes);

  Epilogue(Kernel &kernel, FusedOp fused, Operation *anchor);

  const ResultShape &getShape() const { return shape; }
  /// Whether a segment may go on into the next rows.
  bool canSpanRows() const;
  /// An estimate of the instructions for one register of 32-bit lanes.
  double countInstructions() const;

  /// Leaves it to the anchor to add the constants that are first added to its
  /// i32 result, and returns their sum for each channel. `ranges` bounds that
  /// result for each channel, or is empty. The channels must be fixed.
  SmallVector<int32_t> takeOverBias(ArrayRef<Interval> ranges);

  /// `accumulators` has the anchor's result for `chunk`.
  void emit(Chunk chunk, Value accumulators = nullptr);

private:
  /// A `ProvenRescale` for each channel.
  struct ProvenOperands {
    Operand multiplier, shift, resultOffset;
    std::optional<Operand> threshold;
    /// The powers of two that make up for one shift in all channels.
    std::optional<Operand> factor;
  };
  /// The bits of a `ProvenFloatRescale` for each channel.
  struct ProvenFloatOperands {
    Operand multiplier, addend;
  };
  /// What is worked out once about a `qnn.rescale`.
  struct RescalePlan {
    std::optional<ProvenOperands> proven;
    std::optional<ProvenFloatOperands> provenFloat;
    bool hasInputOffset = true;
    FloatRescaleFacts facts;
    std::optional<Operand> leftShift, rightShift, remainderMask;
  };

  Sizes getStrides(OpOperand &use) const;
  Operand createChannelOperand(ArrayRef<int32_t> values) const;
  void planRescale(RescaleOp op);
  void cheapenRescale(RescaleOp op, MutableArrayRef<int32_t> bias,
                      ArrayRef<Interval> ranges);

  Value load(Operand &operand) { return operand.load(kernel, shape, chunk); }
  Value get(OpOperand &use);
  Value get(const MutableOperandRange &optional);
  Value emitOp(Operation *op);
  Value emitValidLanes();
  Value emitGeneric(linalg::GenericOp op);
  Value emitClamp(ClampOp op);
  Value emitLookup(LookupOp op);
  Value emitRescale(RescaleOp op);
  Value emitProvenRescale(ProvenOperands &proven, Value input);
  Value emitProvenRescale(ProvenFloatOperands &proven, Value input);
  Value emitSaturation(Value input, const MutableOperandRange &zeroPoint,
                       Type type);
  void emitStores(Value results);

  Kernel &kernel;
  VectorBuilder &b;
  FusedOp fused;
  Operation *anchor;
  ResultShape shape;
  llvm::MapVector<OpOperand *, Operand> operands;
  DenseMap<Operation *, RescalePlan> rescales;
  DenseMap<Operation *, Array> tables;
  /// The `qnn.bias_add` ops that the anchor took over.
  SmallPtrSet<Operation *, 2> absorbed;

  /// The state of one `emit`.
  Chunk chunk;
  DenseMap<Value, Value> vectors;
};

} // namespace mlir::qnn::tuned

#endif // QNN_LIB_CONVERSION_QNNTOVECTOR_EPILOGUE_EPILOGUE_H
