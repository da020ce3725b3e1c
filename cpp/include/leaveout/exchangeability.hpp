// Tests whether the order of a series of scores matters.
//
// Scores are exchangeable if every order of them is equally likely, as for independent rows from
// one source. Let u be their mid-ranks, scaled to mean 0 and variance 1: the scores' level. The
// same ranks of |u| are their spread. For each of the two series,
//
//   drift      = 1.6·max over t of |u₁ + … + uₜ| / √n
//   dependence = max over ℓ = 1, 16 of |Σₜ uₜ·(uₜ₋₁ + … + uₜ₋ℓ)| / √(nℓ)
//
// The largest of these four is compared with its value on random orders, so ties and infinite
// scores need no care. Passing proves nothing: shuffling hides dependence and does not remove it.
#pragma once

#include <cstdint>
#include <string>

#include "leaveout/execution.hpp"
#include "leaveout/guarantee.hpp"
#include "leaveout/matrix.hpp"

namespace leaveout {

inline constexpr Index kMostCheckedScores = 10'000'000;

struct OrderStatistics {
  double level_drift = 0;
  double spread_drift = 0;
  double level_dependence = 0;
  double spread_dependence = 0;
};

struct ExchangeabilityCheck {
  // From 0.001 to 1. Up to 999 random orders are drawn. If the tenth to reach the statistic is
  // draw D, it is 10/D (Besag and Clifford, 1991), and otherwise (reached + 1)/1000.
  double p_value = 1;
  // What was found, in words.
  std::string finding;
  OrderStatistics statistics;
  Index n_permutations = 0;
  // Each score's mid-rank as a share, between 0 and 1.
  Vector ranks;
  Guarantee guarantee;
};

// `scores` are in row order, and signed if possible. NaN is refused.
ExchangeabilityCheck check_exchangeability(VectorView scores, std::uint64_t seed = 0,
                                           const Execution& execution = {});

// The same test at p = 0.001, cheap enough to run in every fit. For exchangeable scores it is true
// with probability at most 0.001, over the scores and the seed. Of more than `most_scores` scores
// it reads that many, in evenly spread runs of neighbours, and to about four digits. Any length
// will do, including 0.
bool looks_ordered(VectorView scores, std::uint64_t seed = 0, Index most_scores = 2048);

}  // namespace leaveout
