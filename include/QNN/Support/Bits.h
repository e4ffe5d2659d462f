//===- Bits.h - Integer LLVM IR written as C++ expressions ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_SUPPORT_BITS_H
#define QNN_SUPPORT_BITS_H

#include "llvm/IR/IRBuilder.h"

namespace mlir::qnn {

/// An integer, or a vector of them, whose operators emit instructions. Shifts
/// and comparisons are signed unless their name says otherwise.
class Bits {
public:
  /// The right-hand side of an operation: a value, or a number of its type.
  struct Operand {
    Operand(const Bits &bits) : value(bits.value) {}
    Operand(int64_t number) : number(number) {}

    llvm::Value *value = nullptr;
    int64_t number = 0;
  };

  Bits(llvm::IRBuilderBase &builder, llvm::Value *value)
      : builder(&builder), value(value) {}

  llvm::IRBuilderBase &getBuilder() const { return *builder; }
  llvm::Value *get() const { return value; }
  int getWidth() const {
    return static_cast<int>(value->getType()->getScalarSizeInBits());
  }
  Bits like(Operand other) const {
    if (other.value)
      return wrap(other.value);
    return wrap(llvm::ConstantInt::get(
        value->getType(), llvm::APInt(64, other.number).trunc(getWidth())));
  }

  Bits operator+(Operand rhs) const { return apply(Op::Add, rhs); }
  Bits operator-(Operand rhs) const { return apply(Op::Sub, rhs); }
  Bits operator*(Operand rhs) const { return apply(Op::Mul, rhs); }
  Bits operator&(Operand rhs) const { return apply(Op::And, rhs); }
  Bits operator|(Operand rhs) const { return apply(Op::Or, rhs); }
  Bits operator^(Operand rhs) const { return apply(Op::Xor, rhs); }
  Bits operator<<(Operand rhs) const { return apply(Op::Shl, rhs); }
  Bits operator>>(Operand rhs) const { return apply(Op::AShr, rhs); }
  Bits shiftUnsigned(Operand rhs) const { return apply(Op::LShr, rhs); }
  Bits operator-() const { return like(0) - *this; }
  Bits operator~() const { return *this ^ -1; }

  Bits operator==(Operand rhs) const { return compare(Cmp::ICMP_EQ, rhs); }
  Bits operator!=(Operand rhs) const { return compare(Cmp::ICMP_NE, rhs); }
  Bits operator<(Operand rhs) const { return compare(Cmp::ICMP_SLT, rhs); }
  Bits operator>(Operand rhs) const { return compare(Cmp::ICMP_SGT, rhs); }
  Bits isBelow(Operand rhs) const { return compare(Cmp::ICMP_ULT, rhs); }

  Bits min(Operand rhs) const { return call(llvm::Intrinsic::smin, like(rhs)); }
  Bits max(Operand rhs) const { return call(llvm::Intrinsic::smax, like(rhs)); }
  Bits countLeadingZeros() const {
    return call(llvm::Intrinsic::ctlz, wrap(builder->getFalse()));
  }
  /// `other` where `condition` holds, and this elsewhere.
  Bits unless(const Bits &condition, Operand other) const {
    return wrap(
        builder->CreateSelect(condition.value, like(other).value, value));
  }
  /// Extends with zeros, or truncates.
  Bits resize(int width) const {
    return wrap(builder->CreateZExtOrTrunc(
        value, value->getType()->getWithNewBitWidth(width)));
  }

private:
  using Op = llvm::Instruction::BinaryOps;
  using Cmp = llvm::CmpInst::Predicate;

  Bits wrap(llvm::Value *other) const { return {*builder, other}; }
  Bits apply(Op op, Operand rhs) const {
    return wrap(builder->CreateBinOp(op, value, like(rhs).value));
  }
  Bits compare(Cmp predicate, Operand rhs) const {
    return wrap(builder->CreateICmp(predicate, value, like(rhs).value));
  }
  Bits call(llvm::Intrinsic::ID id, const Bits &rhs) const {
    return wrap(builder->CreateBinaryIntrinsic(id, value, rhs.value));
  }

  llvm::IRBuilderBase *builder;
  llvm::Value *value;
};

/// Emits a loop that updates `state` `count` times, which is at least once.
/// `body` gets the number of the iteration.
void repeat(const Bits &count, llvm::ArrayRef<Bits *> state,
            llvm::function_ref<void(Bits)> body);

/// Emits what `body` does for the case that `condition` holds.
void when(const Bits &condition, llvm::function_ref<void()> body);

/// The internal function `name`, whose body `define` emits unless it exists.
/// `define` returns the result, or null for none.
llvm::Function *
getHelper(llvm::Module &module, const llvm::Twine &name,
          llvm::FunctionType *type,
          llvm::function_ref<llvm::Value *(llvm::ArrayRef<Bits>)> define);

} // namespace mlir::qnn

#endif // QNN_SUPPORT_BITS_H
