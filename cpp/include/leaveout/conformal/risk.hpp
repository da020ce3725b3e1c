// A threshold on a model's scores that keeps a risk within a target.
//
// A label is flagged if its score is at least the threshold t. Each row then has a loss in [0, 1],
// and the risk is the mean loss of new rows. `scores` has a column for each label that a row may
// have, and comes from calibration rows that the model never saw.
//
//   On average. If no row's loss falls as t rises, the largest t with (Σ loss + 1)/(n + 1) ≤ α has
//   an expected loss of at most α (conformal risk control; Angelopoulos and others).
//
//   With probability 1 − δ. A threshold passes if a test rejects "its risk is at least α", and δ is
//   shared so that all thresholds that pass are right together (learn then test). The test is the
//   binomial one for the recall and precision of one label, and otherwise Hoeffding-Bentkus.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "leaveout/execution.hpp"
#include "leaveout/guarantee.hpp"
#include "leaveout/matrix.hpp"

namespace leaveout::conformal {

// The most rows × labels × labels for control_loss, which asks for the loss once for each label.
inline constexpr double kMostLossCells = 2e10;

// 0 or 1 for each row and label.
using LabelFlags = View<const std::uint8_t>;

// One loss in [0, 1] for each row, which depends on no other row's flags.
using RowLoss = std::function<Vector(LabelFlags flagged)>;

// How the loss of every row moves as the threshold rises.
enum class LossTrend { rising, falling, mixed };

// None of these may be chosen by looking at the calibration rows.
struct RiskOptions {
  // The least recall or precision, or the greatest mean loss.
  double target = 0.9;
  // Without one, the target holds on average over calibration sets.
  std::optional<double> confidence_level = {};
  // The only thresholds to try. Empty means all.
  Vector thresholds = {};
  // Draws the tenth of the rows that choose where to start testing a risk that is not monotone.
  std::uint64_t seed = 0;
  // For control_loss: what you know of the loss. The rows cannot prove it, so with a confidence
  // level a loss counts as mixed unless this says otherwise, which costs some power.
  std::optional<LossTrend> monotone = {};
};

struct RiskThreshold {
  double threshold = 0;
  // If false, the threshold is infinite: on the side where a monotone loss is least, and otherwise
  // +∞, which flags nothing.
  bool passed = false;
  // The recall, precision or mean loss of the calibration rows. NaN if no row counts.
  double estimate = 0;
  // The share of all scores that reach the threshold.
  double flagged_share = 0;
  // With fewer rows that count than this, not even a loss of 0 can pass.
  Index rows_needed = 0;
  // The estimate at up to about 1,000 thresholds, in ascending order.
  Vector curve_thresholds;
  Vector curve_estimates;
  Guarantee guarantee;
};

// These three use one thread. They poll the execution between their stages, and before each call of
// a loss.

// The highest threshold that reaches the recall. Only rows with a true label count, and a row's
// recall is the share of its true labels that are flagged.
RiskThreshold control_recall(MatrixView scores, LabelFlags labels, const RiskOptions& options,
                             const Execution& execution = {});

// The lowest threshold that reaches the precision. Only rows with a flag count, and a row's
// precision is the share of its flags that are true. It needs a confidence level.
RiskThreshold control_precision(MatrixView scores, LabelFlags labels, const RiskOptions& options,
                                const Execution& execution = {});

// For a loss that only rises with the threshold, the highest that passes; for one that only falls,
// the lowest; for any other, the one with the least loss. On average, the loss must be monotone,
// and within the target for every row at one end.
RiskThreshold control_loss(MatrixView scores, const RowLoss& loss, const RiskOptions& options,
                           const Execution& execution = {});

}  // namespace leaveout::conformal
