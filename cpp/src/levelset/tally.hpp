// The votes of the rules in the level sets, on a batch of rows. cuts.hpp defines regions, balances
// and groups, and ballot.hpp defines excesses and shells.
//
// Whether a rule predicts 1 can be written as a signed sum of a constant, steps 1{x > cut}, and
// products of two steps. So each rule only adds ±1 to the coefficients of a few such terms, in its
// own shell. One sweep over the cuts in ascending order then accumulates the coefficients, and each
// row collects those of the cuts below it. No rule is ever evaluated on a row.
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

  // The number of rules at each excess.
  std::vector<Index> census;
  // The number of rules in shell s that predict 1 on row i is everywhere[s] + ones[i * shells + s].
  std::vector<Index> everywhere;
  std::vector<Index> ones;

 private:
  void start(Index rows);
  // Counts each of a region's two rules whose excess is small enough to matter, and calls
  // add(shell, sign) for it. The sign is 1 for the rule that predicts 1 inside the region. The
  // other rule is 1 less the region's indicator, so it gets the sign -1 and is added to
  // `everywhere`.
  template <class Add>
  void enrol(Index balance, const Add& add);
  void add_stumps(MatrixView x, Index j);
  void add_intervals(MatrixView x, Index j);
  void add_quadrants(MatrixView x, Index j, Index k);
  // Adds element (b, s) of steps_ to shell s of every row that lies above at least b cuts.
  void add_steps(MatrixView x, Index j);
  void sort_rows(MatrixView x, Index j);

  const RuleModel& model_;
  const Shells& shells_;
  std::vector<std::pair<double, Index>> order_;
  std::vector<int> corners_, steps_, running_, fine_, coarse_, row_;
};

}  // namespace leaveout::levelset
