#include "leaveout/conformal/risk.hpp"

#include <algorithm>

#include "check.hpp"
#include "leaveout/conformal/outliers.hpp"
#include "leaveout/conformal/selection.hpp"
#include "leaveout/conformal/venn_abers.hpp"

namespace leaveout::conformal {
namespace {

MatrixView one_column(const Vector& values) { return {values.data(), std::ssize(values), 1}; }

// The greatest, over lower ends, of the least, over upper ends, of the mean label between them.
double isotonic_at(const Vector& scores, const std::vector<Index>& labels, double test, int label) {
  const int at = static_cast<int>(test);
  double greatest = 0;
  for (int low = 0; low <= at; ++low) {
    double least = 1;
    for (int high = at; high < 8; ++high) {
      double rows = 1;
      double positives = label;
      for (Index i = 0; i < std::ssize(scores); ++i) {
        if (scores[i] < low || scores[i] > high) continue;
        rows += 1;
        positives += static_cast<double>(labels[i]);
      }
      least = std::min(least, positives / rows);
    }
    greatest = std::max(greatest, least);
  }
  return greatest;
}

TEST(venn_abers_matches_isotonic_refits) {
  core::Random random(1);
  const Vector tests = {0, 1, 2, 3, 4, 5, 6, 7};
  for (int trial = 0; trial < 200; ++trial) {
    Vector scores(random.below(14));
    std::vector<Index> labels;
    for (double& score : scores) {
      score = static_cast<double>(random.below(8));
      labels.push_back(random.below(2));
    }
    const Matrix pairs =
        venn_abers_pairs(fit_venn_abers(one_column(scores), labels), one_column(tests));
    for (Index j = 0; j < 8; ++j) {
      CHECK(pairs(j, 0) == isotonic_at(scores, labels, tests[j], 0));
      CHECK(pairs(j, 1) == isotonic_at(scores, labels, tests[j], 1));
    }
  }
  const std::vector<Index> labels(8, 2);
  CHECK_REJECTS("labels holds 2 at row 0", fit_venn_abers(one_column(tests), labels));
  VennAbersFit damaged;
  damaged.columns.resize(1);
  CHECK_REJECTS("lacks a pair", venn_abers_probabilities(damaged, one_column(tests)));
}

TEST(thresholds_read_strided_scores) {
  // The scores 0 to 99 are the first of two columns. Those from 41 up are positive.
  Matrix wide(100, 2, test::kInf);
  std::vector<std::uint8_t> truth(100);
  for (Index i = 0; i < 100; ++i) {
    wide(i, 0) = static_cast<double>(i);
    truth[i] = i > 40 ? 1 : 0;
  }
  const MatrixView scores = wide.view().block(0, 0, 100, 1);
  const LabelFlags labels(truth.data(), 100, 1);
  CHECK(control_recall(scores, labels, {.target = 0.9}).threshold == 46);
  const RiskThreshold precise =
      control_precision(scores, labels, {.target = 0.8, .confidence_level = 0.9});
  CHECK(precise.passed && precise.threshold <= 41 && precise.estimate > 0.8);
  CHECK_REJECTS("give a confidence_level", control_precision(scores, labels, {}));
  const RowLoss misses = [&](LabelFlags flagged) {
    Vector losses(100);
    for (Index i = 0; i < 100; ++i) losses[i] = truth[i] > flagged(i, 0) ? 1 : 0;
    return losses;
  };
  CHECK(control_loss(scores, misses, {.target = 0.1}).threshold == 50);
  CHECK_REJECTS("loss is empty", control_loss(scores, {}, {}));
  CHECK_REJECTS("labels has shape", control_recall(scores, labels.middle_rows(0, 9), {}));
}

TEST(a_far_row_is_selected_as_an_outlier) {
  core::Random random(2);
  const NeighborDetector detector(test::random_matrix(random, 100, 2));
  const Vector clean = detector.scores(test::random_matrix(random, 99, 2));
  Matrix rows(3, 2);
  rows(1, 0) = 1e308;
  rows(2, 1) = std::nan("");
  const Vector p_values = outlier_p_values(clean, detector.scores(rows));
  CHECK(p_values[1] == 0.01);
  CHECK(select_rows(p_values, 0.1) == std::vector<Index>{1});
  CHECK_REJECTS("X has 3 columns", detector.scores(Matrix(1, 3)));
}

}  // namespace
}  // namespace leaveout::conformal
