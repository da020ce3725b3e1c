// Predictions, scores, intervals and points of the local model, which all start from a row's band.
#include <cmath>
#include <limits>

#include "conformal/calibration/sorted_scores.hpp"
#include "conformal/calibration/strata.hpp"
#include "conformal/distribution/held_out.hpp"
#include "conformal/features/far_rows.hpp"
#include "conformal/features/scaling.hpp"
#include "conformal/features/target_map.hpp"
#include "conformal/local/process_fit.hpp"
#include "conformal/local/state.hpp"
#include "conformal/tuning/pilot.hpp"
#include "core/checks.hpp"

namespace leaveout::conformal {
namespace {

// A prediction and its two scales. They are infinite for a row so far off that nothing is known.
struct Band {
  double center;
  double above;
  double below;

  double scale_for(double error) const { return error > 0 ? above : below; }
  double score_of(double label) const {
    const double scale = scale_for(label - center);
    return std::isinf(scale) ? 0 : (label - center) / scale;
  }
};

Band band_of(const LocalModel::State& state, const Reading& reading, double trend,
             VectorView inputs, double distance) {
  const double center = trend + state.trust * reading.residual;
  const auto [size, tilt] =
      state.narrowing.apply(state.spread.at(inputs), state.units.log_stretch(center));
  const auto scale = [&](double log_scale) {
    if (distance == kMostDistanceScale || std::isnan(log_scale)) return kInfinity;
    return distance * std::exp(std::clamp(log_scale, -200.0, 200.0));
  };
  return {center, scale(size + tilt), scale(size - tilt)};
}

std::vector<Band> find_bands(const LocalModel::State& state, MatrixView x,
                             const Execution& execution) {
  constexpr Index kRowsPerTask = 2 * kPanel;
  core::require_no_infinity("X", x);
  core::require(x.cols == std::ssize(state.places), "X has ", x.cols,
                " columns but the model was fitted on ", state.places.size());
  const Vector stretch = stretch_of(state.process.covariance.kernel);
  const Index cols = std::ssize(stretch);
  std::vector<Band> bands(x.rows);
  const auto pass = [&](Index begin, Index end, int) {
    const Matrix rows = narrow_rows(x.middle_rows(begin, end - begin), state.places, cols);
    const Matrix scaled = apply_scaling(state.scaling, rows);
    const Vector trends = predict(state.trend, scaled, core::serial());
    Reader reader(state.process);
    Vector inputs(kClues + cols);
    const std::span<double> point = std::span(inputs).subspan(kClues);
    for (Index i = 0; i < rows.rows(); ++i) {
      for (Index j = 0; j < cols; ++j) point[j] = scaled(i, j) * stretch[j];
      const Reading reading = reader.read(point, trends[i]);
      std::ranges::copy(reading.clues, inputs.begin());
      bands[begin + i] =
          band_of(state, reading, trends[i], inputs, distance_scale(state.scaling, rows.row(i)));
    }
  };
  core::parallel_blocks(execution, x.rows, kRowsPerTask, pass, "predicting");
  return bands;
}

// The y that lies `reach` from the centre on this side, which is 1 or −1, with room for rounding.
// A negative reach goes the other way, but the room does not.
double end_of(const LabelUnits& units, double center, double side, double reach) {
  constexpr double kRoom = 64 * std::numeric_limits<double>::epsilon();
  const double end =
      units.unit * (center + side * (reach + kRoom * (std::abs(center) + std::abs(reach))));
  return std::isfinite(end) ? unmap_end(units.map, units.center, end, side) : side * kInfinity;
}

class LocalMaps final : public ScoreMaps {
 public:
  LocalMaps(const LabelUnits& units, std::vector<Band> bands)
      : units_(units), bands_(std::move(bands)) {}

  Index rows() const override { return std::ssize(bands_); }
  bool is_known(Index row) const override {
    return std::isfinite(bands_[row].above + bands_[row].below + bands_[row].center);
  }
  double point(Index row, double score) const override {
    return units_.to_y(bands_[row].center + score * bands_[row].scale_for(score));
  }
  double end(Index row, double score, double sign) const override {
    const Band& band = bands_[row];
    return end_of(units_, band.center, sign, with_tie_slack(sign * score) * band.scale_for(score));
  }
  Span scores_of(Index row, double y) const override {
    const double score = bands_[row].score_of(units_.from_y(y));
    return {lowest_tie(score, 0), -lowest_tie(-score, 0)};
  }

 private:
  LabelUnits units_;
  std::vector<Band> bands_;
};

}  // namespace

LocalModel::LocalModel(std::shared_ptr<const State> state) : state_(std::move(state)) {}

const LocalModel::State& LocalModel::state() const {
  core::require(state_ != nullptr, "the local model is empty; call fit_local");
  return *state_;
}

RidgeOptions LocalModel::trend_options() const {
  const Pilot columns{.places = state().places};
  RidgeOptions options = state().trend.options;
  options.kernel = columns.widen(std::move(options.kernel));
  options.scaling = columns.widen(state().scaling);
  options.target = state().units.map;
  return options;
}

Vector LocalModel::predict(MatrixView x, const Execution& execution) const {
  Vector predictions;
  for (const Band& band : find_bands(state(), x, execution)) {
    predictions.push_back(state().units.to_y(band.center));
  }
  return predictions;
}

Vector LocalModel::scores(MatrixView x, VectorView y, const Execution& execution) const {
  core::require_same_rows("y", std::ssize(y), "X", x.rows);
  core::require_finite("y", y);
  Vector scores;
  for (const Band& band : find_bands(state(), x, execution)) {
    scores.push_back(band.score_of(state().units.from_y(y[scores.size()])));
  }
  return scores;
}

Matrix LocalModel::intervals(MatrixView x, MatrixView thresholds,
                             const Execution& execution) const {
  core::require_shape("thresholds", thresholds);
  core::require_same_rows("thresholds", thresholds.rows, "X", x.rows);
  const std::vector<Band> bands = find_bands(state(), x, execution);
  const Index levels = thresholds.cols;
  Matrix ends(x.rows, 2 * levels);
  for (Index i = 0; i < x.rows; ++i) {
    for (Index k = 0; k < levels; ++k) {
      const double threshold = thresholds(i, k);
      core::require(threshold >= 0, "thresholds holds ", threshold, "; each must be at least 0");
      ends(i, k) = end_of(state().units, bands[i].center, -1, threshold * bands[i].below);
      ends(i, levels + k) = end_of(state().units, bands[i].center, 1, threshold * bands[i].above);
    }
  }
  return ends;
}

Matrix LocalModel::predict_interval(MatrixView x, const Calibration& scores,
                                    const IntervalRequest& request,
                                    const Execution& execution) const {
  const Vector& levels = request.confidence_levels;
  const TestRows rows{request.test_strata, request.test_weights};
  if (request.side == Side::both)
    return intervals(x, scores.thresholds(levels, Tail::both, x.rows, rows), execution);
  if (scores.given().weights.empty() && rows.weights.empty()) {
    return predict_distribution(x, scores, rows.strata, execution)
        .predict_interval(levels, request.side, execution);
  }
  const bool is_upper = request.side == Side::upper;
  const Matrix thresholds =
      scores.thresholds(levels, is_upper ? Tail::upper : Tail::lower, x.rows, rows);
  const LocalMaps maps(state().units, find_bands(state(), x, execution));
  Matrix ends = infinite_intervals(request, x.rows);
  for (Index j = 0; j < x.rows; ++j) {
    for (Index k = 0; k < thresholds.cols(); ++k) {
      if (!maps.is_known(j) || std::isinf(thresholds(j, k))) continue;
      ends(j, is_upper ? thresholds.cols() + k : k) =
          maps.end(j, thresholds(j, k), sign_of(request.side));
    }
  }
  return ends;
}

Distribution LocalModel::predict_distribution(MatrixView x, const Calibration& scores,
                                              Strata strata, const Execution& execution) const {
  return held_out_distribution(
      scores, std::make_unique<LocalMaps>(state().units, find_bands(state(), x, execution)),
      strata);
}

}  // namespace leaveout::conformal
