#include "levelset/ballot.hpp"

#include <algorithm>

namespace leaveout::levelset {

Shells::Shells(VectorView tolerances, Index rows) : edges{-1, 0} {
  for (const double tolerance : tolerances) {
    const auto whole = static_cast<Index>(std::min<double>(tolerance, rows));
    for (Index edge = whole - 1; edge <= whole + 1; ++edge) {
      if (edge > edges.back()) edges.push_back(edge);
    }
    of_tolerance.push_back(size() - 2);
  }
  for (int shell = 1; shell < size(); ++shell) of_excess.resize(edges[shell] + 1, shell);
}

Index Ballot::elect(View<const Index> counts) { return count(counts, 0, -1); }

Index Ballot::elect_without(View<const Index> counts, Index own) {
  bool best_are_right = true;
  for (Index c = 0; c < counts.cols; ++c) best_are_right &= c == own || counts(1, c) == 0;
  return count(counts, best_are_right ? 1 : 0, own);
}

Index Ballot::count(View<const Index> counts, Index shift, Index own) {
  const Index size = std::ssize(shells_);
  Index* __restrict const errors = errors_.data();
  if (counts.cols == 2) {
    const Index* const shells = shells_.data();
    const Index zeros_shift = shift - (own == 0);
    const Index ones_shift = shift - (own == 1);
    Index ones = 0;
    for (Index k = 0; k < size; ++k) {
      const Index winner = counts(shells[k] + ones_shift, 1) > counts(shells[k] + zeros_shift, 0);
      ones += winner;
      errors[k] += winner != own;
    }
    return 2 * ones > size ? 1 : 0;
  }
  wins_.assign(counts.cols, 0);
  for (Index k = 0; k < size; ++k) {
    const Index shell = shells_[k] + shift;
    Index winner = 0;
    Index most = -1;
    for (Index c = 0; c < counts.cols; ++c) {
      const Index votes = counts(shell - (c == own), c);
      winner = votes > most ? c : winner;
      most = std::max(most, votes);
    }
    ++wins_[winner];
    errors[k] += winner != own;
  }
  return std::ranges::max_element(wins_) - wins_.begin();
}

void Ballot::add_errors_to(Vector& totals) const {
  totals.resize(errors_.size());
  for (Index k = 0; k < std::ssize(errors_); ++k) totals[k] += errors_[k];
}

}  // namespace leaveout::levelset
