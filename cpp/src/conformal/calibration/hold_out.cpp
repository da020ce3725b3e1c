// Draws the rows that are held out of scoring: a pilot to tune on, or the fitting side of a split.
//
// Each stratum gives a number of rows that depends only on its size, drawn uniformly. The draw
// never looks at X or y, so the rows that remain are still exchangeable with a test row.
#include <algorithm>

#include "conformal/calibration/strata.hpp"
#include "core/checks.hpp"
#include "core/random.hpp"
#include "leaveout/conformal/quantile.hpp"
#include "leaveout/conformal/split.hpp"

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

}  // namespace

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

}  // namespace leaveout::conformal
