// The scores of one stratum in ascending order, and the two questions that ranking asks of them.
// Only the upper tail is known here. The other tails are upper tails of −score and of |score|.
#pragma once

#include <optional>

#include "leaveout/matrix.hpp"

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

  // The least score that has, with those below it, this share of the weight. The test row counts
  // as lying above all of them, so there may be no such score.
  std::optional<double> quantile(double confidence_level, double test_weight) const;

  // The share of the weight that is the test row's or belongs to a score of at least `level`.
  double share_reaching(double level, double test_weight) const;

  Index count_reaching(double level) const;

 private:
  void append(double score, const SortedScores& source, Index position);
  void add_up_weights();

  Vector values_;
  // Weights are held in units of the largest, so that their sums cannot overflow.
  double unit_ = 1;
  // All three are empty if the weights are equal. Entry k of the last two is the weight of the k
  // lowest scores, and of the k highest.
  Vector weights_;
  Vector lowest_;
  Vector highest_;
};

// A threshold, raised so that rounding loses no label whose score ties with it.
double with_tie_slack(double threshold);

// The lowest score that still ties with `score`. A finite score never ties with an infinite one.
double lowest_tie(double score, double tolerance, double rounding_allowance = 0);

}  // namespace leaveout::conformal
