// Draws the rows that are held out of scoring: a pilot to tune on, or the fitting side of a split.
//
// Each stratum gives a number of rows that depends only on its size, drawn uniformly. The draw
// never looks at X or y, so the rows that remain are still exchangeable with a test row.
#include <algorithm>

#include "conformal/calibration/strata.hpp"
#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "core/random.hpp"
#include "leaveout/conformal/classifier.hpp"
#include "leaveout/conformal/cross.hpp"
#include "leaveout/conformal/error_scale.hpp"
#include "leaveout/conformal/local.hpp"
#include "leaveout/conformal/quantile.hpp"
#include "leaveout/conformal/split.hpp"
#include "leaveout/conformal/weights.hpp"

namespace leaveout::conformal {
namespace {

// The fewest scores that give a finite 95% interval. A pilot leaves a stratum that many.
constexpr Index kScoresToKeep = 19;

// Each row's stratum, with count(size) random rows of each stratum unscored.
template <class Count>
std::vector<Index> hold_out(Index n_rows, Strata strata, core::Random& random, const Count& count) {
  const RowsByStratum members = rows_by_stratum("strata", strata, n_rows);
  std::vector<Index> result(n_rows, kUnscored);
  for (const auto& [stratum, rows] : members) {
    for (const Index row : rows) result[row] = stratum;
    const Index size = std::ssize(rows);
    for (const Index k : random.subset(size, count(size))) result[rows[k]] = kUnscored;
  }
  return result;
}

Index rows_to_fit_locally(Index stratum_size, Index n_rows) {
  if (stratum_size <= kScoresToKeep) return 0;
  const Index all_scores = std::min(n_rows / 5, std::max<Index>(2000, n_rows / 50));
  const Index least = std::clamp<Index>(2 * stratum_size / 3, kScoresToKeep, 100);
  return stratum_size - std::max(all_scores * stratum_size / n_rows, least);
}

// With n scores, a level c is rounded up to a multiple of 1/(n + 1). The pilot gives up some rows
// so that whole percentages, or else multiples of 5%, need no rounding.
Index class_pilot_size(Index group_size, Index n_rows) {
  if (group_size <= kScoresToKeep) return 0;
  const Index most =
      std::min({group_size / 2, kMostTuningRows * group_size / n_rows, group_size - kScoresToKeep});
  for (const Index step : {100, 20}) {
    const Index size = group_size + 1 - core::round_up(group_size - most + 1, step);
    if (5 * size >= 3 * most) return size;
  }
  return most;
}

// A third at most, and none of the 9 scores that 90% needs. Nor of the 19 for 95%, if there are
// more.
Index spare_rows(Index group_size) {
  const Index kept = group_size > kScoresToKeep ? kScoresToKeep : scores_needed(0.9);
  return group_size < kept ? group_size / 3 : std::min(group_size / 3, group_size - kept);
}

}  // namespace

std::vector<Index> draw_class_pilot(Index n_rows, Strata groups, std::uint64_t seed) {
  constexpr Index kRowsToScaleBy = 10;
  const RowsByStratum members = rows_by_stratum("groups", groups, n_rows);
  Index total = 0;
  for (const auto& group : members) total += class_pilot_size(std::ssize(group.second), n_rows);
  // Small groups would give no row at all, however many of them there are.
  const bool is_short = total < kRowsToScaleBy && members.size() > 1;
  const Index least = is_short ? core::ceil_div(kRowsToScaleBy, std::ssize(members)) : 0;
  core::Random random(seed);
  return hold_out(n_rows, groups, random, [&](Index size) {
    return std::max(class_pilot_size(size, n_rows), std::min(least, spare_rows(size)));
  });
}

std::vector<Index> draw_pilot(Index n_rows, Strata strata, std::uint64_t seed) {
  core::Random random(seed);
  std::vector<Index> result = hold_out(n_rows, strata, random, [&](Index size) {
    return std::min({size / 3, kMostTuningRows, std::max<Index>(0, size - kScoresToKeep)});
  });
  if (strata.empty()) return result;
  // Together the strata may have given too many rows, so a random surplus goes back to scoring.
  std::vector<Index> pilot;
  for (Index i = 0; i < n_rows; ++i) {
    if (result[i] != strata[i]) pilot.push_back(i);
  }
  const Index size = std::ssize(pilot);
  for (const Index k : random.subset(size, std::max<Index>(0, size - kMostTuningRows))) {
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
    // This is ⌈share·size⌉, for the decimal that was meant.
    const Index by_share = conformal_rank(size - 1, share);
    const Index calibrating = least <= size / 2 ? std::max(by_share, least) : by_share;
    return std::max<Index>(1, size - calibrating);
  });
}

// The draw ignores the strata, since a group may have rows in several.
std::vector<Index> draw_group_split(std::span<const Index> groups, double share, Index least,
                                    Strata strata, std::uint64_t seed) {
  const Index n_rows = std::ssize(groups);
  core::require_fraction("calibration_size", share);
  core::require(least >= 0, "least=", least, " must be at least 0");
  require_groups(groups);
  require_strata("strata", strata, n_rows);
  const RowsByStratum members = rows_by_stratum("groups", groups, n_rows);
  const Index count = std::ssize(members);
  std::vector<Index> result(n_rows, kUnscored);
  if (count < 2) return result;
  const Index wanted = std::max(conformal_rank(count - 1, share), std::min(least, 2 * count / 3));
  const std::vector<Index> order = core::Random(seed).permutation(count);
  Index next = 0;
  for (const auto& [group, rows] : members) {
    if (order[next++] >= std::min(wanted, count - 1)) continue;
    for (const Index row : rows) result[row] = stratum_at(strata, row);
  }
  return result;
}

std::vector<Index> draw_error_rows(Index n_rows, Strata strata, std::uint64_t seed) {
  constexpr Index kMostRows = 3000;
  // Its own stream keeps this draw apart from a split with the same seed.
  core::Random random(seed, 1);
  return hold_out(n_rows, strata, random, [&](Index size) {
    if (size <= kScoresToKeep) return Index{0};
    return std::min({size / 3, kMostRows * size / n_rows, size - kScoresToKeep});
  });
}

std::vector<Index> draw_folds(Index n_rows, Index n_folds, std::uint64_t seed) {
  core::require_count("cv", n_folds, 2, kMostFolds);
  core::require(n_folds <= n_rows, "cv=", n_folds,
                " is more folds than X has rows (n_samples=", n_rows, "); use fewer folds");
  core::require_memory(16.0 * n_rows, "numbering the rows", "use fewer rows");
  const std::vector<Index> order = core::Random(seed).permutation(n_rows);
  std::vector<Index> folds(n_rows, kUnscored);
  for (Index k = 0; k < n_rows - n_rows % n_folds; ++k) folds[order[k]] = k % n_folds;
  return folds;
}

std::vector<Index> draw_local_split(Index n_rows, Strata strata, std::uint64_t seed) {
  core::Random random(seed);
  std::vector<Index> result = hold_out(
      n_rows, strata, random, [&](Index size) { return rows_to_fit_locally(size, n_rows); });
  core::require(
      std::ranges::count(result, kUnscored) > 0, "X has ", n_rows,
      " rows, which leaves none to fit the local model on; it takes 20 (in a stratum or class). "
      "Add rows, or use the exact method");
  return result;
}

bool prefers_local(Index n_rows, Strata strata) {
  core::require(n_rows >= 0, "n_rows=", n_rows, " must be at least 0");
  if (n_rows <= kMostRowsForExactDefault) return false;
  if (strata.empty()) return true;
  Index fitted = 0;
  for (const auto& [stratum, rows] : rows_by_stratum("strata", strata, n_rows)) {
    fitted += rows_to_fit_locally(std::ssize(rows), n_rows);
  }
  return 3 * fitted >= 2 * n_rows;
}

}  // namespace leaveout::conformal
