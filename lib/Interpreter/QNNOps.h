//===- QNNOps.h - Ops of the qnn dialect ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_INTERPRETER_QNNOPS_H
#define QNN_LIB_INTERPRETER_QNNOPS_H

#include "Arithmetic.h"
#include "Indexing.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::qnn::interpreter {

/// The element of an optional zero point for `channel`.
inline int64_t getZeroPoint(const TensorData &zeroPoint, int64_t channel) {
  return zeroPoint ? zeroPoint.getChannelInt(channel) : 0;
}

/// The per-tensor quantization of `tensor`.
inline Quantization getQuantization(const Frame &frame, Value tensor,
                                    Value scale, Value zeroPoint) {
  return {Saturator(getElementTypeOrSelf(tensor)), frame.get(scale).getFloat(0),
          frame.get(zeroPoint).getInt(0)};
}

/// The parameters of an op with one quantized input.
struct UnaryParameters {
  template <typename Op>
  UnaryParameters(Op op, const Frame &frame)
      : convention(op.getConvention().value_or(Convention::ONNX)),
        input(getQuantization(frame, op.getInput(), op.getInputScale(),
                              op.getInputZeroPoint())),
        output(getQuantization(frame, op.getResult(), op.getOutputScale(),
                               op.getOutputZeroPoint())) {}

  Convention convention;
  Quantization input;
  Quantization output;
};

// Each fills `result`, which holds zeros and has the shape that the op infers
// from its operands' shapes in `frame`.
void compute(ContractionInterface op, const Frame &frame, TensorData &result);
void compute(BlockDenseOp op, const Frame &frame, TensorData &result);
void compute(BlockGatherOp op, const Frame &frame, TensorData &result);
void compute(AttentionOp op, const Frame &frame, TensorData &result);

void compute(AddOp op, const Frame &frame, TensorData &result);
void compute(SubOp op, const Frame &frame, TensorData &result);
void compute(MulOp op, const Frame &frame, TensorData &result);
void compute(DivOp op, const Frame &frame, TensorData &result);
void compute(PReluOp op, const Frame &frame, TensorData &result);
void compute(BiasAddOp op, const Frame &frame, TensorData &result);
void compute(ClampOp op, const Frame &frame, TensorData &result);
void compute(LookupOp op, const Frame &frame, TensorData &result);
void compute(ActivationOp op, const Frame &frame, TensorData &result);

void compute(QuantizeOp op, const Frame &frame, TensorData &result);
void compute(DequantizeOp op, const Frame &frame, TensorData &result);
void compute(SimulatedQuantizeOp op, const Frame &frame, TensorData &result);
void compute(SimulatedDequantizeOp op, const Frame &frame, TensorData &result);
void compute(RequantizeOp op, const Frame &frame, TensorData &result);
void compute(RescaleOp op, const Frame &frame, TensorData &result);
void compute(NarrowOp op, const Frame &frame, TensorData &result);
/// Also sets the op's scale and zero point.
void computeDynamic(DynamicQuantizeOp op, Frame &frame, TensorData &result);

void compute(MaxPoolOp op, const Frame &frame, TensorData &result);
void compute(SumPoolOp op, const Frame &frame, TensorData &result);
void compute(AvgPoolOp op, const Frame &frame, TensorData &result);
void compute(MeanOp op, const Frame &frame, TensorData &result);
void compute(SoftmaxOp op, const Frame &frame, TensorData &result);
void compute(LogSoftmaxOp op, const Frame &frame, TensorData &result);

void compute(ConcatenateOp op, const Frame &frame, TensorData &result);
void compute(PadOp op, const Frame &frame, TensorData &result);
void compute(ResizeOp op, const Frame &frame, TensorData &result);

} // namespace mlir::qnn::interpreter

#endif // QNN_LIB_INTERPRETER_QNNOPS_H
