// Venn-Abers probabilities: a classifier's scores, calibrated on rows that it never saw.
//
// For a test score t, p₀ and p₁ are the isotonic regressions at t of the calibration rows and one
// more: (t, 0) or (t, 1). The one that the true label Y picks is a fit that treats all n + 1 rows
// alike, so for exchangeable rows it is calibrated: E[Y | p_Y] = p_Y (Vovk and Petej). The pair is
// wide where calibration rows are few. Nothing is proven of the merged value p₁/(1 − p₀ + p₁).
#pragma once

#include <span>
#include <vector>

#include "leaveout/execution.hpp"
#include "leaveout/guarantee.hpp"

namespace leaveout::conformal {

// The pairs of one class against the rest.
struct VennAbersSteps {
  // The m calibration scores at which a pair changes, in ascending order.
  Vector scores;
  // m + 1 values each. p₀ is lower[number of scores ≤ t], and p₁ is upper[number of scores < t].
  Vector lower;
  Vector upper;
};

struct VennAbersFit {
  // One for each column of scores.
  std::vector<VennAbersSteps> columns;
  double epsilon = 0;
};

// A single column of scores speaks for class 1 against class 0. Otherwise column k speaks for class
// k. A higher score favours the class; scores may be on any scale, and infinite. O(n log n).
//
// `epsilon` is that of the model's floating-point type, if it may round a row's score differently
// from one batch to the next. The last third of the digits of every score is then rounded off, so
// that equal rows still tie. With 0, scores are used as they are.
VennAbersFit fit_venn_abers(MatrixView scores, std::span<const Index> labels, double epsilon = 0,
                            const Execution& execution = {});

// For each row, p₀ and p₁ of the first column, then those of the second, and so on.
Matrix venn_abers_pairs(const VennAbersFit& fit, MatrixView scores,
                        const Execution& execution = {});

// The merged values, with a column for each class. Those of several columns are scaled to sum to 1.
Matrix venn_abers_probabilities(const VennAbersFit& fit, MatrixView scores,
                                const Execution& execution = {});

Guarantee venn_abers_guarantee(const VennAbersFit& fit);

}  // namespace leaveout::conformal
