// Conformal predictive distributions (Vovk and others, 2019).
//
// Each of the n scored rows gives a test row one *point*: the label at which the test row's signed
// score would equal its own. The true label is equally likely to fall into each of the n + 1 gaps
// between the sorted points. That is calibration on average over rows, and not the true
// distribution of y at one x.
//
// A distribution holds a fit and the test rows, and never the points of all rows at once.
#pragma once

#include <memory>

#include "leaveout/conformal/calibration.hpp"
#include "leaveout/conformal/label_range.hpp"
#include "leaveout/execution.hpp"

namespace leaveout::conformal {

// One distribution for each test row. It never changes, so several threads may use it at once, and
// copies share their memory. A row has no points if its stratum has no scores, or if the model can
// say nothing of it. Its quantiles are then infinite, its mean and CRPS are NaN, and its cdf is u.
class Distribution {
 public:
  Index rows() const;

  // (points below y + u·(1 + points at y))/(n + 1), with one y and one u in [0, 1] for each row.
  // Empty `u` means ½. At the true label this is uniform if u is.
  Vector cdf(VectorView y, VectorView u = {}, const Execution& execution = {}) const;

  // A row for each test row, and a column for each probability p. From ½ on, the label is at most
  // the quantile with probability at least p. Below ½, it is at least the quantile with probability
  // at least 1 − p. So two quantiles on either side of ½ are an interval of their full level.
  Matrix quantiles(VectorView probabilities, const Execution& execution = {}) const;

  // Laid out as calibration.hpp says. Side::both misses equally often above and below.
  Matrix predict_interval(VectorView confidence_levels, Side side = Side::both,
                          const Execution& execution = {}) const;

  // The mean of each row's points.
  Vector mean(const Execution& execution = {}) const;
  // The continuous ranked probability score of the points C: mean |C − y| − ½·mean |C − C′|.
  Vector crps(VectorView y, const Execution& execution = {}) const;

  // The same with all points clipped to the range. `cdf` is 0 below it and 1 above it.
  Distribution within(const LabelRange& range) const;

  // The same, which also keeps the owner of its fit alive.
  Distribution keeping(std::shared_ptr<const void> owner) const;

  // Only the engine knows what this holds. Call predict_distribution on a fit.
  class Source;
  explicit Distribution(std::shared_ptr<const Source> source);

 private:
  const Source& source() const;

  std::shared_ptr<const void> owner_;
  std::shared_ptr<const Source> source_;
  LabelRange range_;
};

Guarantee distribution_guarantee(bool per_stratum = false);

}  // namespace leaveout::conformal
