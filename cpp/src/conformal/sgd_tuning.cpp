#include <cmath>

#include "conformal/network.hpp"
#include "conformal/strata.hpp"
#include "conformal/width.hpp"
#include "core/checks.hpp"

namespace leaveout::conformal {
namespace {

constexpr Index kFolds = 3;

// The half width to expect on `n_samples` rows. A fold goes as far as that fit will, by running
// more epochs and, beyond four times as many, by longer steps.
double half_width(MatrixView x, VectorView y, Index n_samples, const SgdOptions& model,
                  const Execution& execution) {
  const Vector norms = input_norms(model, x, execution);
  const double copies = std::max(1.0, static_cast<double>(n_samples) / x.rows);
  const StabilityBound bound = sgd_bound(model, norms, norms, copies);
  const double test = core::mean(bound.test);
  if (!std::isfinite(test) || !core::all_finite(bound.train)) return kInfinity;

  Vector scores;
  for (Index fold = 0; fold < kFolds && std::ssize(scores) < 200; ++fold) {
    std::vector<Index> learning;
    std::vector<Index> held;
    for (Index i = 0; i < x.rows; ++i) (i % kFolds == fold ? held : learning).push_back(i);
    const double growth = copies * x.rows / std::ssize(learning);
    SgdOptions trial = model;
    trial.epochs = std::min<Index>(kMostEpochs, std::lround(model.epochs * std::min(growth, 4.0)));
    trial.learning_rate *= growth * model.epochs / trial.epochs;
    const SgdFit fit = fit_sgd(core::gather_rows(x, learning), core::gather<double>(y, learning),
                               trial, execution);
    const Vector predictions = predict(fit, core::gather_rows(x, held), execution);
    for (Index k = 0; k < std::ssize(held); ++k) {
      scores.push_back(std::abs(y[held[k]] - predictions[k]) + bound.train[held[k]] * test);
    }
  }
  return typical_radius(scores) + core::mean(bound.own);
}

}  // namespace

SgdOptions tune_sgd(MatrixView x_pilot, VectorView y_pilot, Index n_samples,
                    const SgdTuningOptions& options, const Execution& execution) {
  core::require_no_infinity("X_pilot", x_pilot);
  core::require_count("the number of pilot rows", x_pilot.rows, 0, kMostPilotRows);
  core::require_same_rows("y_pilot", std::ssize(y_pilot), "X_pilot", x_pilot.rows);
  core::require_finite("y_pilot", y_pilot);
  core::require_count("n_samples", n_samples, 1, Index{1} << 53);
  core::require_count("epochs", options.model.epochs, 1, kMostEpochs);
  if (options.learning_rate) core::require_positive("learning_rate", *options.learning_rate);
  if (options.epsilon) core::require_positive("epsilon", *options.epsilon);

  SgdOptions model = options.model;
  model.scaling = fit_scaling(x_pilot, options.variables);
  // Centring would bring back an intercept.
  if (!model.fit_intercept) std::ranges::fill(model.scaling.center, 0.0);
  model.target_center = model.fit_intercept ? core::median(y_pilot) : 0;
  model.target_scale = label_spread(y_pilot);
  model.epsilon = options.epsilon.value_or(kUsualEpsilon * model.target_scale);
  const bool few = x_pilot.rows < kLeastRowsToCompareWidths;
  const bool chain = !model.hidden_layers.empty() && model.bound == NetworkBound::proven;
  // The sum of all steps. At 4, standardised columns that are independent have almost converged.
  const double travel = chain ? 1e-3 : few ? 1 : 4;
  model.learning_rate = options.learning_rate.value_or(travel / model.epochs / n_samples);
  if (few || (options.learning_rate && options.epsilon)) return model;

  const auto width = [&] { return half_width(x_pilot, y_pilot, n_samples, model, execution); };
  double best = width();
  const auto tune_rate = [&] {
    return !options.learning_rate && descend(model.learning_rate, 0.5, 20, best, width);
  };
  tune_rate();
  if (!options.epsilon && descend(model.epsilon, 0.6, 6, best, width)) tune_rate();
  return model;
}

}  // namespace leaveout::conformal
