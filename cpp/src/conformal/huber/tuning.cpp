// Chooses a Huber model's kernel, alpha and ε on the pilot.
//
// The kernel and a first alpha come from tuning a ridge model. But a weak penalty loosens the
// stability bound, so the most accurate model may not give the narrowest intervals. Alpha and ε are
// therefore adjusted, one at a time, to lower a forecast of the width on the full data. The
// forecast is a heuristic. It sees only the pilot, so its errors cost width and never coverage.
#include <cmath>

#include "conformal/calibration/strata.hpp"
#include "conformal/huber/problem.hpp"
#include "conformal/huber/tuning_steps.hpp"
#include "conformal/tuning/ridge.hpp"
#include "conformal/tuning/width.hpp"
#include "core/checks.hpp"

namespace leaveout::conformal {
namespace {

constexpr Index kMostKernelForecastRows = 250;

// Imitates a fit on growth_ times as many rows as it is given, by dividing alpha by growth_. That
// is the same as counting each row so many times.
class Forecast {
 public:
  Forecast(MatrixView x, VectorView y, Index n_samples, bool count_bound, HuberOptions options,
           const Execution& execution)
      : growth_(std::clamp(static_cast<double>(n_samples) / x.rows, 1.0, 5.0)),
        leave_out_share_(count_bound ? 0.5 * (1 - 1 / growth_) : 1),
        execution_(execution) {
    options.max_iterations = 0;
    options.scaling.reach.clear();
    fit_ = fit_huber(x, y, options, execution);
    targets_ = residuals_of(y, Vector(y.size(), fit_.target_offset));
  }

  // Refits, and returns the residuals to expect on the full data. With more rows, training
  // residuals move from the pilot's own towards its leave-one-out ones, and are taken to go less
  // than half way. If the bound is not counted, accuracy on new rows is the aim, and they go all
  // the way.
  Vector residuals(double alpha, double epsilon) {
    fit_.options.alpha = alpha / growth_;
    fit_.options.epsilon = epsilon;
    const HuberProblem problem = problem_of(fit_);
    fit_.solution = solve_huber(problem, targets_, fit_.solution.weights, 8, execution_);
    Vector expected = fit_.solution.residuals;
    outside_.assign(expected.size(), 0);
    for (Index i = 0; i < std::ssize(expected); ++i) {
      const double leverage = std::pow(fit_.solution.metric_norms[i], 2);
      const double rest = std::abs(expected[i]) <= epsilon ? std::max(1 - leverage, 1e-6) : 1;
      expected[i] += leave_out_share_ * problem.force(expected[i]) * leverage / rest;
      // A new row lies further from the training rows than they do from each other.
      outside_[i] = problem.alpha * leverage * (1 / std::sqrt(rest) - 1);
    }
    return expected;
  }

  // The mean half width of the intervals, bound included, with some pilot rows (the probes)
  // standing in for test rows.
  double half_width(double alpha, double epsilon) {
    const Vector expected = residuals(alpha, epsilon);
    const HuberProblem problem = problem_of(fit_);
    const std::vector<Index> probes = spaced_rows(std::ssize(expected), 64);
    const PanelSource pilot = training_panels(problem, outside_);
    const auto source = [&](std::span<const Index> rows, double* panel, double* outside) {
      pilot.write(core::gather<Index>(probes, rows), panel, outside);
    };
    // More rows give a kernel more degrees of freedom, so its leverages fall more slowly.
    const bool linear = fit_.options.kernel.type == KernelType::linear;
    const double weight = 1 / (linear ? growth_ : std::sqrt(growth_));
    double total = 0;
    for (const StabilityBound& bound :
         huber_bounds(problem, fit_.solution, fit_.options.bound, {source}, std::ssize(probes),
                      weight, execution_)) {
      const double test = core::mean(bound.test);
      Vector scores(expected.size());
      for (Index i = 0; i < std::ssize(scores); ++i) {
        scores[i] = std::abs(expected[i]) + bound.train[i] * test;
      }
      if (!core::all_finite(scores)) return kInfinity;
      total += std::ssize(bound.rows) * (typical_radius(scores) + core::mean(bound.own));
    }
    return total / std::ssize(probes);
  }

 private:
  double growth_;
  double leave_out_share_;
  const Execution& execution_;
  HuberFit fit_;
  Vector targets_;
  Vector outside_;
};

// Adjusts whichever of the model's alpha and ε the caller left open.
void minimize_width(MatrixView x, VectorView y, Index n_samples, const HuberTuningOptions& given,
                    HuberOptions& model, const Execution& execution) {
  const bool linear = model.kernel.type == KernelType::linear;
  const std::vector<Index> rows = spaced_rows(x.rows, linear ? x.rows : kMostKernelForecastRows);
  Forecast forecast(core::gather_rows(x, rows), core::gather<double>(y, rows), n_samples,
                    given.count_bound, model, execution);
  const double least_epsilon = 1e-6 * model.epsilon;
  // ε starts from the spread of the labels, and is first matched to that of the residuals.
  for (int round = 0; round < 3 && !given.epsilon; ++round) {
    const double before = model.epsilon;
    const double spread = robust_spread(forecast.residuals(model.alpha, before), 0, 0);
    model.epsilon = std::max(kUsualEpsilon * spread, least_epsilon);
    if (model.epsilon > 0.7 * before) break;
  }
  const auto width = [&] {
    if (given.count_bound) return forecast.half_width(model.alpha, model.epsilon);
    Vector errors = forecast.residuals(model.alpha, model.epsilon);
    for (double& error : errors) error = std::abs(error);
    return core::all_finite(errors) ? typical_radius(std::move(errors)) : kInfinity;
  };
  double best = width();
  const auto tune_alpha = [&] {
    return !given.model.alpha && scale_while_narrower(model.alpha, 2.5, 16, best, width);
  };
  tune_alpha();
  if (!given.epsilon && scale_while_narrower(model.epsilon, 1.6, 3, best, width)) tune_alpha();
}

}  // namespace

HuberOptions tune_huber(MatrixView x_pilot, VectorView y_pilot, Index n_samples,
                        const HuberTuningOptions& options, const Execution& execution) {
  require_pilot(x_pilot, y_pilot, options.model);
  if (options.epsilon) core::require_positive("epsilon", *options.epsilon);
  const Pilot pilot = prepare_pilot(x_pilot, y_pilot, options.model.variables);
  HuberOptions model = options_from_ridge(with_clipped_labels(pilot), options, execution);
  model.epsilon = options.epsilon.value_or(kUsualEpsilon * label_spread(pilot.y));
  if (pilot.x.rows() >= kLeastRowsToCompareWidths && !(options.model.alpha && options.epsilon)) {
    minimize_width(pilot.x, pilot.y, n_samples, options, model, execution);
  }
  add_landmarks(model, pilot.x, n_samples);
  model.scaling = pilot.widen(std::move(model.scaling));
  model.kernel = pilot.widen(std::move(model.kernel));
  return model;
}

}  // namespace leaveout::conformal
