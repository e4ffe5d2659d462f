//===- ScalarProgram.h - A region compiled for each element ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_INTERPRETER_SCALARPROGRAM_H
#define QNN_LIB_INTERPRETER_SCALARPROGRAM_H

#include "Indexing.h"
#include "ScalarOps.h"

namespace mlir::qnn::interpreter {

/// The body of a linalg op or the like, flattened to steps on registers, since
/// it runs once for every element.
class ScalarProgram {
public:
  /// Values from outside `body` are read from `frame` now.
  ScalarProgram(Block &body, Frame &frame);

  void setArgument(unsigned index, Bits bits) { registers[index] = bits; }
  /// Runs the body. `position` is what `linalg.index` reads.
  LogicalResult run(ArrayRef<int64_t> position);
  Bits getResult(unsigned index) const { return registers[results[index]]; }

private:
  enum class Kind : uint8_t { Compute, Index, Extract, Other };

  struct Step {
    Kind kind;
    Operation *op;
    SmallVector<unsigned, 4> operands = {};
    unsigned result = 0;
    ScalarFunction function = {};
    /// The loop that `linalg.index` reads.
    unsigned loop = 0;
    /// The tensor that `tensor.extract` reads, and the mask of its elements.
    TensorData tensor = {};
    Bits mask = 0;
  };

  unsigned getRegister(Value value);
  void compile(Operation *op);
  LogicalResult runExtract(const Step &step);
  /// Runs any other op, such as a nested loop, in the frame.
  LogicalResult runOther(Operation *op, ArrayRef<int64_t> position);

  Block &body;
  Frame &frame;
  DenseMap<Value, unsigned> numbers;
  SmallVector<Bits> registers;
  SmallVector<Step, 0> steps;
  SmallVector<unsigned> results;
};

/// The index of the element at `position`, or an error if there is none.
FailureOr<int64_t> locateElement(Operation *op, const TensorData &tensor,
                                 ArrayRef<int64_t> position,
                                 const Frame &frame);

} // namespace mlir::qnn::interpreter

#endif // QNN_LIB_INTERPRETER_SCALARPROGRAM_H
