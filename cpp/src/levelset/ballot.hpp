// Leave-one-out voting under 0-1 loss, from counts alone.
//
// A candidate's excess is L − min L, the number of errors that it makes beyond the best
// candidate's. Leaving row i out lowers its loss by 1 if it is wrong on that row. The least loss
// falls by s, which is 1 if some best candidate is wrong there and 0 otherwise. So the row's level
// set at tolerance t holds the right candidates of excess up to t − s, and the wrong ones of excess
// up to t − s + 1.
//
// It is therefore enough to know, for each row, how many candidates vote for each label up to the
// excesses t − 1, t and t + 1. No level set is ever built for a single row.
#pragma once

#include <span>
#include <vector>

#include "leaveout/matrix.hpp"

namespace leaveout::levelset {

// A shell is a range of excesses that no level set of any row tells apart. Shells end at t − 1, t
// and t + 1 for each tolerance t. Shell 0 is empty, and shell 1 holds the best candidates.
struct Shells {
  Shells(VectorView tolerances, Index rows);

  Index size() const { return std::ssize(edges); }
  // The largest excess that can matter.
  Index largest_excess() const { return edges.back(); }

  // Each shell's largest excess.
  std::vector<Index> edges;
  // The shell that ends at each tolerance, and the one that holds each excess.
  std::vector<Index> of_tolerance;
  std::vector<int> of_excess;
};

// Elects a row's label: the plurality, over tolerances, of each level set's plurality. Each worker
// has its own. Element (s, c) of `counts` is the number of votes for label c in shells 0 to s.
class Ballot {
 public:
  explicit Ballot(std::span<const Index> shell_of_tolerance)
      : shells_(shell_of_tolerance), errors_(shells_.size()) {}

  // For a new row. Returns the winner's column of `counts`.
  Index elect(View<const Index> counts);
  // For a row that is left out. `own` is the column of its label, or -1 if that has none.
  Index elect_without(View<const Index> counts, Index own);
  // Adds, for each tolerance, the left-out rows that it got wrong.
  void add_errors_to(Vector& totals) const;

 private:
  // At each tolerance, reads the counts `shift` shells beyond its own, but one shell earlier for
  // the column `own`.
  Index count(View<const Index> counts, Index shift, Index own);

  std::span<const Index> shells_;
  std::vector<Index> errors_;
  std::vector<Index> wins_;
};

}  // namespace leaveout::levelset
