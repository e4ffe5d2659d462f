//===- Frame.h - The values of one running function -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_INTERPRETER_FRAME_H
#define QNN_LIB_INTERPRETER_FRAME_H

#include "QNN/Dialect/QNN/IR/QNN.h"
#include "QNN/Dialect/QNN/IR/TensorData.h"
#include "QNN/Dialect/QNN/IR/TensorUtils.h"

namespace mlir::qnn::interpreter {

using Shape = SmallVector<int64_t>;
using Tensors = SmallVector<TensorData>;

/// Why the interpreter runs. Folding is silent, and gives up on long loops.
enum class Purpose : uint8_t { Running, Folding };

/// What the frames of one run share.
struct Run {
  Purpose purpose;
  int64_t iterations = 0;
  int callDepth = 0;
};

/// Maps SSA values to their elements. A scalar is a tensor of rank 0. Tensors
/// share storage, so one that is in a frame is never written.
class Frame {
public:
  explicit Frame(Run &run) : run(run) {}

  /// The elements of `value`, or a null tensor for an absent operand.
  TensorData get(Value value) const { return values.lookup(value); }
  Tensors get(ValueRange range) const;
  int64_t getIndex(OpFoldResult index) const;
  Shape getIndices(ArrayRef<OpFoldResult> indices) const;
  void set(Value value, TensorData data) { values[value] = std::move(data); }
  void set(ValueRange range, ArrayRef<TensorData> data);

  /// Runs `op`, whose operands have values, and sets its results.
  LogicalResult execute(Operation *op);
  /// Runs a region of one block, and gives its terminator's operands.
  FailureOr<Tensors> execute(Region &region, ArrayRef<TensorData> arguments);

  /// A tensor of zeros for `result`, or an error if it cannot be held.
  FailureOr<TensorData> allocate(Value result, ArrayRef<int64_t> shape) const;
  /// Accounts for one iteration of a loop.
  LogicalResult countIteration();
  InFlightDiagnostic emitError(Operation *op) const;
  InFlightDiagnostic emitUnsupported(Operation *op) const;

  Run &getRun() const { return run; }

private:
  Run &run;
  DenseMap<Value, TensorData> values;
};

/// Whether TensorData can hold elements of `type`.
bool isSupportedElement(Type type);

// One for each family of ops that Frame::execute knows.
LogicalResult executeQNNOp(Operation *op, Frame &frame);
LogicalResult executeTensorOp(Operation *op, Frame &frame);
LogicalResult executeLinalgOp(Operation *op, Frame &frame);
LogicalResult executeControlFlowOp(Operation *op, Frame &frame);
LogicalResult executeAffineOp(Operation *op, Frame &frame);
/// An arith or math op, on scalars or on tensors.
LogicalResult executeElementwiseOp(Operation *op, Frame &frame);

} // namespace mlir::qnn::interpreter

#endif // QNN_LIB_INTERPRETER_FRAME_H
