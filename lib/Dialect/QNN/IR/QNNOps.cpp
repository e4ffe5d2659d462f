//===- QNNOps.cpp - Generated op classes and their syntax -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Dialect/QNN/IR/QNN.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::qnn;

using UnresolvedOperand = OpAsmParser::UnresolvedOperand;

namespace {
/// Syntax `%value (: type)?` of a parameter, whose type is left out when it is
/// a rank-0 tensor of f32 (`isScale`) or i32.
template <bool isScale>
struct ParameterSyntax {
  static Type getDefaultType(MLIRContext *context) {
    Builder builder(context);
    return RankedTensorType::get({}, isScale ? Type(builder.getF32Type())
                                             : Type(builder.getI32Type()));
  }

  static ParseResult parse(OpAsmParser &parser, UnresolvedOperand &operand,
                           Type &type) {
    type = getDefaultType(parser.getContext());
    if (parser.parseOperand(operand))
      return failure();
    return failed(parser.parseOptionalColon()) ? success()
                                               : parser.parseType(type);
  }

  static ParseResult parse(OpAsmParser &parser,
                           std::optional<UnresolvedOperand> &operand,
                           Type &type) {
    return parse(parser, operand.emplace(), type);
  }

  static ParseResult parse(OpAsmParser &parser,
                           SmallVectorImpl<UnresolvedOperand> &operands,
                           SmallVectorImpl<Type> &types) {
    return parser.parseCommaSeparatedList([&] {
      return parse(parser, operands.emplace_back(), types.emplace_back());
    });
  }

  static void print(OpAsmPrinter &printer, ValueRange values) {
    llvm::interleaveComma(values, printer, [&](Value value) {
      printer << value;
      if (value.getType() != getDefaultType(value.getContext()))
        printer << " : " << value.getType();
    });
  }
};
} // namespace

template <typename Operands, typename Types>
static ParseResult parseScale(OpAsmParser &parser, Operands &operands,
                              Types &types) {
  return ParameterSyntax<true>::parse(parser, operands, types);
}

template <typename Operands, typename Types>
static ParseResult parseZeroPoint(OpAsmParser &parser, Operands &operands,
                                  Types &types) {
  return ParameterSyntax<false>::parse(parser, operands, types);
}

static void printScale(OpAsmPrinter &printer, Operation *, ValueRange values,
                       TypeRange) {
  ParameterSyntax<true>::print(printer, values);
}

static void printZeroPoint(OpAsmPrinter &printer, Operation *,
                           ValueRange values, TypeRange) {
  ParameterSyntax<false>::print(printer, values);
}

#define GET_OP_CLASSES
#include "QNN/Dialect/QNN/IR/QNNOps.cpp.inc"
