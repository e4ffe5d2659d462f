//===- EinsumRules.cpp - Einsum as transposes and products ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "MatMul.h"
#include "Rules.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::onnx;

namespace {
/// A tensor with one character for each dimension.
struct Term {
  Value value;
  std::string labels;

  int64_t getSize(char label) const {
    return shapeOf(value)[labels.find(label)];
  }
};
} // namespace

/// The labels of the dimensions that an ellipsis stands for, of which it takes
/// the last few.
static constexpr StringLiteral kBatchLabels = "01234567";
static_assert(kBatchLabels.size() == kMaxRank);

/// Those of `labels` that are, or are not, in `set`.
static std::string filter(StringRef labels, StringRef set, bool keepsMembers) {
  std::string kept;
  llvm::copy_if(labels, std::back_inserter(kept), [&](char label) {
    return set.contains(label) == keepsMembers;
  });
  return kept;
}

/// Spells out an ellipsis as `batch`. Fails if a label repeats or is no letter.
static std::optional<std::string> parseLabels(StringRef text, StringRef batch) {
  auto [front, back] = text.split("...");
  if (text.size() > kMaxRank + 3 ||
      !llvm::all_of((front + back).str(), llvm::isAlpha))
    return std::nullopt;
  std::string labels =
      (front + (text.contains("...") ? batch : "") + back).str();
  if (llvm::any_of(labels, [&](char c) { return llvm::count(labels, c) > 1; }))
    return std::nullopt;
  return labels;
}

/// Sums over the labels that are not `needed`.
static LogicalResult sumOthers(NodeContext &node, Term &term,
                               StringRef needed) {
  Shape axes;
  for (char label : filter(term.labels, needed, false))
    axes.push_back(static_cast<int64_t>(term.labels.find(label)));
  if (axes.empty())
    return success();
  FailureOr<Value> sum = emitReduce(node.builder, node.loc, term.value,
                                    Reduction::Sum, axes, /*keepDims=*/false);
  if (succeeded(sum))
    term = {*sum, filter(term.labels, needed, true)};
  return sum;
}

static Value arrange(NodeContext &node, const Term &term, StringRef order) {
  Shape permutation;
  for (char label : order)
    permutation.push_back(static_cast<int64_t>(term.labels.find(label)));
  return createTranspose(node.builder, node.loc, term.value, permutation);
}

/// `term` as a batch of matrices.
static Value asMatrices(NodeContext &node, const Term &term, StringRef batch,
                        StringRef rows, StringRef columns) {
  Value arranged = arrange(node, term, (batch + rows + columns).str());
  ArrayRef<int64_t> sizes = shapeOf(arranged);
  Shape shape(sizes.take_front(batch.size()));
  shape.push_back(llvm::product_of(sizes.slice(batch.size(), rows.size())));
  shape.push_back(llvm::product_of(sizes.take_back(columns.size())));
  return node.reshape(arranged, shape);
}

static FailureOr<Term> contract(NodeContext &node, Term lhs, Term rhs,
                                const std::string &output) {
  if (failed(sumOthers(node, lhs, output + rhs.labels)) ||
      failed(sumOthers(node, rhs, output + lhs.labels)))
    return failure();
  std::string shared = filter(lhs.labels, rhs.labels, true);
  std::string batch = filter(shared, output, true);
  std::string summed = filter(shared, output, false);
  std::string rows = filter(lhs.labels, shared, false);
  std::string columns = filter(rhs.labels, shared, false);
  for (char label : summed)
    if (lhs.getSize(label) != rhs.getSize(label))
      return node.error() << "the sizes of label " << label << " differ";
  Value left = asMatrices(node, lhs, batch, rows, summed);
  FailureOr<Value> product =
      emitMatMul(node, left, asMatrices(node, rhs, batch, summed, columns));
  if (failed(product))
    return failure();
  Shape shape(shapeOf(*product).drop_back(2));
  for (char label : rows)
    shape.push_back(lhs.getSize(label));
  for (char label : columns)
    shape.push_back(rhs.getSize(label));
  return Term{node.reshape(*product, shape), batch + rows + columns};
}

/// Without an arrow, the result has the labels that occur once, in order.
static std::string getImplicitOutput(StringRef inputs) {
  std::string labels;
  for (char label : inputs)
    if (llvm::isAlpha(label) && inputs.count(label) == 1)
      labels += label;
  llvm::sort(labels);
  return "..." + labels;
}

static FailureOr<Value> importEinsum(NodeContext &node) {
  std::string equation = filter(node.getString("equation", ""), " ", false);
  auto [inputs, written] = StringRef(equation).split("->");
  SmallVector<StringRef, 2> texts;
  inputs.split(texts, ',');
  if (texts.size() != node.getInputs().size())
    return node.unsupported("equation", equation);

  SmallVector<Term, 2> terms;
  std::string used;
  for (auto [text, value] : llvm::zip_equal(texts, node.getInputs())) {
    if (!value)
      return node.error() << "an input is missing";
    int64_t named = llvm::count_if(text, llvm::isAlpha);
    std::optional<std::string> labels = parseLabels(
        text,
        kBatchLabels.take_back(std::max<int64_t>(rankOf(value) - named, 0)));
    if (!labels || labels->size() != shapeOf(value).size())
      return node.unsupported("equation", equation);
    terms.push_back({value, *labels});
    used += *labels;
  }
  std::optional<std::string> output =
      parseLabels(inputs.size() < equation.size() ? written.str()
                                                  : getImplicitOutput(inputs),
                  filter(kBatchLabels, used, true));
  if (!output || !filter(*output, used, false).empty())
    return node.unsupported("equation", equation);

  FailureOr<Term> result = terms.size() == 2
                               ? contract(node, terms[0], terms[1], *output)
                               : terms[0];
  if (failed(result) || failed(sumOthers(node, *result, *output)))
    return failure();
  return arrange(node, *result, *output);
}

ArrayRef<Rule> onnx::getEinsumRules() {
  static constexpr Rule kRules[] = {{"Einsum", "Ff", importEinsum}};
  return kRules;
}
