// The questions that every source of points answers in the same way.
//
// With the n points C sorted and numbered from 0, the CRPS is
//
//   2/n² · Σ (C_i − y)·(n·[y < C_i] − i − ½),
//
// in which no term is negative, so nothing cancels.
#include <algorithm>
#include <array>
#include <cmath>

#include "conformal/calibration/strata.hpp"
#include "conformal/distribution/source.hpp"
#include "core/checks.hpp"
#include "leaveout/conformal/multi_split.hpp"

namespace leaveout::conformal {

Vector Distribution::Source::mean(const LabelRange& range, const Execution& execution) const {
  Vector means(rows(), kNotANumber);
  const auto average = [&](Index row, std::span<double> points) {
    const double weight = 1 / static_cast<double>(points.size());
    double sum = 0;
    for (const double point : points) sum += weight * std::clamp(point, range.low, range.high);
    means[row] = sum;
  };
  for_each_row(average, execution);
  return means;
}

Vector Distribution::Source::crps(VectorView y, const LabelRange& range,
                                  const Execution& execution) const {
  Vector scores(rows(), kNotANumber);
  const auto score = [&](Index row, std::span<double> points) {
    if (!std::ranges::is_sorted(points)) std::ranges::sort(points);
    const auto n = static_cast<double>(points.size());
    double sum = 0;
    for (Index i = 0; i < std::ssize(points); ++i) {
      const double distance = std::clamp(points[i], range.low, range.high) - y[row];
      sum += distance * ((distance > 0 ? n : 0) - static_cast<double>(i) - 0.5);
    }
    scores[row] = 2 * sum / (n * n);
  };
  for_each_row(score, execution);
  return scores;
}

Distribution::Distribution(std::shared_ptr<const Source> source) : source_(std::move(source)) {}

const Distribution::Source& Distribution::source() const {
  return core::held_by("Distribution", source_);
}

Index Distribution::rows() const { return source().rows(); }

Vector Distribution::cdf(VectorView y, VectorView u, const Execution& execution) const {
  core::require_same_rows("y", std::ssize(y), "X", rows());
  core::require_no_nan("y", y);
  if (!u.empty()) core::require_same_rows("u", std::ssize(u), "X", rows());
  if (y.empty()) return {};
  const std::vector<PointCounts> counts = source().count(y, execution);
  Vector shares(y.size());
  for (Index j = 0; j < std::ssize(y); ++j) {
    const double share_of_ties = u.empty() ? 0.5 : u[j];
    core::require(share_of_ties >= 0 && share_of_ties <= 1, "u holds ", share_of_ties, " at row ",
                  j, "; each must lie from 0 to 1");
    const auto [below, at_most, total] = counts[j];
    shares[j] = (below + share_of_ties * (1 + at_most - below)) / static_cast<double>(total + 1);
    if (y[j] < range_.low || y[j] == -kInfinity) shares[j] = 0;
    if (y[j] > range_.high || y[j] == kInfinity) shares[j] = 1;
  }
  return shares;
}

Matrix Distribution::quantiles(VectorView probabilities, const Execution& execution) const {
  core::require(!probabilities.empty(), "q is empty; give at least one probability");
  for (const double probability : probabilities) core::require_fraction("q", probability);
  const Index count = std::ssize(probabilities);
  core::require_memory(24.0 * rows() * count, "these quantiles", "use fewer rows or quantiles");
  Matrix result = Matrix::uninitialized(rows(), count);
  for (const Side side : {Side::lower, Side::upper}) {
    Vector levels;
    std::vector<Index> columns;
    for (Index k = 0; k < count; ++k) {
      const double p = probabilities[k];
      if ((p < 0.5) != (side == Side::lower)) continue;
      levels.push_back(p < 0.5 ? std::min(1 - p, std::nextafter(1.0, 0.0)) : p);
      columns.push_back(k);
    }
    if (levels.empty()) continue;
    const Matrix ends = predict_interval(levels, side, execution);
    const Index first = side == Side::lower ? 0 : std::ssize(levels);
    for (Index j = 0; j < result.rows(); ++j) {
      for (Index k = 0; k < std::ssize(columns); ++k) result(j, columns[k]) = ends(j, first + k);
    }
  }
  return result;
}

Matrix Distribution::predict_interval(VectorView confidence_levels, Side side,
                                      const Execution& execution) const {
  require_levels(confidence_levels);
  const Index levels = std::ssize(confidence_levels);
  if (rows() == 0) return {0, 2 * levels};
  if (side != Side::both) return clip(source().bounds(confidence_levels, side, execution), range_);
  Vector halves(levels);
  std::ranges::transform(confidence_levels, halves.begin(), level_per_split);
  Matrix ends = source().bounds(halves, Side::upper, execution);
  const Matrix lower = source().bounds(halves, Side::lower, execution);
  for (Index j = 0; j < ends.rows(); ++j) {
    std::ranges::copy(lower.row(j).first(levels), ends.row(j).begin());
  }
  return clip(std::move(ends), range_);
}

Vector Distribution::mean(const Execution& execution) const {
  return rows() == 0 ? Vector() : source().mean(range_, execution);
}

Vector Distribution::crps(VectorView y, const Execution& execution) const {
  core::require_same_rows("y", std::ssize(y), "X", rows());
  core::require_finite("y", y);
  return y.empty() ? Vector() : source().crps(y, range_, execution);
}

Distribution Distribution::within(const LabelRange& range) const {
  require_within(range);
  Distribution narrower = *this;
  narrower.range_ = {std::max(range_.low, range.low), std::min(range_.high, range.high)};
  require_within(narrower.range_);
  return narrower;
}

Distribution Distribution::keeping(std::shared_ptr<const void> owner) const {
  Distribution other = *this;
  other.owner_ = std::make_shared<std::array<std::shared_ptr<const void>, 2>>(
      std::array{owner_, std::move(owner)});
  return other;
}

Guarantee distribution_guarantee(bool per_stratum) {
  Guarantee guarantee = coverage_guarantee(per_stratum);
  guarantee.statement = core::join(
      "each quantile bounds its label with at least the probability that it names, on average over "
      "the training rows and the test row",
      per_stratum ? ", within each stratum" : "", "; the mean and the CRPS are estimates");
  return guarantee;
}

}  // namespace leaveout::conformal
