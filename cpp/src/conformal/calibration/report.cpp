// Coverage and width by group, and the bands that make groups of a number.
#include <algorithm>
#include <cmath>

#include "conformal/calibration/strata.hpp"
#include "core/checks.hpp"
#include "core/statistics.hpp"
#include "core/tails.hpp"
#include "leaveout/conformal/metrics.hpp"

namespace leaveout::conformal {
namespace {

// The chance that an error bar misses on one side.
constexpr double kMissPerSide = 0.025;

double standard_error_of_width(MatrixView intervals, double mean) {
  if (intervals.rows < 2 || !std::isfinite(mean)) return kNotANumber;
  if (mean == 0) return 0;
  double squares = 0;
  for (Index i = 0; i < intervals.rows; ++i) {
    const double change = (intervals(i, 1) - intervals(i, 0)) / mean - 1;
    squares += change * change;
  }
  const auto n = static_cast<double>(intervals.rows);
  return mean * std::sqrt(squares / (n * (n - 1)));
}

}  // namespace

CoverageSummary summarize_coverage(VectorView y, MatrixView intervals, double confidence_level) {
  CoverageSummary summary{.n_rows = std::ssize(y),
                          .coverage = coverage(y, intervals),
                          .mean_width = mean_width(intervals),
                          .interval_score = interval_score(y, intervals, confidence_level)};
  for (Index i = 0; i < summary.n_rows; ++i) {
    summary.n_below += y[i] < intervals(i, 0) ? 1 : 0;
    summary.n_above += y[i] > intervals(i, 1) ? 1 : 0;
  }
  const auto n = static_cast<double>(summary.n_rows);
  const auto missed = static_cast<double>(summary.n_below + summary.n_above);
  summary.coverage_low = 1 - core::clopper_pearson_upper(missed, n, kMissPerSide);
  summary.coverage_high = core::clopper_pearson_upper(n - missed, n, kMissPerSide);
  summary.width_error = standard_error_of_width(intervals, summary.mean_width);
  return summary;
}

std::vector<CoverageSummary> summarize_coverage(VectorView y, MatrixView intervals,
                                                double confidence_level,
                                                std::span<const Index> groups) {
  // This checks all rows at once, so that an error names the right one.
  coverage(y, intervals);
  core::require_same_rows("groups", std::ssize(groups), "y", std::ssize(y));
  std::vector<CoverageSummary> summaries;
  for (const auto& [group, rows] : rows_by_stratum("groups", groups, std::ssize(y))) {
    core::require(group == std::ssize(summaries), "groups lacks the group ", summaries.size(),
                  "; number them from 0, without gaps");
    summaries.push_back(summarize_coverage(core::gather<double>(y, rows),
                                           core::gather_rows(intervals, rows), confidence_level));
  }
  return summaries;
}

std::vector<Index> band_rows(VectorView values, Index n_bands) {
  core::require_count("n_bands", n_bands, 1, 1000);
  core::require_no_nan("by", values);
  if (values.empty()) return {};
  Vector sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  // The greatest value of each band. Equal values stay together, so two bands may merge.
  Vector tops;
  for (Index k = 1; k <= n_bands; ++k) {
    const double top = sorted[(k * std::ssize(sorted) - 1) / n_bands];
    if (tops.empty() || top > tops.back()) tops.push_back(top);
  }
  std::vector<Index> bands(values.size());
  std::ranges::transform(values, bands.begin(), [&](double value) {
    return std::ranges::lower_bound(tops, value) - tops.begin();
  });
  return bands;
}

}  // namespace leaveout::conformal
