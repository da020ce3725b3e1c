// Checks a request for intervals, and groups its rows by stratum.
#include "conformal/calibration/strata.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "conformal/calibration/whole_weights.hpp"
#include "core/checks.hpp"

namespace leaveout::conformal {

void require_levels(VectorView confidence_levels) {
  core::require(!confidence_levels.empty(), "confidence_level is empty; give at least one");
  for (const double level : confidence_levels) core::require_fraction("confidence_level", level);
}

void require_stratum(Index stratum) {
  core::require(stratum >= kUnscored, "stratum=", stratum, " is not one; number the strata from 0");
}

void require_strata(std::string_view name, Strata strata, Index n_rows) {
  core::require_count("n_rows", n_rows, 0, Index{1} << 40);
  if (strata.empty()) return;
  core::require_same_rows(name, std::ssize(strata), "X", n_rows);
  for (Index i = 0; i < n_rows; ++i) {
    core::require(strata[i] >= kUnscored, name, " holds ", strata[i], " at row ", i,
                  "; number the strata from 0");
  }
}

void require_groups(std::span<const Index> groups) {
  for (Index i = 0; i < std::ssize(groups); ++i) {
    core::require(groups[i] >= 0, "groups holds ", groups[i], " at row ", i,
                  "; number the groups from 0");
  }
}

RowsByStratum rows_by_stratum(std::string_view name, Strata strata, Index n_rows) {
  require_strata(name, strata, n_rows);
  core::require_memory(24.0 * n_rows, "numbering the rows", "use fewer rows");
  RowsByStratum members;
  if (strata.empty()) {
    std::vector<Index>& all = members[0] = std::vector<Index>(n_rows);
    std::iota(all.begin(), all.end(), 0);
    return members;
  }
  // Neighbours often share their stratum, which then need not be looked up.
  auto latest = members.end();
  for (Index i = 0; i < n_rows; ++i) {
    if (strata[i] == kUnscored) continue;
    if (latest == members.end() || latest->first != strata[i])
      latest = members.try_emplace(strata[i]).first;
    latest->second.push_back(i);
  }
  return members;
}

std::vector<Stratum> group_strata(const IntervalRequest& request, Index n_training, Index n_test) {
  core::require(request.training_weights.empty() && request.test_weights.empty(),
                "this method takes no weights; use SplitCalibration or an exact method");
  require_test_rows(request, n_test, false);
  RowsByStratum scored = rows_by_stratum("training_strata", request.training_strata, n_training);
  std::vector<Stratum> strata;
  for (auto& [stratum, rows] : rows_by_stratum("test_strata", request.test_strata, n_test)) {
    if (rows.empty() || scored[stratum].empty()) continue;
    strata.push_back({std::move(scored[stratum]), std::move(rows)});
  }
  return strata;
}

void require_test_rows(const IntervalRequest& request, Index n_test, bool has_weights) {
  require_test_weights(has_weights, request.test_weights, n_test);
  require_levels(request.confidence_levels);
  require_noise_scales("test_noise_scales", request.test_noise_scales, n_test);
  require_strata("test_strata", request.test_strata, n_test);
}

void require_prepared_request(const IntervalRequest& request, Index n_test, bool has_weights) {
  core::require(request.training_strata.empty() && request.training_weights.empty(),
                "the request has training_strata or training_weights, but a prepared object keeps "
                "those that it was made with; leave them out");
  require_test_rows(request, n_test, has_weights);
}

Matrix infinite_intervals(Index n_levels, Index n_test) {
  core::require_memory(16.0 * n_test * n_levels, "the intervals", "use fewer rows or levels");
  Matrix intervals = Matrix::uninitialized(n_test, 2 * n_levels);
  for (Index j = 0; j < n_test; ++j) {
    for (Index level = 0; level < n_levels; ++level) {
      intervals(j, level) = -kInfinity;
      intervals(j, n_levels + level) = kInfinity;
    }
  }
  return intervals;
}

Matrix infinite_intervals(const IntervalRequest& request, Index n_test) {
  return infinite_intervals(std::ssize(request.confidence_levels), n_test);
}

void open_other_side(Side side, std::span<double> ends) {
  if (side == Side::upper) std::ranges::fill(ends.first(ends.size() / 2), -kInfinity);
  if (side == Side::lower) std::ranges::fill(ends.last(ends.size() / 2), kInfinity);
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
