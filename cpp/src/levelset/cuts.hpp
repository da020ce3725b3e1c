// The cuts of a class of rules, and the search for its least loss.
//
// A cut is a threshold on one column, and a region is what one or two cuts mark off. Each region
// has two rules: one predicts 1 inside it, and the other predicts 1 outside.
//
//   balance  The number of labels 1 in a region less the number of labels 0. The first rule makes
//            n_positives − balance errors, and the second errs on all the other rows.
//   group    The rules on one column j, written (j, j), or on a pair of columns (j, k).
//
// Balances add up. Once the balance below each cut is known, and for pairs that below each two
// cuts, any rule's loss takes a few subtractions and no pass over the rows. The model keeps only
// the groups that have a rule near enough to the least loss to matter.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "leaveout/levelset/rules.hpp"

namespace leaveout::levelset {

inline Index total_balance(const RuleModel& model) { return 2 * model.n_positives - model.n_rows; }

// The loss of the better of the two rules on a region.
inline Index better_loss(const RuleModel& model, Index balance) {
  const Index loss = model.n_positives - balance;
  return std::min(loss, model.n_rows - loss);
}

struct Column {
  Column(const RuleModel& model, Index j)
      : cuts(VectorView(model.cuts)
                 .subspan(model.offsets[j], model.offsets[j + 1] - model.offsets[j])),
        balances(std::span(model.balances).subspan(model.offsets[j], cuts.size())) {}

  Index size() const { return std::ssize(cuts); }
  // The number of cuts below a value.
  Index bin(double value) const { return std::ranges::lower_bound(cuts, value) - cuts.begin(); }

  VectorView cuts;
  std::span<const Index> balances;
};

// Calls visit(a, b, balance) for the region above cut a and below cut b, where b = column.size()
// stands for infinity.
template <class Visit>
void for_each_interval(const RuleModel& model, const Column& column, const Visit& visit) {
  for (Index a = 0; a < column.size(); ++a) {
    const Index below = column.balances[a];
    for (Index b = a + 1; b < column.size(); ++b) visit(a, b, column.balances[b] - below);
    visit(a, column.size(), total_balance(model) - below);
  }
}

// For two columns: element (a, b) becomes the balance of the rows below both cut a and cut b.
View<const int> corner_balances(const RuleModel& model, Index j, Index k,
                                std::vector<int>& storage);

// Fills in the model, and returns the number of rules in the class.
Index find_rules(MatrixView x, std::span<const std::uint8_t> y, const RuleOptions& options,
                 RuleModel& model, const Execution& execution);

}  // namespace leaveout::levelset
