// Learns on the pilot how the size of the noise varies with x.
//
// A first ridge fit gives each pilot row a residual size |e|/√(1 − h), which is corrected for the
// row's own leverage h. A second fit predicts the logarithm of that size from the columns and from
// the first fit's prediction, since noise often grows with the label. Pilot rows use their
// leave-one-out prediction there, which like a new row's has not seen its own label. The scale σ(x)
// is the exponential of the second fit, kept within the range that it has on the pilot.
#include "leaveout/conformal/noise.hpp"

#include <algorithm>
#include <cmath>

#include "conformal/features/kernel_values.hpp"
#include "conformal/features/scaling.hpp"
#include "conformal/tuning/likelihood.hpp"
#include "conformal/tuning/ridge.hpp"
#include "core/checks.hpp"
#include "core/statistics.hpp"

namespace leaveout::conformal {
namespace {

Matrix with_column(MatrixView x, VectorView column) {
  Matrix joined(x.rows, x.cols + 1);
  for (Index i = 0; i < x.rows; ++i) {
    std::ranges::copy(x.row(i), joined.row(i).begin());
    joined(i, x.cols) = std::clamp(column[i], -1e300, 1e300);
  }
  return joined;
}

RidgeFit fit_log_scale(MatrixView x, VectorView log_sizes, std::vector<Index> variables,
                       const Execution& execution) {
  variables.push_back(variables.back() + 1);
  const TuningOptions options{.variables = std::move(variables)};
  RidgeOptions model;
  model.scaling = fit_scaling(x, options.variables);
  model.scaling.limit = 100;
  const Matrix scaled = apply_scaling(model.scaling, x);
  // Sizes of residuals are noisy labels, so the length scales get a tighter prior.
  KernelLikelihood likelihood(scaled, deal_rows(x.rows), options, 1, execution);
  likelihood.drop_additive_part();
  likelihood.describe(likelihood.maximize(log_sizes, likelihood.prior_centers()), model);
  // The kernel's rough part would only chase single residuals, so it is counted as noise.
  model.alpha += model.kernel.rough_weight;
  model.kernel.rough_weight = 0;
  return fit_ridge(x, log_sizes, model, {}, execution);
}

// The same model for the pilot's narrow columns, without landmarks.
RidgeOptions narrow_options(RidgeOptions options, const Pilot& pilot) {
  options.scaling = pilot.narrow(std::move(options.scaling));
  Vector& lengths = options.kernel.length_scales;
  if (lengths.size() > 1) lengths = pilot.narrow(lengths);
  Vector& additive = options.kernel.additive_weights;
  if (!additive.empty()) additive = pilot.narrow(additive);
  options.kernel.landmarks = {};
  return options;
}

Vector predict_narrow(const NoiseScale& noise, MatrixView x, const Execution& execution) {
  const Matrix inputs = with_column(x, predict(noise.mean, x, execution));
  Vector scales = predict(noise.log_scale, inputs, execution);
  for (double& scale : scales) scale = std::exp(std::clamp(scale, noise.low, noise.high));
  return scales;
}

}  // namespace

NoiseScale fit_noise_scale(MatrixView x_pilot, VectorView y_pilot, const RidgeOptions& options,
                           std::span<const Index> variables, const Execution& execution) {
  constexpr Index kLeastRows = 10;
  core::require_count("the number of pilot rows", x_pilot.rows, 0, kMostPilotRows);
  if (x_pilot.rows < kLeastRows) return {};
  require_pilot(x_pilot, y_pilot, {});
  require_scaling(options.scaling, x_pilot);
  require_kernel(options.kernel, x_pilot.cols);
  const Pilot pilot = prepare_pilot(x_pilot, y_pilot, variables);
  const Index n = pilot.x.rows();
  if (n == 0) return {};
  NoiseScale noise;
  if (pilot.variables.back() + 1 < x_pilot.cols) noise.places = pilot.places;
  noise.mean = fit_ridge(pilot.x, pilot.y, narrow_options(options, pilot), {}, execution);
  Vector predictions = leave_one_out_predictions(noise.mean, pilot.y);
  for (double& prediction : predictions) prediction = options.target.forward(prediction);
  // From here on the first fit predicts the mapped y, the unit of `predictions`.
  noise.mean.options.target = {};

  Vector sizes(n);
  for (Index i = 0; i < n; ++i) {
    sizes[i] = std::abs(noise.mean.residuals[i]) / std::sqrt(noise.mean.residual_variances[i]);
  }
  const double typical = core::mean(sizes);
  if (!(typical > 0 && std::isfinite(typical)) || !core::all_finite(predictions)) return {};
  // The 0.25 keeps a residual near 0 from becoming a huge negative logarithm.
  for (double& size : sizes) size = std::log(size / typical + 0.25);
  const double center = core::mean(sizes);
  for (double& size : sizes) size -= center;

  const Matrix inputs = with_column(pilot.x, predictions);
  noise.log_scale = fit_log_scale(inputs, sizes, pilot.variables, execution);
  const auto [low, high] = std::ranges::minmax(predict(noise.log_scale, inputs, execution));
  noise.low = low;
  noise.high = high;
  return noise;
}

Vector predict(const NoiseScale& noise, MatrixView x, const Execution& execution) {
  core::require_shape("X", x);
  if (!(noise.low < noise.high)) return Vector(x.rows, 1.0);
  if (noise.places.empty()) return predict_narrow(noise, x, execution);
  core::require(x.cols == std::ssize(noise.places), "X has ", x.cols,
                " columns but the model was fitted on ", noise.places.size());
  core::require_no_infinity("X", x);
  return predict_narrow(noise, narrow_rows(x, noise.places, noise.mean.rows.cols()), execution);
}

}  // namespace leaveout::conformal
