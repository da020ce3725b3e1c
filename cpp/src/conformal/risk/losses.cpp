#include "conformal/risk/losses.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "conformal/calibration/strata.hpp"
#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "core/reserve.hpp"

namespace leaveout::conformal {
namespace {

void require_risk_scores(MatrixView scores) {
  core::require_shape("scores", scores);
  core::require(scores.rows > 0 && scores.cols > 0, "scores has shape (", scores.rows, ", ",
                scores.cols, "); it needs at least one row and one label");
  core::require_memory(100.0 * scores.rows * scores.cols, "the losses at every threshold",
                       "use fewer rows or labels");
  core::require_finite("scores", scores);
}

void require_label_flags(MatrixView scores, LabelFlags labels) {
  require_risk_scores(scores);
  core::require_shape("labels", labels);
  core::require(labels.rows == scores.rows && labels.cols == scores.cols, "labels has shape (",
                labels.rows, ", ", labels.cols, ") but scores has (", scores.rows, ", ",
                scores.cols, "); they must be the same");
}

RowLosses in_order(RowLosses losses) {
  std::ranges::sort(losses.steps, std::greater{}, &LossStep::score);
  return losses;
}

double share_of(Index part, Index whole) {
  return whole == 0 ? kNotANumber : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

std::optional<LossTrend> trend_of(const std::vector<LossStep>& steps) {
  bool rises = false;
  bool falls = false;
  for (const LossStep& step : steps) {
    rises = rises || step.before > step.after + kLossRounding;
    falls = falls || step.before < step.after - kLossRounding;
  }
  if (!falls) return rises ? std::optional(LossTrend::rising) : std::nullopt;
  return rises ? LossTrend::mixed : LossTrend::falling;
}

RowLosses recall_losses(MatrixView scores, LabelFlags labels) {
  require_label_flags(scores, labels);
  RowLosses losses{.is_binary = scores.cols == 1, .trend = LossTrend::rising};
  Vector true_scores;
  for (Index i = 0; i < scores.rows; ++i) {
    true_scores.clear();
    for (Index k = 0; k < scores.cols; ++k) {
      if (labels(i, k) != 0) true_scores.push_back(scores(i, k));
    }
    std::ranges::sort(true_scores);
    const Index count = std::ssize(true_scores);
    losses.unflagged.push_back(share_of(count, count));
    for (Index k = 0; k < count; ++k) {
      losses.steps.push_back({true_scores[k], i, share_of(k + 1, count), share_of(k, count)});
    }
  }
  return in_order(std::move(losses));
}

RowLosses precision_losses(MatrixView scores, LabelFlags labels) {
  require_label_flags(scores, labels);
  RowLosses losses{.is_binary = scores.cols == 1};
  losses.unflagged.assign(scores.rows, kNotANumber);
  core::reserve_large(losses.steps, scores.rows * scores.cols);
  std::vector<std::pair<double, bool>> ranked(scores.cols);
  for (Index i = 0; i < scores.rows; ++i) {
    for (Index k = 0; k < scores.cols; ++k) ranked[k] = {scores(i, k), labels(i, k) != 0};
    std::ranges::sort(ranked, std::greater{});
    Index wrong = 0;
    for (Index k = 0; k < scores.cols; ++k) {
      const double before = share_of(wrong, k);
      wrong += ranked[k].second ? 0 : 1;
      losses.steps.push_back({ranked[k].first, i, before, share_of(wrong, k + 1)});
    }
  }
  return in_order(std::move(losses));
}

Vector ask_loss(MatrixView scores, const RowLoss& loss, VectorView thresholds) {
  std::vector<std::uint8_t> flags(scores.rows * scores.cols);
  const View<std::uint8_t> flagged(flags.data(), scores.rows, scores.cols);
  for (Index i = 0; i < scores.rows; ++i) {
    for (Index k = 0; k < scores.cols; ++k) flagged(i, k) = scores(i, k) >= thresholds[i] ? 1 : 0;
  }
  Vector losses = loss(flagged);
  core::require_same_rows("the loss", std::ssize(losses), "scores", scores.rows);
  for (Index i = 0; i < scores.rows; ++i) {
    core::require(losses[i] >= -kLossRounding && losses[i] <= 1 + kLossRounding, "the loss is ",
                  losses[i], " at row ", i, " with the threshold ", thresholds[i],
                  "; it must be a number from 0 to 1, even for a row with no flag or no true "
                  "label. Divide it by the greatest value that it could take");
    losses[i] = std::clamp(losses[i], 0.0, 1.0);
  }
  return losses;
}

// Call k flags the k highest scores of every row, so a few calls give all the steps.
RowLosses users_losses(MatrixView scores, const RowLoss& loss, const Execution& execution) {
  core::require(static_cast<bool>(loss), "loss is empty; pass a function");
  core::require<SizeLimitExceeded>(
      1.0 * scores.rows * scores.cols * scores.cols <= kMostLossCells, "scores has ", scores.rows,
      " rows of ", scores.cols,
      " labels, and for a loss of your own the limit of rows × labels² is ", kMostLossCells,
      "; use fewer of them, or control recall or precision");
  require_risk_scores(scores);
  Matrix ranked(scores);
  for (Index i = 0; i < scores.rows; ++i) std::ranges::sort(ranked.row(i), std::greater{});
  Vector thresholds(scores.rows, kInfinity);
  RowLosses losses;
  core::checkpoint(execution);
  losses.unflagged = ask_loss(scores, loss, thresholds);
  Vector before = losses.unflagged;
  for (Index k = 0; k < scores.cols; ++k) {
    for (Index i = 0; i < scores.rows; ++i) thresholds[i] = ranked(i, k);
    core::checkpoint(execution);
    Vector after = ask_loss(scores, loss, thresholds);
    for (Index i = 0; i < scores.rows; ++i) {
      losses.steps.push_back({thresholds[i], i, before[i], after[i]});
    }
    before = std::move(after);
  }
  losses.trend = trend_of(losses.steps);
  return in_order(std::move(losses));
}

}  // namespace leaveout::conformal
