//===- Rules.h - How each ONNX op is translated ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_ONNX_RULES_H
#define QNN_LIB_TARGET_ONNX_RULES_H

#include "NodeContext.h"
#include "QNN/Target/Import/Emitters.h"
#include "QNN/Target/Import/Limits.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::qnn::onnx {

struct Rule {
  StringLiteral op;
  /// One letter for each input, in lower case if it is optional. The letters
  /// after a `*` repeat.
  ///
  ///   A  any type        N  a number of 8 bits or more
  ///   B  bool            Q  an 8-bit or 16-bit integer
  ///   F  float32         S  a scale: float32, positive and finite
  ///   I  int32 or int64  T  the type of the last A, N or Q
  StringLiteral signature;
  /// Emits the node's ops, and gives its first output.
  FailureOr<Value> (*import)(NodeContext &);
};

ArrayRef<Rule> getActivationRules();
ArrayRef<Rule> getAttentionRules();
ArrayRef<Rule> getConvolutionRules();
ArrayRef<Rule> getEinsumRules();
ArrayRef<Rule> getElementwiseRules();
ArrayRef<Rule> getGridSampleRules();
ArrayRef<Rule> getIndexingRules();
ArrayRef<Rule> getMatMulRules();
ArrayRef<Rule> getNormalizationRules();
ArrayRef<Rule> getPoolingRules();
ArrayRef<Rule> getQuantizationRules();
ArrayRef<Rule> getRecurrentRules();
ArrayRef<Rule> getReductionRules();
ArrayRef<Rule> getResizeRules();
ArrayRef<Rule> getSelectionRules();
ArrayRef<Rule> getShapeRules();
ArrayRef<Rule> getValueRules();

/// Every rule, by its op.
inline llvm::StringMap<const Rule *> collectRules() {
  llvm::StringMap<const Rule *> rules;
  for (ArrayRef<Rule> group :
       {getActivationRules(), getAttentionRules(), getConvolutionRules(),
        getEinsumRules(), getElementwiseRules(), getGridSampleRules(),
        getIndexingRules(), getMatMulRules(), getNormalizationRules(),
        getPoolingRules(), getQuantizationRules(), getRecurrentRules(),
        getReductionRules(), getResizeRules(), getSelectionRules(),
        getShapeRules(), getValueRules()})
    for (const Rule &rule : group)
      rules[rule.op] = &rule;
  return rules;
}

} // namespace mlir::qnn::onnx

#endif // QNN_LIB_TARGET_ONNX_RULES_H
