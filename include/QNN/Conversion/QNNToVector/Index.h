//===- Index.h - Linear index expressions ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_CONVERSION_QNNTOVECTOR_INDEX_H
#define QNN_CONVERSION_QNNTOVECTOR_INDEX_H

#include "QNN/Dialect/QNN/IR/Size.h"
#include "mlir/IR/Value.h"

#include <numeric>
#include <optional>

namespace mlir::qnn::tuned {

/// A size plus multiples of index values. Keeping the sum symbolic lets
/// neighbouring accesses share their address, and be seen to be adjacent.
class Index {
public:
  using Terms = SmallVector<std::pair<Value, Size>, 0>;

  Index(int64_t constant = 0) : constant(constant) {}
  Index(Size constant) : constant(std::move(constant)) {}
  explicit Index(Value value) : terms{{value, 1}} {}

  const Terms &getTerms() const { return terms; }
  const Size &getConstantPart() const { return constant; }
  std::optional<int64_t> asConstant() const {
    return terms.empty() ? constant.asConstant() : std::nullopt;
  }
  /// Bounds, which are known only if it has no terms.
  Interval getRange() const {
    return terms.empty() ? constant.getRange()
                         : Interval{-Size::kUnbounded, Size::kUnbounded};
  }

  /// The greatest divisor of `number` that it is seen to be a multiple of.
  int64_t findCommonFactor(int64_t number) const {
    auto include = [&](const Size &size) {
      number = std::gcd(number, size.getConstantPart());
      for (const auto &[product, factor] : size.getProducts())
        number = std::gcd(number, factor);
    };
    include(constant);
    for (const auto &term : terms)
      include(term.second);
    return number;
  }
  /// `factor` is one that `findCommonFactor` has found.
  Index removeFactor(int64_t factor) const {
    Index quotient(constant.floorDiv(factor));
    for (const auto &[value, multiple] : terms)
      quotient.terms.emplace_back(value, multiple.floorDiv(factor));
    return quotient;
  }

  friend Index operator+(Index lhs, const Index &rhs) {
    lhs.constant += rhs.constant;
    for (const auto &term : rhs.terms) {
      auto *same = llvm::find_if(
          lhs.terms, [&](auto &other) { return other.first == term.first; });
      if (same == lhs.terms.end())
        lhs.terms.push_back(term);
      else if (same->second == -term.second)
        lhs.terms.erase(same);
      else
        same->second += term.second;
    }
    return lhs;
  }
  friend Index operator*(Index lhs, const Size &factor) {
    if (factor == 0)
      return 0;
    lhs.constant *= factor;
    for (auto &term : lhs.terms)
      term.second *= factor;
    return lhs;
  }
  friend Index operator-(const Index &lhs, const Index &rhs) {
    return lhs + rhs * -1;
  }
  friend bool operator==(const Index &lhs, const Index &rhs) {
    return (lhs - rhs).asConstant() == 0;
  }

private:
  Terms terms;
  Size constant;
};

} // namespace mlir::qnn::tuned

#endif // QNN_CONVERSION_QNNTOVECTOR_INDEX_H
