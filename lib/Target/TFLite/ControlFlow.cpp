//===- ControlFlow.cpp - Loops and resource variables ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ModelImporter.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tflite;

static LogicalResult translateCallOnce(SourceOp &op) {
  return op.importer.inlineInitializer(
      op.getOptions<schema::CallOnceOptions>().init_subgraph_index(), op.loc);
}

static LogicalResult translateVarHandle(SourceOp &op) {
  const auto &options = op.getOptions<schema::VarHandleOptions>();
  std::string &key = op.results.front().variable;
  llvm::raw_string_ostream stream(key);
  if (!getText(options.container()).empty())
    stream.write_escaped(getText(options.container())) << '\t';
  stream.write_escaped(getText(options.shared_name()));
  return op.importer.getFile().charge(key.size(), op.loc);
}

static LogicalResult translateReadVariable(SourceOp &op) {
  return op.define(op.importer.readVariable(op.getInput(0).variable, op.loc));
}

static LogicalResult translateAssignVariable(SourceOp &op) {
  return op.importer.writeVariable(op.getInput(0).variable, op.getValue(1),
                                   op.loc);
}

/// Unrolls the loop, which keeps every shape and slice in it static.
static LogicalResult translateWhile(SourceOp &op) {
  const auto &options = op.getOptions<schema::WhileOptions>();
  FailureOr<SmallVector<Value>> values = op.getAllValues();
  while (succeeded(values)) {
    if (values->size() != op.results.size())
      return op.emitError()
             << "carries " << values->size() << " values, but has "
             << op.results.size() << " outputs";
    FailureOr<SmallVector<Value>> condition = op.importer.inlineSubgraph(
        options.cond_subgraph_index(), *values, op.loc);
    if (failed(condition))
      return failure();
    std::optional<TensorData> proceeds = condition->size() == 1
                                             ? matchConstant(condition->front())
                                             : std::nullopt;
    if (!proceeds || proceeds->size() != 1 ||
        !proceeds->getElementType().isInteger(1))
      return op.emitError()
             << "the number of iterations must be known when compiling";
    if (proceeds->getInt(0) == 0)
      return op.defineAll(values);
    values = op.importer.inlineSubgraph(options.body_subgraph_index(), *values,
                                        op.loc);
  }
  return failure();
}

ArrayRef<Rule> tflite::getControlFlowRules() {
  static constexpr Rule kRules[] = {
      {"ASSIGN_VARIABLE", translateAssignVariable, kAnyType, 2, 1, 0, true},
      {"CALL_ONCE", translateCallOnce, 0, 0, 0, 0},
      {"READ_VARIABLE", translateReadVariable, kResource, 1, 0, 1, true},
      {"VAR_HANDLE", translateVarHandle, 0, 0, 0, 1, true},
      {"WHILE", translateWhile, kAnyType, {1, kVariadic}, 0, kVariadic}};
  return kRules;
}
