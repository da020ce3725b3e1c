// Which rows give scores, and which intervals are wanted.
//
// Whatever is learned from the training rows before the fit (scales, penalties, landmarks) would
// treat them unlike the test row. So it is learned on a random pilot, whose rows join the fit but
// give no scores. Given the pilot, the fit is symmetric in the other rows and the test row.
//
// Functions that return intervals give one row per test row: its lower ends, one for each
// confidence level, and then its upper ends. The open end of a one-sided interval is infinite.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "leaveout/guarantee.hpp"
#include "leaveout/matrix.hpp"

namespace leaveout::conformal {

// The stratum of a training row that gives no score, or of a test row whose stratum is unseen.
inline constexpr Index kUnscored = -1;

// The most rows that are drawn to tune on.
inline constexpr Index kMostTuningRows = 1000;

// Strata are numbered from 0. Empty means that every row is in stratum 0.
using Strata = std::span<const Index>;

// Which ends are wanted. Side::lower gives (bound, ∞), and Side::upper (−∞, bound). One side ranks
// signed scores, so its bound holds at the full level and is tighter than a two-sided end.
enum class Side { both, lower, upper };

struct IntervalRequest {
  std::vector<double> confidence_levels = {0.9};
  // A test row is ranked among the training rows of its own stratum.
  Strata training_strata;
  Strata test_strata;
  // Each test row's noise scale σ(x) > 0. Empty means 1.
  VectorView test_noise_scales;
  Side side = Side::both;
  // As in weights.hpp: one for each training row and each test row, or none. A method that has no
  // proof for them refuses them.
  VectorView training_weights = {};
  VectorView test_weights = {};
};

// Returns each row's stratum, or kUnscored for the pilot. A stratum of n rows gives
// min(⌊n/3⌋, 1000, max(0, n − 19)) of them, so that 19 scores remain for 95% intervals; a total
// above 1,000 is thinned to that.
std::vector<Index> draw_pilot(Index n_rows, Strata strata = {}, std::uint64_t seed = 0);

// The coverage guarantee of full and split conformal intervals.
Guarantee coverage_guarantee(bool per_stratum = false);

}  // namespace leaveout::conformal
