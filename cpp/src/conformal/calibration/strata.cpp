// Rows by stratum: for calibration, for the pilot and for splits.
#include "conformal/calibration/strata.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "core/checks.hpp"
#include "core/random.hpp"
#include "leaveout/conformal/quantile.hpp"
#include "leaveout/conformal/split.hpp"

namespace leaveout::conformal {
namespace {

using Members = std::map<Index, std::vector<Index>>;

// Leaves out the unscored rows.
Members rows_by_stratum(std::string_view name, Strata strata, Index n_rows) {
  core::require_count("n_rows", n_rows, 0, Index{1} << 40);
  core::require_memory(24.0 * n_rows, "numbering the rows", "use fewer rows");
  Members members;
  if (strata.empty()) {
    std::vector<Index>& all = members[0] = std::vector<Index>(n_rows);
    std::iota(all.begin(), all.end(), 0);
    return members;
  }
  core::require_same_rows(name, std::ssize(strata), "X", n_rows);
  for (Index i = 0; i < n_rows; ++i) {
    core::require(strata[i] >= kUnscored, name, " holds ", strata[i], " at row ", i,
                  "; number the strata from 0");
    if (strata[i] != kUnscored) members[strata[i]].push_back(i);
  }
  return members;
}

// Each row's stratum, with count(size) random rows of each stratum unscored.
template <class Count>
std::vector<Index> hold_out(Index n_rows, Strata strata, core::Random& random, const Count& count) {
  const Members members = rows_by_stratum("strata", strata, n_rows);
  std::vector<Index> result(n_rows, kUnscored);
  for (const auto& [stratum, rows] : members) {
    for (const Index row : rows) result[row] = stratum;
    const Index size = std::ssize(rows);
    for (const Index k : random.subset(size, count(size))) result[rows[k]] = kUnscored;
  }
  return result;
}

}  // namespace

std::vector<Index> draw_pilot(Index n_rows, Strata strata, std::uint64_t seed) {
  constexpr Index kMostRows = 1000;
  core::Random random(seed);
  std::vector<Index> result = hold_out(n_rows, strata, random, [&](Index size) {
    return std::min({size / 3, kMostRows, std::max<Index>(0, size - 19)});
  });
  if (strata.empty()) return result;
  std::vector<Index> pilot;
  for (Index i = 0; i < n_rows; ++i) {
    if (result[i] != strata[i]) pilot.push_back(i);
  }
  const Index size = std::ssize(pilot);
  for (const Index k : random.subset(size, std::max<Index>(0, size - kMostRows))) {
    result[pilot[k]] = strata[pilot[k]];
  }
  return result;
}

std::vector<Index> draw_split(Index n_rows, double share, Index least, Strata strata,
                              std::uint64_t seed) {
  core::require_fraction("calibration_size", share);
  core::Random random(seed);
  return hold_out(n_rows, strata, random, [&](Index size) {
    if (size == 0) return size;
    const Index by_share = conformal_rank(size - 1, share);
    const Index calibrating = least <= size / 2 ? std::max(by_share, least) : by_share;
    return std::max<Index>(1, size - calibrating);
  });
}

Guarantee coverage_guarantee(bool per_stratum) {
  return {GuaranteeKind::finite_sample,
          core::join("each interval holds its label with probability at least the confidence "
                     "level, on average over the training rows and the test row",
                     per_stratum ? ", within each stratum" : ""),
          {core::join("the training rows and the test row are exchangeable",
                      per_stratum ? " within each stratum" : "")}};
}

std::vector<Stratum> group_strata(const IntervalRequest& request, Index n_training, Index n_test) {
  core::require(!request.confidence_levels.empty(), "confidence_level is empty; give at least one");
  for (const double level : request.confidence_levels) {
    core::require_fraction("confidence_level", level);
  }
  require_noise_scales("test_noise_scales", request.test_noise_scales, n_test);
  Members scored = rows_by_stratum("training_strata", request.training_strata, n_training);
  std::vector<Stratum> strata;
  for (auto& [stratum, rows] : rows_by_stratum("test_strata", request.test_strata, n_test)) {
    if (rows.empty() || scored[stratum].empty()) continue;
    strata.push_back({std::move(scored[stratum]), std::move(rows)});
  }
  return strata;
}

Matrix infinite_intervals(const IntervalRequest& request, Index n_test) {
  const Index levels = std::ssize(request.confidence_levels);
  Matrix intervals(n_test, 2 * levels, kInfinity);
  for (Index j = 0; j < n_test; ++j) std::ranges::fill(intervals.row(j).first(levels), -kInfinity);
  return intervals;
}

void require_noise_scales(std::string_view name, VectorView scales, Index rows) {
  if (scales.empty()) return;
  core::require_same_rows(name, std::ssize(scales), "X", rows);
  for (Index i = 0; i < rows; ++i) {
    core::require(scales[i] > 0 && std::isfinite(scales[i]), name, " holds ", scales[i], " at row ",
                  i, "; it must be finite and above 0");
  }
}

}  // namespace leaveout::conformal
