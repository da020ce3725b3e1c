// Selects the test rows whose unseen outcome is wanted, with a controlled false discovery rate.
//
// A model scores rows; training rows that are not wanted are the nulls. Among n scored training
// rows, null or not, test row j gets
//
//   p_j = (1 + number of nulls that score at least as high as row j) / (n + 1).
//
// It is valid in the sense P(p_j ≤ t and row j is null) ≤ t. That is not conditional on being null,
// so procedures that estimate the share of nulls, such as Storey's, must not be used on it.
#pragma once

#include <cstdint>
#include <vector>

#include "leaveout/conformal/tuning.hpp"

namespace leaveout::conformal {

// On the scale of 0/1 labels, scores this close count as tied.
inline constexpr double kTieTolerance = 1e-9;

// A null counts when its score is at least s − tolerance − 1e-13·|s|, so that rounding breaks no
// tie. Set the tolerance to 1e-9 of the scores' scale, without looking at the scored rows.
Vector conformal_p_values(VectorView null_scores, Index n_scored, VectorView test_scores,
                          double tolerance = kTieTolerance, const Execution& execution = {});

// Scores of a fit on the training rows alone, with the factors of its stability bound: adding test
// row j moves null i's score by at most null_bounds[i]·test_bounds[j], and its own by
// own_bounds[j].
struct StableScores {
  VectorView null_scores;
  VectorView null_bounds;
  VectorView test_scores;
  VectorView test_bounds;
  VectorView own_bounds;
};
// A null counts if it could reach the test row within those bounds.
Vector stable_p_values(const StableScores& scores, Index n_scored, const Execution& execution = {});

// For a ridge fit on 0/1 labels: the p-values of refitting with each test row labelled 0, from a
// rank-one update. `null_rows` are the scored training rows whose label is 0.
Vector ridge_p_values(const RidgeFit& fit, std::span<const Index> null_rows, Index n_scored,
                      MatrixView x_test, const Execution& execution = {});

// x holds the training rows, whose 0/1 labels are given, and then the test rows. One ridge fit on
// all of them, with the test rows labelled 0, scores each by its leave-one-out prediction. The
// p-values depend on the whole batch. Options must be fixed, or tuned on symmetric_sample.
Vector transductive_p_values(MatrixView x, VectorView training_labels, const RidgeOptions& options,
                             const Execution& execution = {});
// The same, tuned in that way.
Vector tuned_transductive_p_values(MatrixView x, VectorView training_labels,
                                   const TuningOptions& options = {.kernel = KernelType::linear},
                                   std::uint64_t seed = 0, const Execution& execution = {});

// At most 1,000 rows, chosen and ordered by a seeded hash of their contents and never by position.
std::vector<Index> symmetric_sample(MatrixView x, VectorView y, std::uint64_t seed = 0);

enum class Correction { benjamini_hochberg, benjamini_yekutieli };

// The selected rows, in increasing order. A p-value exactly on its threshold is selected.
std::vector<Index> select_rows(VectorView p_values, double fdr = 0.1,
                               Correction correction = Correction::benjamini_hochberg);
// For each row, the least `fdr` at which select_rows picks it, or 1 if there is none. The guarantee
// holds only for a level that was fixed before these were seen.
Vector q_values(VectorView p_values, Correction correction = Correction::benjamini_hochberg);
// The slope s of the line s·k that the k-th smallest of `count` p-values is compared with.
double selection_slope(Index count, double fdr, Correction correction);

enum class PValueKind {
  // All rows are scored by one model that treats them alike: split and transductive p-values.
  shared_scores,
  // Each test row has its own comparison, exact or through a proven bound.
  valid,
  // The same through a bound that is not proven.
  approximate,
};
Guarantee selection_guarantee(PValueKind kind, Correction correction);

}  // namespace leaveout::conformal
