//===- Rules.h - How each TFLite op is translated -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_TFLITE_RULES_H
#define QNN_LIB_TARGET_TFLITE_RULES_H

#include "SourceOp.h"

namespace mlir::qnn::tflite {

/// A set of tensor types, one bit for each.
using TypeSet = uint32_t;

constexpr TypeSet getTypeBit(schema::TensorType type) {
  bool isKnown =
      type >= schema::TensorType::MIN && type <= schema::TensorType::MAX;
  return isKnown ? TypeSet{1} << static_cast<int>(type) : 0;
}

constexpr TypeSet kFloat = getTypeBit(schema::TensorType::FLOAT32);
constexpr TypeSet kInt8 = getTypeBit(schema::TensorType::INT8);
constexpr TypeSet kUInt8 = getTypeBit(schema::TensorType::UINT8);
constexpr TypeSet kInt16 = getTypeBit(schema::TensorType::INT16);
constexpr TypeSet kBoolean = getTypeBit(schema::TensorType::BOOL);
constexpr TypeSet kResource = getTypeBit(schema::TensorType::RESOURCE);
constexpr TypeSet kPlainInt = getTypeBit(schema::TensorType::INT32) |
                              getTypeBit(schema::TensorType::INT64);
constexpr TypeSet kQuantized = kInt8 | kUInt8 | kInt16;
constexpr TypeSet kReal = kFloat | kQuantized;
constexpr TypeSet kNumber = kReal | kPlainInt;
constexpr TypeSet kAnyType = kNumber | kBoolean;

/// As a number of operands or results: any, as far as the rule allows.
constexpr int kVariadic = -1;

/// The first `required` operands must be present, and none after `most`.
struct OperandCount {
  constexpr OperandCount(int count) : required(count), most(count) {}
  constexpr OperandCount(int required, int most)
      : required(required), most(most) {}
  int required, most;
};

struct Rule {
  llvm::StringLiteral name;
  LogicalResult (*translate)(SourceOp &);
  /// The types that operand `dataOperand` may have.
  TypeSet types;
  OperandCount numOperands = 1;
  int dataOperand = 0;
  int numResults = 1;
  /// Whether operand 0, or the result, is a handle to a resource variable.
  bool usesHandle = false;
};

ArrayRef<Rule> getActivationRules();
ArrayRef<Rule> getArithmeticRules();
ArrayRef<Rule> getContractionRules();
ArrayRef<Rule> getControlFlowRules();
ArrayRef<Rule> getDetectionRules();
ArrayRef<Rule> getIndexingRules();
ArrayRef<Rule> getMovementRules();
ArrayRef<Rule> getRecurrentRules();
ArrayRef<Rule> getReductionRules();
ArrayRef<Rule> getShapeRules();
ArrayRef<Rule> getWindowRules();

} // namespace mlir::qnn::tflite

#endif // QNN_LIB_TARGET_TFLITE_RULES_H
