// Coverage and size by group.
#include "leaveout/conformal/set_metrics.hpp"

#include <algorithm>
#include <cmath>

#include "conformal/calibration/strata.hpp"
#include "core/checks.hpp"
#include "core/tails.hpp"

namespace leaveout::conformal {
namespace {

SetSummary summarize_rows(std::span<const Index> labels, View<const std::uint8_t> sets,
                          std::span<const Index> rows) {
  constexpr double kMissPerSide = 0.025;
  SetSummary summary{.n_rows = std::ssize(rows)};
  double covered = 0;
  double sizes = 0;
  double squares = 0;
  for (const Index i : rows) {
    const Index size = sets.cols - std::ranges::count(sets.row(i), 0);
    covered += labels[i] >= 0 && sets(i, labels[i]) != 0 ? 1 : 0;
    summary.n_empty += size == 0 ? 1 : 0;
    summary.n_single += size == 1 ? 1 : 0;
    sizes += static_cast<double>(size);
    squares += static_cast<double>(size * size);
  }
  const auto n = static_cast<double>(summary.n_rows);
  summary.coverage = covered / n;
  summary.coverage_low = 1 - core::clopper_pearson_upper(n - covered, n, kMissPerSide);
  summary.coverage_high = core::clopper_pearson_upper(covered, n, kMissPerSide);
  summary.mean_size = sizes / n;
  const double spread = std::max(squares - sizes * summary.mean_size, 0.0);
  summary.size_error = n < 2 ? kNotANumber : std::sqrt(spread / (n * (n - 1)));
  return summary;
}

}  // namespace

std::vector<SetSummary> summarize_sets(std::span<const Index> labels, View<const std::uint8_t> sets,
                                       std::span<const Index> groups) {
  core::require_shape("sets", sets);
  core::require_same_rows("sets", sets.rows, "y", std::ssize(labels));
  core::require(sets.rows > 0, "y has 0 rows; pass at least one");
  for (Index i = 0; i < sets.rows; ++i) {
    core::require(labels[i] < sets.cols, "y holds the class ", labels[i], " at row ", i,
                  ", but the sets have ", sets.cols, " columns; give −1 for a class without one");
  }
  std::vector<SetSummary> summaries;
  for (const auto& [group, rows] : rows_by_stratum("groups", groups, sets.rows)) {
    core::require(group == std::ssize(summaries), "groups lacks the group ", summaries.size(),
                  "; number them from 0, without gaps");
    summaries.push_back(summarize_rows(labels, sets, rows));
  }
  return summaries;
}

std::vector<SetSummary> summarize_sets(std::span<const Index> labels, const LabelSets& sets,
                                       std::span<const Index> groups) {
  core::require(sets.levels() == 1, "sets has ", sets.levels(),
                " levels; predict the sets at one confidence level");
  return summarize_sets(labels, {sets.data(), sets.rows(), sets.classes()}, groups);
}

}  // namespace leaveout::conformal
