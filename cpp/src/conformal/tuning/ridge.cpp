// Chooses a ridge model's scaling, kernel, alpha and target map on the pilot.
//
// The linear kernel has only alpha to choose, and tries a grid of values. Other kernels maximise
// the posterior of likelihood.hpp. The default kernel also warps skewed columns (warps.hpp), and
// chooses a map of y and a shift (map_choice.hpp).
#include "conformal/tuning/ridge.hpp"

#include <algorithm>
#include <cmath>

#include "conformal/calibration/strata.hpp"
#include "conformal/features/scaling.hpp"
#include "conformal/features/target_map.hpp"
#include "conformal/tuning/map_choice.hpp"
#include "conformal/tuning/warps.hpp"
#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "core/statistics.hpp"

namespace leaveout::conformal {
namespace {

Scaling adapt_scaling(Scaling scaling, const TuningOptions& options) {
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

// Warps suit most skewed columns, but they bend a relation that is exactly linear.
std::vector<Scaling> scalings_to_try(const Pilot& pilot, const TuningOptions& options) {
  std::vector<Scaling> scalings = {adapt_scaling(pilot.scaling, options)};
  if (options.kernel || options.length_scale) return scalings;
  Scaling warped = adapt_scaling(warp_skewed_columns(pilot), options);
  if (!warped.warp.empty()) scalings.push_back(std::move(warped));
  return scalings;
}

std::vector<TargetMap> maps_to_try(VectorView y, const TuningOptions& options) {
  if (!options.target_transform && !options.kernel) return plausible_maps(y);
  return {fit_target_map(options.target_transform.value_or(TargetTransform::identity), y)};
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
  options.variables = pilot.variables;
  const std::vector<TargetMap> maps = maps_to_try(pilot.y, options);
  RidgeOptions best{.fit_intercept = options.fit_intercept};
  if (options.kernel == KernelType::linear) {
    best.scaling = adapt_scaling(pilot.scaling, options);
    best.target = maps.front();
    best.alpha = options.alpha
                     ? *options.alpha
                     : tune_linear_alpha(apply_scaling(best.scaling, pilot.x),
                                         map_labels(best.target, pilot.y), options, execution);
    return best;
  }
  // The warped scaling comes second, starts from the first one's parameters, and wins a near tie.
  constexpr double kWarpAdvantage = 0.02;
  std::optional<double> least_cost;
  Vector start;
  for (Scaling& scaling : scalings_to_try(pilot, options)) {
    RidgeOptions model{.fit_intercept = options.fit_intercept, .scaling = std::move(scaling)};
    KernelLikelihood likelihood(apply_scaling(model.scaling, pilot.x), deal_rows(pilot.x.rows()),
                                options, 1.5, execution);
    if (start.empty()) start = likelihood.prior_centers();
    const Tuned tuned = tune_with_maps(likelihood, pilot.y, maps,
                                       options.tune_score_offset && !options.kernel, start, model);
    start = tuned.parameters;
    if (least_cost && !(tuned.cost < *least_cost + kWarpAdvantage)) continue;
    least_cost = tuned.cost;
    best = std::move(model);
  }
  if (n_samples > kMostRowsWithoutLandmarks && pilot.x.rows() > 0) {
    best.kernel.landmarks = apply_scaling(best.scaling, pilot.x);
  }
  return best;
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
