// Median of level-set aggregation (MLSA): what its settings share.
// Qian and Xu, "Leave-One-Out Prediction for General Hypothesis Classes", arXiv 2603.02043.
//
// Write L(h) for the total loss of candidate h, and L₋ᵢ(h) for the total without row i. The level
// set of row i at tolerance t is {h : L₋ᵢ(h) ≤ min L₋ᵢ + t}. Its members are combined at row i, by
// vote or by mean, and the row's prediction is the median of the outcomes over a grid T of
// tolerances. Label i takes no part in this. New rows use the level sets Hₜ of L.
#pragma once

#include <vector>

#include "leaveout/guarantee.hpp"
#include "leaveout/matrix.hpp"

namespace leaveout::levelset {

inline constexpr Index kMostTolerances = 4096;

// The grid T. For a finite class H, the first two kinds are step × {1, …, ⌈12·ln|H|⌉}. The
// automatic grid stops sooner in two cases, where that predicts better: at ⌈1.5·ln|H|⌉ under 0-1
// loss, and at ⌈3·ln(candidates)⌉ with mixtures.
struct Tolerances {
  enum class Kind {
    automatic,  // A step is one nat of the likelihood that matches the loss.
    theory,     // A step is the most by which two candidates' losses can differ on a row.
    given
  };
  Kind kind = Kind::automatic;
  // For Kind::given only: in units of total loss, at least 0, in any order.
  Vector values;
};

// Nested sets: the one at tolerance k is the first sizes[k] members.
struct LevelSets {
  std::vector<Index> members;  // By total loss, then by index.
  std::vector<Index> sizes;
};

// The sets {h : totals[h] ≤ min totals + t}, for ascending tolerances.
LevelSets level_sets(VectorView totals, VectorView tolerances);
// Those of one row, from rows × candidates losses. That row is never read.
LevelSets level_sets_without(MatrixView losses, Index row, VectorView tolerances);
// The value of 0-based rank ⌊(size − 1)/2⌋.
double lower_median(VectorView values);

// What is known about a finite class after aggregation. Errors are mean losses per row.
//
// Let Δ be the widest spread of the candidates' losses on a row. Each row's level set lies between
// H_{t−Δ} and H_{t+Δ}, so the total loss at tolerance t is at most
//   bₜ = c · Σ_{h ∈ H_{t+Δ}} L(h) / max(1, |H_{t−Δ}|),   c = 1 for means and 2 for votes.
// On each row, ⌈|T|/2⌉ tolerances lose at least as much as their median. So for every g > |T|/2,
//   n · loo_error ≤ (sum of the g smallest bₜ) / (g − ⌊|T|/2⌋).
struct Summary {
  double loo_error = 0;
  // Of the best candidate in hindsight, which flatters it.
  double best_error = 0;
  // The least of the bounds above. It bounds loo_error, not the error on new rows.
  double oracle_bound = 0;
  Index n_candidates = 0;
  // The rest hold one value for each tolerance, ascending. Sizes count the candidates within t of
  // the best one, and are those of Hₜ unless H has mixtures too.
  Vector tolerances;
  std::vector<Index> level_sizes;
  // |H_{t+Δ}| / max(1, |H_{t−Δ}|).
  Vector growth;
  // The leave-one-out error of that tolerance alone.
  Vector tolerance_errors;
  Guarantee guarantee;
  // The standard deviation of the rows' leave-one-out losses over √n, or ∞ for one row. It treats
  // those losses as independent, which they are not, so it is a guide and no part of the guarantee.
  double loo_standard_error = 0;
};

}  // namespace leaveout::levelset
