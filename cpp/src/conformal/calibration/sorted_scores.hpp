// The scores of one stratum in ascending order, and the two questions that ranking asks of them.
// Only the upper tail is known here. The other tails are upper tails of −score and of |score|.
#pragma once

#include <optional>

#include "conformal/calibration/whole_weights.hpp"

namespace leaveout::conformal {

class SortedScores {
 public:
  SortedScores() = default;
  // `weights` are above 0, or empty if each score weighs 1.
  explicit SortedScores(Vector scores, VectorView weights = {});

  // The same rows, with −score and with |score|. Neither sorts again.
  SortedScores negated() const;
  SortedScores sizes() const;

  VectorView values() const { return values_; }
  const WholeWeights& pool() const { return pool_; }

  // The least score that has, with those below it, this share of the weight. The test row counts
  // as lying above all of them, so there may be no such score.
  std::optional<double> quantile(double confidence_level, double test_weight) const;

  // The share of the weight that is the test row's or belongs to a score of at least `level`.
  double share_reaching(double level, double test_weight) const;

  Index count_reaching(double level) const;

 private:
  void append(double score, const SortedScores& source, Index position);
  void add_up_copies();

  Vector values_;
  WholeWeights pool_;
  // Both are empty without weights. Entry k of the second is the copies of the k lowest scores.
  std::vector<Index> copies_;
  std::vector<Index> lowest_;
};

// A threshold, raised so that rounding loses no label whose score ties with it.
inline double with_tie_slack(double threshold) {
  return threshold * (1 + std::copysign(2 * kTieSlack, threshold));
}

// The lowest score that still ties with `score`. A finite score never ties with an infinite one.
double lowest_tie(double score, double tolerance, double rounding_allowance = 0);

}  // namespace leaveout::conformal
