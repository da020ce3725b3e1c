// Among n scores and an exchangeable test score, the test score is at most the k-th smallest of the
// n with probability at least k/(n + 1). The conformal rank is the least k that makes this reach c.
#include "leaveout/conformal/quantile.hpp"

#include <algorithm>
#include <cmath>

#include "conformal/calibration/strata.hpp"
#include "core/checks.hpp"
#include "core/statistics.hpp"

namespace leaveout::conformal {

Index conformal_rank(Index n_scores, double confidence_level) {
  core::require_fraction("confidence_level", confidence_level);
  core::require_count("n_scores", n_scores, 0, Index{1} << 48);
  // The level and the product are each off by at most half a unit in the last place. Lowering the
  // product by more than that keeps a whole number from being rounded up to the next rank.
  const double product = confidence_level * static_cast<double>(n_scores + 1);
  return std::max<Index>(1, static_cast<Index>(std::ceil(product * (1 - 0x1p-51))));
}

Index scores_needed(double confidence_level) {
  // Bisection agrees with conformal_rank where the formula c/(1 − c) might round the other way.
  Index low = 1;
  Index high = Index{1} << 48;
  while (low < high) {
    const Index middle = low + (high - low) / 2;
    if (conformal_rank(middle, confidence_level) <= middle) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

double conformal_quantile(VectorView scores, double confidence_level) {
  const Index rank = conformal_rank(std::ssize(scores), confidence_level);
  core::require_no_nan("scores", scores);
  if (rank > std::ssize(scores)) return kInfinity;
  return core::value_of_rank(scores, rank - 1);
}

}  // namespace leaveout::conformal
