// A bound on the probability that MoVE returns a bad answer, for i.i.d. rows. The probability is
// over both the rows and the seed that draws the subsamples.
//
// Given the data, a set of answers collects Binomial(B, u) votes, where u is a U-statistic whose
// mean p is the chance that k fresh rows give one of them. Hoeffding wrote u as an average of
// variables J/m, with m = ⌊n/k⌋ and J ~ Binomial(m, p), so by Jensen's and Markov's inequalities
//
//     P(share ≥ s) ≤ U(p, s) = inf over t ≥ 0 of exp(−tBs)·E[(1 + (J/m)(eᵗ − 1))^B].
//
// A bad answer wins or ties only if the bad ones reach s or the likeliest one does not pass it:
//
//     P(bad) ≤ min over p_bad < s < p_best of U(p_bad, s) + U(1 − p_best, 1 − s).
//
// Every s, t and smaller m gives a bound, so an inexact search costs tightness alone.
#pragma once

#include "leaveout/matrix.hpp"

namespace leaveout::voting {

// The limit on each of the sizes below: up to it, a double holds every whole number.
inline constexpr Index kMostTailBoundSize = Index{1} << 53;

struct VoteSizes {
  Index n_samples = 0;
  Index subsample_size = 0;
  Index n_subsamples = 0;
};

// p_best is the largest probability of one answer from subsample_size fresh rows, and p_bad the
// total of all bad answers. The bound is 1 unless p_best > p_bad, and 0 only if p_bad is 0: one
// below the range of a double is rounded up. m is capped at 100,000.
double vote_tail_bound(double p_best, double p_bad, const VoteSizes& sizes);
// Its natural logarithm, which does not underflow.
double log_vote_tail_bound(double p_best, double p_bad, const VoteSizes& sizes);

}  // namespace leaveout::voting
