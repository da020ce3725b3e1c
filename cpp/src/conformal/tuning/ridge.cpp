// Chooses a ridge model's scaling, kernel, alpha and target map on the pilot.
//
// The linear kernel has only alpha to choose, and tries a grid of values. Other kernels maximise
// the posterior of likelihood.hpp. The default kernel is tuned twice, on y and on an asinh map of y
// that tames heavy tails. Likelihoods of different labels cannot be compared directly, so the model
// with the narrower leave-one-out intervals, in the units of y, is kept.
#include "conformal/tuning/ridge.hpp"

#include <algorithm>
#include <cmath>

#include "conformal/calibration/strata.hpp"
#include "conformal/features/scaling.hpp"
#include "conformal/tuning/likelihood.hpp"
#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "core/statistics.hpp"

namespace leaveout::conformal {
namespace {

Scaling choose_scaling(Scaling scaling, const TuningOptions& options) {
  const bool linear = options.kernel == KernelType::linear;
  const bool poly = options.kernel == KernelType::poly;
  const bool own_units = options.length_scale && !linear;
  // Centring would bring back an intercept, or change a polynomial given in the user's units.
  if ((linear && !options.fit_intercept) || (poly && own_units)) {
    std::ranges::fill(scaling.center, 0.0);
  }
  if (own_units) {
    std::ranges::fill(scaling.scale, 1.0);
  } else if (!linear) {
    scaling.limit = poly ? 10 : 100;
  }
  // These kernels fade with distance, so a far row pulls on no other.
  if (options.kernel == KernelType::rbf || options.kernel == KernelType::matern) {
    scaling.reach.clear();
  }
  return scaling;
}

// The alpha on a grid with the greatest marginal likelihood times a log-normal prior, when the
// noise variance takes its best value for each. `value` is −2 times the logarithm of that. After
// one eigendecomposition of the smaller of XᵀX and XXᵀ, each alpha costs a sum over the
// eigenvalues.
double tune_linear_alpha(Matrix x, VectorView y, const TuningOptions& options,
                         const Execution& execution) {
  const double center = std::log(0.25 * (variables_of(options.variables, x.cols()).back() + 1));
  const Vector labels = standardize(y, options.fit_intercept);
  if (labels.empty()) return std::exp(center);
  const Index n = x.rows();
  if (options.fit_intercept) {
    const Vector means = core::transpose_times(x, Vector(n, 1.0 / n));
    for (Index i = 0; i < n; ++i) {
      for (Index j = 0; j < x.cols(); ++j) x(i, j) -= means[j];
    }
  }
  const bool wide = x.cols() > n;
  const core::SymmetricEigen eigen = core::symmetric_eigen(
      core::product(wide ? core::Product::abt : core::Product::atb, x, x, execution), true);
  const Vector along = core::times(eigen.vectors, wide ? labels : core::transpose_times(x, labels));

  double best = center;
  double best_value = kInfinity;
  for (int step = -80; step <= 60; ++step) {
    const double log_alpha = center + 0.2 * step;
    const double alpha = std::exp(log_alpha);
    auto unexplained = static_cast<double>(n);
    double value = std::pow((log_alpha - center) / 2.5, 2);
    for (Index k = 0; k < std::ssize(along); ++k) {
      const double eigenvalue = std::max(eigen.values[k], 0.0);
      unexplained -= along[k] * along[k] * (wide ? eigenvalue : 1) / (eigenvalue + alpha);
      value += std::log1p(eigenvalue / alpha);
    }
    value += (n - (options.fit_intercept ? 1 : 0)) * std::log(std::max(unexplained, 1e-12));
    if (value < best_value) {
      best_value = value;
      best = log_alpha;
    }
  }
  return std::exp(best);
}

TargetMap fit_target_map(VectorView y) {
  const double center = core::median(y);
  Vector deviations(y.size());
  std::ranges::transform(y, deviations.begin(), [&](double v) { return std::abs(v - center); });
  const double scale = 3 * core::median(deviations);
  const auto [low, high] = std::ranges::minmax(y);
  // The map stops compressing labels beyond this margin. It is wide because, with heavy tails, the
  // other rows lie far beyond the pilot's, and those need compressing most.
  const double margin = 30 * (high - low);
  if (!std::isfinite(scale) || !std::isfinite((high + margin - (low - margin)) / scale)) return {};
  return {center, scale, low - margin, high + margin};
}

// The mean width of the pilot's own leave-one-out intervals, over levels from 80% to 97%.
double pilot_width(MatrixView x, VectorView y, const RidgeOptions& model,
                   const Execution& execution) {
  const RidgeFit fit = fit_ridge(x, y, model, {}, execution);
  Vector scores(x.rows);
  for (Index i = 0; i < x.rows; ++i) {
    scores[i] = std::abs(fit.residuals[i]) / std::sqrt(fit.residual_variances[i]);
  }
  if (!core::all_finite(scores)) return kInfinity;
  std::ranges::sort(scores);
  const double radius =
      core::mean({scores.begin() + 80 * x.rows / 100, scores.begin() + 97 * x.rows / 100});
  double total = 0;
  for (Index i = 0; i < x.rows; ++i) {
    const double variance = fit.residual_variances[i];
    const double center = model.target.forward(y[i]) - fit.residuals[i] / variance;
    const double half = radius / std::sqrt(variance);
    total += model.target.inverse(center + half) - model.target.inverse(center - half);
  }
  return total / static_cast<double>(x.rows);
}

}  // namespace

void require_pilot(MatrixView x, VectorView y, const TuningOptions& options) {
  core::require_no_infinity("X_pilot", x);
  core::require_count("the number of columns", x.cols, 1, 1'000'000);
  core::require_count("the number of pilot rows", x.rows, 0, kMostPilotRows);
  core::require_same_rows("y_pilot", std::ssize(y), "X_pilot", x.rows);
  core::require_finite("y_pilot", y);
  if (options.alpha) core::require_positive("alpha", *options.alpha);
  if (options.length_scale) core::require_positive("length_scale", *options.length_scale);
  core::require_count("degree", options.degree, 1, kMostDegree);
}

RidgeOptions tune_narrow_ridge(const Pilot& pilot, Index n_samples, TuningOptions options,
                               const Execution& execution) {
  constexpr Index kLeastRowsToCompare = 10;
  const MatrixView x_pilot = pilot.x;
  const VectorView y_pilot = pilot.y;
  options.variables = pilot.variables;
  RidgeOptions model{.fit_intercept = options.fit_intercept};
  model.scaling = choose_scaling(pilot.scaling, options);
  Matrix scaled = apply_scaling(model.scaling, x_pilot);
  if (options.kernel == KernelType::linear) {
    model.alpha = options.alpha ? *options.alpha
                                : tune_linear_alpha(std::move(scaled), y_pilot, options, execution);
    return model;
  }

  KernelLikelihood likelihood(scaled, options, 1.5, execution);
  const bool may_map = !options.kernel && x_pilot.rows >= kLeastRowsToCompare;
  model.target = may_map ? fit_target_map(y_pilot) : TargetMap{};
  Vector mapped(y_pilot.size());
  std::ranges::transform(y_pilot, mapped.begin(),
                         [&](double y) { return model.target.forward(y); });
  const Vector parameters = likelihood.maximize(mapped, likelihood.prior_centers());
  likelihood.describe(parameters, model);
  if (model.target.scale > 0) {
    RidgeOptions plain = model;
    plain.target = {};
    likelihood.describe(likelihood.maximize(y_pilot, parameters), plain);
    if (pilot_width(x_pilot, y_pilot, plain, execution) <
        pilot_width(x_pilot, y_pilot, model, execution)) {
      model = std::move(plain);
    }
  }
  if (n_samples > kMostRowsWithoutLandmarks && x_pilot.rows > 0) {
    model.kernel.landmarks = std::move(scaled);
  }
  return model;
}

RidgeOptions tune_ridge(MatrixView x_pilot, VectorView y_pilot, Index n_samples,
                        const TuningOptions& options, const Execution& execution) {
  require_pilot(x_pilot, y_pilot, options);
  const Pilot pilot = prepare_pilot(x_pilot, y_pilot, options.variables);
  RidgeOptions model = tune_narrow_ridge(pilot, n_samples, options, execution);
  model.scaling = pilot.widen(std::move(model.scaling));
  model.kernel = pilot.widen(std::move(model.kernel));
  return model;
}

}  // namespace leaveout::conformal
