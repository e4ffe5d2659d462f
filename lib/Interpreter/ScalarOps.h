//===- ScalarOps.h - Ops of the arith and math dialects -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_INTERPRETER_SCALAROPS_H
#define QNN_LIB_INTERPRETER_SCALAROPS_H

#include "Frame.h"

namespace mlir::qnn::interpreter {

/// The bits of one scalar, extended with zeros.
using Bits = uint64_t;

inline Bits readBits(const TensorData &data, int64_t index, Bits mask) {
  return data.getInt(index) & mask;
}

inline void writeBits(TensorData &data, int64_t index, Bits bits) {
  data.setInt(index, static_cast<int64_t>(bits));
}

/// The bits that a scalar of `type`, or an element of it, may have set.
Bits getMask(Type type);

/// The bits of an integer or float attribute.
std::optional<Bits> getConstantBits(Attribute attribute);

/// The shape that `operands` share, leaving out those of one element.
FailureOr<Shape> getCommonShape(Operation *op, ValueRange operands,
                                const Frame &frame);

/// The operands of one scalar op.
struct Scalars {
  int64_t getSigned(int i) const { return llvm::SignExtend64(bits[i], width); }

  std::array<Bits, 3> bits;
  /// Of the first operand's type.
  unsigned width;
  /// Of a comparison.
  unsigned predicate;
};

/// One result of an arith or math op. What MLIR leaves as poison is given some
/// value, since a later select may drop it.
class ScalarFunction {
public:
  /// Fails if the interpreter does not know the op.
  static std::optional<ScalarFunction> get(OpResult result);

  /// Gives nothing where the op's behaviour is undefined.
  std::optional<Bits> operator()(Bits a, Bits b, Bits c) const {
    Scalars scalars{{a, b, c}, width, predicate};
    if (isDefined && !isDefined(scalars))
      return std::nullopt;
    return compute(scalars) & resultMask;
  }

  static constexpr StringLiteral kUndefinedMessage =
      "divides by zero or overflows";

private:
  Bits (*compute)(const Scalars &) = nullptr;
  bool (*isDefined)(const Scalars &) = nullptr;
  Bits resultMask = 0;
  unsigned width = 0;
  unsigned predicate = 0;
};

} // namespace mlir::qnn::interpreter

#endif // QNN_LIB_INTERPRETER_SCALAROPS_H
