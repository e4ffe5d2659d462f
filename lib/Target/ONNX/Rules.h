//===- Rules.h - How each ONNX op is translated ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_ONNX_RULES_H
#define QNN_LIB_TARGET_ONNX_RULES_H

#include "ONNXOp.h"

namespace mlir::qnn::onnx {

ArrayRef<Rule> getActivationRules();
ArrayRef<Rule> getAttentionRules();
ArrayRef<Rule> getBlockRules();
ArrayRef<Rule> getControlFlowRules();
ArrayRef<Rule> getConvolutionRules();
ArrayRef<Rule> getDecoderRules();
ArrayRef<Rule> getEinsumRules();
ArrayRef<Rule> getElementwiseRules();
ArrayRef<Rule> getFeatureRules();
ArrayRef<Rule> getGridSampleRules();
ArrayRef<Rule> getIndexingRules();
ArrayRef<Rule> getMatMulRules();
ArrayRef<Rule> getNormalizationRules();
ArrayRef<Rule> getPoolingRules();
ArrayRef<Rule> getQLinearRules();
ArrayRef<Rule> getQuantizationRules();
ArrayRef<Rule> getRecurrentRules();
ArrayRef<Rule> getReductionRules();
ArrayRef<Rule> getResizeRules();
ArrayRef<Rule> getRoiAlignRules();
ArrayRef<Rule> getRotaryRules();
ArrayRef<Rule> getScatterRules();
ArrayRef<Rule> getSelectionRules();
ArrayRef<Rule> getShapeRules();
ArrayRef<Rule> getSignalRules();
ArrayRef<Rule> getTrigonometryRules();
ArrayRef<Rule> getValueRules();

/// Every rule, by its op.
inline llvm::StringMap<const Rule *> collectRules() {
  return indexRules<Rule>(
      {getActivationRules(),    getAttentionRules(),    getBlockRules(),
       getControlFlowRules(),   getConvolutionRules(),  getDecoderRules(),
       getEinsumRules(),        getElementwiseRules(),  getFeatureRules(),
       getGridSampleRules(),    getIndexingRules(),     getMatMulRules(),
       getNormalizationRules(), getPoolingRules(),      getQLinearRules(),
       getQuantizationRules(),  getRecurrentRules(),    getReductionRules(),
       getResizeRules(),        getRoiAlignRules(),     getRotaryRules(),
       getScatterRules(),       getSelectionRules(),    getShapeRules(),
       getSignalRules(),        getTrigonometryRules(), getValueRules()});
}

} // namespace mlir::qnn::onnx

#endif // QNN_LIB_TARGET_ONNX_RULES_H
