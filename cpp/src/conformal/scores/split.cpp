// Scores held-out rows, and turns their ranks into ends. band.hpp defines the words.
#include <algorithm>

#include "conformal/calibration/strata.hpp"
#include "conformal/calibration/whole_weights.hpp"
#include "conformal/scores/state.hpp"
#include "core/checks.hpp"
#include "leaveout/conformal/rounding.hpp"

namespace leaveout::conformal {
namespace {

SplitScores score_rows(ConformityScore score, const ModelOutputs& outputs, VectorView y,
                       Strata strata, VectorView weights) {
  const Index n = require_outputs(score, outputs);
  core::require_same_rows("y", std::ssize(y), "predictions", n);
  require_labels(score, y);
  SplitScores scores{score, Vector(n), Vector(n), {strata.begin(), strata.end()}};
  scores.typical_size = typical_size(y);
  scores.weights.assign(weights.begin(), weights.end());
  for (Index i = 0; i < n; ++i) {
    const OutputBand band = band_at(score, outputs, i, 0);
    const double label = to_label_scale(score, y[i]);
    scores.from_high[i] = (label - band.high) / band.scale;
    scores.from_low[i] = std::isinf(band.low) ? -kInfinity : (label - band.low) / band.scale;
  }
  if (scores.from_low == scores.from_high) scores.from_low = {};
  return scores;
}

}  // namespace

SplitCalibration::State::State(SplitScores scores)
    : given(std::move(scores)),
      high({given.from_high, given.strata, given.weights, given.is_signed}) {
  core::require(given.typical_size >= 0 && std::isfinite(given.typical_size),
                "typical_size=", given.typical_size, " must be finite and at least 0");
  if (given.from_low.empty()) return;
  core::require_same_rows("from_low", std::ssize(given.from_low), "from_high",
                          std::ssize(given.from_high));
  low = Calibration({given.from_low, given.strata, given.weights});
  Vector worse(given.from_low.size());
  std::ranges::transform(given.from_low, given.from_high, worse.begin(),
                         [](double below, double above) { return std::max(-below, above); });
  both = Calibration({std::move(worse), given.strata, given.weights});
}

std::pair<const Calibration&, Tail> SplitCalibration::State::ranking(Side side) const {
  core::require(given.is_signed || side == Side::both,
                "this model was saved by a release that kept only the size of each error, so it "
                "cannot tell one side from the other; fit it again");
  const bool is_symmetric = given.from_low.empty();
  if (side == Side::upper) return {high, Tail::upper};
  if (side == Side::lower) return {is_symmetric ? high : low, Tail::lower};
  if (is_symmetric) return {high, Tail::both};
  return {both, Tail::upper};
}

VectorView SplitCalibration::State::sorted(Index stratum, Side side) const {
  const auto [calibration, tail] = ranking(side);
  return calibration.sorted_scores(stratum, tail);
}

SplitCalibration::SplitCalibration(ConformityScore score, const ModelOutputs& outputs, VectorView y,
                                   Strata strata)
    : SplitCalibration(score, outputs, y, strata, {}) {}

SplitCalibration::SplitCalibration(ConformityScore score, const ModelOutputs& outputs, VectorView y,
                                   Strata strata, VectorView weights)
    : state_(std::make_shared<const State>(score_rows(score, outputs, y, strata, weights))) {}

SplitCalibration::SplitCalibration(std::shared_ptr<const State> state) : state_(std::move(state)) {}

const SplitCalibration::State& SplitCalibration::state() const {
  return core::held_by("SplitCalibration", state_);
}

ConformityScore SplitCalibration::score() const { return state().given.score; }

Vector SplitCalibration::signed_scores() const {
  Vector scores = state().given.from_high;
  const Vector& from_low = state().given.from_low;
  // A row without a prediction has opposite infinities.
  for (Index i = 0; i < std::ssize(from_low); ++i) {
    if (std::isfinite(scores[i])) scores[i] = scores[i] / 2 + from_low[i] / 2;
  }
  return scores;
}

Matrix SplitCalibration::predict_interval(const ModelOutputs& outputs,
                                          const SplitRequest& request) const {
  const SplitScores& given = state().given;
  const Index n_rows = require_outputs(given.score, outputs);
  require_levels(request.confidence_levels);
  require_strata("test_strata", request.test_strata, n_rows);
  if (!given.from_high.empty())
    require_test_weights(!given.weights.empty(), request.test_weights, n_rows);
  const auto ranking = state().ranking(request.side);
  const Index levels = std::ssize(request.confidence_levels);
  core::require_memory(16.0 * n_rows * levels, "the intervals", "use fewer rows or levels");
  Matrix ends = Matrix::uninitialized(n_rows, 2 * levels);
  Vector thresholds(levels);
  for (Index j = 0; j < n_rows; ++j) {
    const Index stratum = stratum_at(request.test_strata, j);
    const double weight = given.weights.empty() ? 1 : request.test_weights[j];
    if (j == 0 || stratum != stratum_at(request.test_strata, j - 1) || !given.weights.empty()) {
      std::ranges::transform(request.confidence_levels, thresholds.begin(), [&](double level) {
        return ranking.first.quantile(level, stratum, ranking.second, weight);
      });
    }
    const OutputBand band = band_at(given.score, outputs, j, given.typical_size);
    for (Index k = 0; k < levels; ++k) {
      write_ends(given.score,
                 request.side == Side::upper ? kInfinity : band.outward_end(thresholds[k], -1),
                 request.side == Side::lower ? kInfinity : band.outward_end(thresholds[k], 1), k,
                 ends.row(j));
    }
  }
  return ends;
}

}  // namespace leaveout::conformal
