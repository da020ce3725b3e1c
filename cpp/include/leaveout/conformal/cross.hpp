// CV+ and jackknife+ (Barber, Candès, Ramdas and Tibshirani, 2021), from arrays of predictions.
//
// Each of V models is fitted without one fold, and scored on it. Every scored row then gives the
// test row the interval that its own score would give around its own fold's model. The upper end
// is the k-th smallest of those n upper ends, for k = ⌈c·(n + 1)⌉, and the lower end is the k-th
// largest of the lower ones.
//
// Coverage is usually about c, but what is proven is 2c − 1 − s, with the shortfall
//
//   s = 2(V − 1)/(n + V)     for any folds, even unequal or overlapping ones, and
//   s = (1 − V/n)/(V + 1)    for equal folds that do not overlap, if that is less.
//
// The first holds since the folds' p-values are each valid, and a weighted mean of valid p-values
// is valid once it is doubled. The second is 0 for jackknife+, where V = n.
#pragma once

#include <cstdint>

#include "leaveout/conformal/scores.hpp"

namespace leaveout::conformal {

inline constexpr Index kMostFolds = 20'000;

// Returns each row's fold. The folds are equal: the rows left over are kUnscored, and should join
// every fit.
std::vector<Index> draw_folds(Index n_rows, Index n_folds = 5, std::uint64_t seed = 0);

// `outputs[v]` are those of fold v's model for the test rows. An end takes about V·log V·log n
// steps. Where the ends would cross, both are their midpoint.
Matrix cross_intervals(std::span<const SplitCalibration> folds,
                       std::span<const ModelOutputs> outputs, const SplitRequest& request = {},
                       const Execution& execution = {});

// About the rank in one stratum. A split counts as one fold.
WhyInfinite why_infinite(std::span<const SplitCalibration> folds, double confidence_level,
                         Index stratum = 0, Side side = Side::both);

// It states the proven level, with the largest shortfall of any stratum. `is_partition` says that
// no row is in two folds, and that each model was fitted in the same way on all rows but its
// fold's.
Guarantee cross_guarantee(std::span<const SplitCalibration> folds, bool is_partition);

}  // namespace leaveout::conformal
