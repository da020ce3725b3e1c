// Checks and rounds the scores, fits each column's steps, and looks test scores up in them.
#include "leaveout/conformal/venn_abers.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "conformal/calibration/rounding.hpp"
#include "conformal/probabilities/steps.hpp"
#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "core/reserve.hpp"

namespace leaveout::conformal {
namespace {

// Products of two row counts then fit in 64 bits.
constexpr Index kMostVennAbersRows = Index{1} << 31;

// The same rounding for calibration and test rows is a part of the model, and so costs no validity.
class ScoreReader {
 public:
  ScoreReader(MatrixView scores, double epsilon) : scores_(scores) {
    core::require_shape("scores", scores);
    require_epsilon(epsilon);
    constexpr int kFractionBits = 52;
    const int kept = epsilon > 0 ? -2 * std::ilogb(epsilon) / 3 : kFractionBits;
    unit_ = std::uint64_t{1} << (kFractionBits - std::min(kept, kFractionBits));
  }

  double operator()(Index row, Index column) const {
    const double score = scores_(row, column);
    core::require(!std::isnan(score), "scores contains NaN at row ", row,
                  "; replace the value or remove the row");
    return std::bit_cast<double>((std::bit_cast<std::uint64_t>(score) + unit_ / 2) & ~(unit_ - 1));
  }

 private:
  MatrixView scores_;
  // The value of the last bit that is kept.
  std::uint64_t unit_ = 1;
};

void require_steps(const VennAbersFit& fit, MatrixView scores) {
  core::require(scores.cols == std::ssize(fit.columns) && scores.cols > 0, "scores has ",
                scores.cols, " columns but the fit has ", fit.columns.size(), "; pass the same");
  for (const VennAbersSteps& steps : fit.columns) {
    const std::size_t places = steps.scores.size() + 1;
    core::require(steps.lower.size() == places && steps.upper.size() == places,
                  "the fit lacks a pair for some of its scores; make it with fit_venn_abers");
  }
}

double merged(double lower, double upper) { return upper / (1 - lower + upper); }

}  // namespace

VennAbersFit fit_venn_abers(MatrixView scores, std::span<const Index> labels, double epsilon,
                            const Execution& execution) {
  const ScoreReader score_at(scores, epsilon);
  core::require(scores.cols > 0, "scores has no columns; give one, or one for each class");
  core::require_count("the number of rows", scores.rows, 0, kMostVennAbersRows);
  core::require_same_rows("labels", std::ssize(labels), "scores", scores.rows);
  core::require_memory(24.0 * scores.rows * (scores.cols + 4), "the calibration", "use fewer rows");
  const Index n_classes = std::max<Index>(scores.cols, 2);
  for (Index i = 0; i < scores.rows; ++i) {
    core::require(labels[i] >= 0 && labels[i] < n_classes, "labels holds ", labels[i], " at row ",
                  i, "; each must be from 0 to ", n_classes - 1);
  }
  VennAbersFit fit;
  fit.epsilon = epsilon;
  fit.columns.resize(scores.cols);
  core::parallel_for(execution, scores.cols, [&](Index column, int /*worker*/) {
    const Index positive = scores.cols == 1 ? 1 : column;
    const Index count = std::ranges::count(labels, positive);
    Vector negatives;
    Vector positives;
    core::reserve_large(negatives, scores.rows - count);
    core::reserve_large(positives, count);
    for (Index i = 0; i < scores.rows; ++i)
      (labels[i] == positive ? positives : negatives).push_back(score_at(i, column));
    fit.columns[column] = venn_abers_steps(std::move(negatives), std::move(positives));
  });
  return fit;
}

Matrix venn_abers_pairs(const VennAbersFit& fit, MatrixView scores, const Execution& execution) {
  const ScoreReader score_at(scores, fit.epsilon);
  require_steps(fit, scores);
  core::require_memory(24.0 * scores.rows * scores.cols, "the probabilities", "use fewer rows");
  Matrix pairs = Matrix::uninitialized(scores.rows, 2 * scores.cols);
  core::parallel_blocks(execution, scores.rows, 4096, [&](Index begin, Index end, int /*worker*/) {
    for (Index column = 0; column < scores.cols; ++column) {
      const VennAbersSteps& steps = fit.columns[column];
      for (Index i = begin; i < end; ++i) {
        const double score = score_at(i, column);
        const Index below = std::ranges::lower_bound(steps.scores, score) - steps.scores.begin();
        const bool ties = below < std::ssize(steps.scores) && steps.scores[below] == score;
        pairs(i, 2 * column) = steps.lower[ties ? below + 1 : below];
        pairs(i, 2 * column + 1) = steps.upper[below];
      }
    }
  });
  return pairs;
}

Matrix venn_abers_probabilities(const VennAbersFit& fit, MatrixView scores,
                                const Execution& execution) {
  const Matrix pairs = venn_abers_pairs(fit, scores, execution);
  Matrix probabilities = Matrix::uninitialized(scores.rows, std::max<Index>(scores.cols, 2));
  for (Index i = 0; i < scores.rows; ++i) {
    if (scores.cols == 1) {
      probabilities(i, 1) = merged(pairs(i, 0), pairs(i, 1));
      probabilities(i, 0) = 1 - probabilities(i, 1);
      continue;
    }
    // p₁ counts the test row as a positive, so the sum is above 0.
    double sum = 0;
    for (Index k = 0; k < scores.cols; ++k) {
      probabilities(i, k) = merged(pairs(i, 2 * k), pairs(i, 2 * k + 1));
      sum += probabilities(i, k);
    }
    for (double& probability : probabilities.row(i)) probability /= sum;
  }
  return probabilities;
}

Guarantee venn_abers_guarantee(const VennAbersFit& fit) {
  Guarantee guarantee;
  guarantee.assumptions = {"the calibration rows and the test row are exchangeable"};
  if (fit.columns.size() > 1) {
    guarantee.statement =
        "nothing is proven for more than two classes: each is calibrated against the rest, and the "
        "merged probabilities are scaled to sum to 1";
    return guarantee;
  }
  guarantee.kind = GuaranteeKind::finite_sample;
  guarantee.statement =
      "of each pair (p0, p1), the member that the true label picks is calibrated: where it equals "
      "p, the label is the second class with probability p, on average over the calibration rows "
      "and the test row; nothing is proven of the merged probability, nor that the pair holds a "
      "row's true probability";
  return guarantee;
}

}  // namespace leaveout::conformal
