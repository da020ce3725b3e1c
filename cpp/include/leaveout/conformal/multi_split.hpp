// Merges the intervals of K random splits, each made at the confidence level (1 + c)/2.
//
// By Markov's inequality, the labels that more than half of them hold cover with probability at
// least c. If the splits are exchangeable, the running share of misses is a reverse martingale, and
// so do the labels that more than half of the first k hold for every k.
#pragma once

#include "leaveout/execution.hpp"
#include "leaveout/matrix.hpp"

namespace leaveout::conformal {

inline constexpr Index kMostSplits = 1000;

// The level at which to run each split: (1 + c)/2, but always below 1.
double level_per_split(double confidence_level);

enum class SplitVote { majority, every_prefix };

// `lower` and `upper` have a row for each test row and a column for each split. Returns rows of
// (lower, upper): the hull of the labels that win the vote or, if none does, the row's `fallback`.
Matrix merge_splits(MatrixView lower, MatrixView upper, VectorView fallback,
                    SplitVote vote = SplitVote::majority, const Execution& execution = {});

}  // namespace leaveout::conformal
