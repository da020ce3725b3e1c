// σ is the spread of local/spread.hpp, fitted to the sizes of the errors. band.hpp defines the
// words. An error is a label's distance from the middle of its band.
#include <algorithm>
#include <numeric>

#include "conformal/scores/band.hpp"
#include "conformal/scores/error_scale_state.hpp"
#include "core/checks.hpp"
#include "core/statistics.hpp"
#include "leaveout/conformal/rounding.hpp"

namespace leaveout::conformal {
namespace {

using State = ErrorScale::State;

// Beyond this, differences of inputs could overflow.
constexpr double kLargestInput = 1e300;

Index require_rows(ConformityScore score, const ModelOutputs& outputs, MatrixView x) {
  const Index rows = require_outputs(score, outputs);
  core::require_shape("X", x);
  if (x.cols > 0) core::require_same_rows("X", x.rows, "predictions", rows);
  return rows;
}

Vector column_medians(MatrixView x) {
  Vector medians(x.cols);
  Vector present;
  for (Index j = 0; j < x.cols; ++j) {
    present.clear();
    for (Index i = 0; i < x.rows; ++i) {
      if (std::isfinite(x(i, j))) present.push_back(x(i, j));
    }
    medians[j] = core::median(present);
  }
  return medians;
}

double input_at(const State& state, const OutputBand& band, MatrixView x, Index row, Index input) {
  double value = band.low;
  if (input >= State::kBandInputs) {
    value = x(row, input - State::kBandInputs);
    if (std::isnan(value)) value = state.fill[input - State::kBandInputs];
  } else if (std::isfinite(band.low)) {
    value = input == 0 ? std::midpoint(band.low, band.high) : band.high - band.low;
  }
  return std::clamp(value, -kLargestInput, kLargestInput);
}

// Where the noise jumps, the ramps overshoot on the noisy side. So σ is capped at the largest size
// that nine in ten errors stay below, among the 10, 20, 40, … rows with the highest σ.
double most_log(const Spread& spread, MatrixView inputs, VectorView errors) {
  std::vector<std::pair<double, double>> rows(inputs.rows);
  for (Index i = 0; i < inputs.rows; ++i) {
    rows[i] = {spread.at(inputs.row(i)).size, std::abs(errors[i])};
  }
  std::ranges::sort(rows, std::greater{});
  double largest = 0;
  for (Index count = 10; count < 2 * inputs.rows; count *= 2) {
    Vector sizes(std::min(count, inputs.rows));
    for (Index i = 0; i < std::ssize(sizes); ++i) sizes[i] = rows[i].second;
    largest = std::max(largest, core::select(sizes, 9 * std::ssize(sizes) / 10));
  }
  return std::clamp(std::log(largest) - spread.constant.size, -State::kLargestLog,
                    State::kLargestLog);
}

}  // namespace

ErrorScale::ErrorScale(std::shared_ptr<const State> state) : state_(std::move(state)) {}

const State& ErrorScale::state() const { return core::held_by("ErrorScale", state_); }

ErrorScales ErrorScale::predict(const ModelOutputs& outputs, MatrixView x) const {
  const State& fit = state();
  const Index rows = require_rows(fit.score, outputs, x);
  core::require(x.cols == std::ssize(fit.fill), "X has ", x.cols,
                " columns but the noise scale was fitted on ", fit.fill.size());
  ErrorScales scales{Vector(rows), Vector(rows)};
  for (Index i = 0; i < rows; ++i) {
    const OutputBand band = band_at(fit.score, outputs, i, fit.typical_size);
    double log_scale = 0;
    double doubt = 0;
    for (const Ramp& ramp : fit.ramps) {
      const double value = input_at(fit, band, x, i, ramp.input);
      log_scale += ramp.size * ramp.at(value);
      if (ramp.input >= State::kBandInputs) continue;
      doubt +=
          std::abs(ramp.size) * (ramp.at(value + 2 * band.room) - ramp.at(value - 2 * band.room));
    }
    scales.noise_scales[i] = std::exp(std::clamp(log_scale, -State::kLargestLog, fit.most_log));
    scales.noise_doubts[i] = std::min(doubt, 2 * State::kLargestLog);
  }
  return scales;
}

ErrorScale fit_error_scale(ConformityScore score, const ModelOutputs& outputs, VectorView y,
                           MatrixView x) {
  const Index rows = require_rows(score, outputs, x);
  core::require_same_rows("y", std::ssize(y), "predictions", rows);
  require_labels(score, y);
  core::require_memory(8.0 * rows * x.cols, "the noise scale", "use fewer rows or columns");
  auto state = std::make_shared<State>(State{score, column_medians(x), {}, typical_size(y)});
  Matrix inputs(rows, State::kBandInputs + x.cols);
  Vector sizes;
  for (Index i = 0; i < rows; ++i) {
    const OutputBand band = band_at(score, outputs, i, 0);
    const Index place = std::ssize(sizes);
    for (Index k = 0; k < inputs.cols(); ++k) inputs(place, k) = input_at(*state, band, x, i, k);
    const double size = std::abs(to_label_scale(score, y[i]) - inputs(place, 0));
    if (std::isfinite(band.low) && std::isfinite(size)) sizes.push_back(size);
  }
  const Index n = std::ssize(sizes);
  if (n < kLeastErrorRows) return ErrorScale(std::move(state));
  Vector errors = sizes;
  const double typical = core::select(sizes, 9 * n / 10);
  if (typical == 0) return ErrorScale(std::move(state));
  // One σ serves both sides, so the errors take turns at each.
  for (Index i = 0; i < n; ++i) errors[i] /= i % 2 == 0 ? typical : -typical;
  const MatrixView used = inputs.view().middle_rows(0, n);
  const Spread spread = fit_spread(used, State::kBandInputs, errors, kLeastErrorRows);
  state->ramps = spread.ramps;
  if (!spread.ramps.empty()) state->most_log = most_log(spread, used, errors);
  return ErrorScale(std::move(state));
}

}  // namespace leaveout::conformal
