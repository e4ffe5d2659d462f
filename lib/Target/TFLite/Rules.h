//===- Rules.h - How each TFLite op is translated -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_TFLITE_RULES_H
#define QNN_LIB_TARGET_TFLITE_RULES_H

#include "TFLiteOp.h"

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
constexpr TypeSet kComplex = getTypeBit(schema::TensorType::COMPLEX64);
constexpr TypeSet kResource = getTypeBit(schema::TensorType::RESOURCE);
constexpr TypeSet kPlainInt = getTypeBit(schema::TensorType::INT32) |
                              getTypeBit(schema::TensorType::INT64);
/// Only constants have these, which are widened.
constexpr TypeSet kPacked = getTypeBit(schema::TensorType::FLOAT16) |
                            getTypeBit(schema::TensorType::INT4);
constexpr TypeSet kQuantized = kInt8 | kUInt8 | kInt16;
constexpr TypeSet kReal = kFloat | kQuantized;
constexpr TypeSet kNumber = kReal | kPlainInt;
constexpr TypeSet kAnyType = kNumber | kBoolean;
/// For a rule that only moves elements, and so can run once for each part.
constexpr TypeSet kMovable = kAnyType | kComplex;
/// No type: the rule takes weights that are quantized in blocks, as input 1.
constexpr TypeSet kBlockwise = TypeSet{1} << 31;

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
ArrayRef<Rule> getSignalRules();
ArrayRef<Rule> getVolumeRules();
ArrayRef<Rule> getWindowRules();

/// Every rule, by its op.
inline llvm::StringMap<const Rule *> collectRules() {
  return indexRules<Rule>(
      {getActivationRules(), getArithmeticRules(), getContractionRules(),
       getControlFlowRules(), getDetectionRules(), getIndexingRules(),
       getMovementRules(), getRecurrentRules(), getReductionRules(),
       getShapeRules(), getSignalRules(), getVolumeRules(), getWindowRules()});
}

} // namespace mlir::qnn::tflite

#endif // QNN_LIB_TARGET_TFLITE_RULES_H
