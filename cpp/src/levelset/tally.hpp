// The votes of the rules in the level sets, on a batch of rows.
//
// A rule's vote is a signed sum of steps 1{x > cut} and of products of two. So a sweep over the
// cuts adds up the votes of all rules, and no rule is ever evaluated on a row.
#pragma once

#include <utility>
#include <vector>

#include "levelset/ballot.hpp"
#include "levelset/cuts.hpp"

namespace leaveout::levelset {

// One worker's sums. They are whole numbers, so the split of the work cannot change their total.
class Tally {
 public:
  Tally(const RuleModel& model, const Shells& shells) : model_(model), shells_(shells) {}

  void clear() { census.clear(); }
  bool in_use() const { return !census.empty(); }
  void add_constants(MatrixView x);
  void add_group(MatrixView x, Index j, Index k);

  // The rules met at each excess.
  std::vector<Index> census;
  // Those that predict 1 on row i, by shell, are everywhere[s] + ones[i * shells + s].
  std::vector<Index> everywhere;
  std::vector<Index> ones;

 private:
  void start(Index rows);
  // Enrols those of a region's two rules that are within reach, and calls add(shell, sign) with
  // sign 1 for the rule that predicts 1 inside it and -1 for the other.
  template <class Add>
  void enrol(Index balance, const Add& add);
  void add_stumps(MatrixView x, Index j);
  void add_intervals(MatrixView x, Index j);
  void add_quadrants(MatrixView x, Index j, Index k);
  // Element (b, s) of steps_ counts for the rows in bin b and above.
  void add_steps(MatrixView x, Index j);
  void sort_rows(MatrixView x, Index j);

  const RuleModel& model_;
  const Shells& shells_;
  std::vector<std::pair<double, Index>> order_;
  std::vector<int> corners_, steps_, running_, fine_, coarse_, row_;
};

}  // namespace leaveout::levelset
