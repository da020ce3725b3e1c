// Voting under 0-1 loss, from counts alone.
//
// Leaving row i out lowers a candidate's loss by 1 if it is wrong there. So the row's level set at
// tolerance t is made of the right candidates of excess up to t − s and the wrong ones of excess up
// to t − s + 1, where the excess is L − min L, and s is 1 if some best candidate is wrong.
#pragma once

#include <span>
#include <vector>

#include "leaveout/matrix.hpp"

namespace leaveout::levelset {

// Groups of consecutive excesses that no row's level sets tell apart. Shell 0 is empty, and shell 1
// holds the best candidates.
struct Shells {
  Shells(VectorView tolerances, Index rows);

  Index size() const { return std::ssize(edges); }
  // The largest excess that can matter.
  Index reach() const { return edges.back(); }

  // Each shell's largest excess.
  std::vector<Index> edges;
  // The shell that ends at each tolerance, and the one that holds each excess.
  std::vector<Index> of_tolerance;
  std::vector<int> of_excess;
};

// One worker's count. In `counts`, element (s, c) is the number of votes for label c up to shell s.
class Ballot {
 public:
  explicit Ballot(std::span<const Index> shell_of_tolerance)
      : shells_(shell_of_tolerance), errors_(shells_.size()) {}

  Index elect(View<const Index> counts);
  // `own` is the row's label, or -1 if that has no column.
  Index elect_without(View<const Index> counts, Index own);
  // Adds, for each tolerance, the left-out rows that it got wrong.
  void add_errors_to(Vector& totals) const;

 private:
  Index count(View<const Index> counts, Index shift, Index own);

  std::span<const Index> shells_;
  std::vector<Index> errors_;
  std::vector<Index> wins_;
};

}  // namespace leaveout::levelset
