// Chooses the learning rate, ε and starting weights of a descent on the pilot.
//
// The stability bound grows with the learning rate, so a fit that must move its weights far gives
// wide intervals. But steps taken on the pilot alone add nothing to the bound, since no scored row
// takes part. So if the bound counts and the rate is ours to choose, a first model is tuned for
// accuracy and fitted on the pilot, and the real fit starts from its weights. The real fit's rate
// and ε are then adjusted, one at a time, to lower a cross-validated width.
//
// A fit's travel is the sum of all its learning rates: rate × epochs × rows. It lets a fit on few
// rows stand in for one on many.
#include <cmath>

#include "conformal/calibration/strata.hpp"
#include "conformal/descent/network.hpp"
#include "conformal/tuning/pilot.hpp"
#include "conformal/tuning/width.hpp"
#include "core/checks.hpp"
#include "core/random.hpp"

namespace leaveout::conformal {
namespace {

// Cross-validates the half width of intervals on the pilot.
class Folds {
 public:
  Folds(MatrixView x, VectorView y, const Execution& execution)
      : x_(x), y_(y), execution_(execution) {
    constexpr Index kFolds = 3;
    constexpr Index kEnoughHeld = 200;
    for (Index k = 0; k < kFolds && k * x.rows < kFolds * kEnoughHeld; ++k) {
      Fold& fold = folds_.emplace_back();
      std::vector<Index> learning;
      for (Index i = 0; i < x.rows; ++i) (i % kFolds == k ? fold.held : learning).push_back(i);
      fold.x = core::gather_rows(x, learning);
      fold.y = core::gather<double>(y, learning);
    }
  }

  // From now on, each fold starts where this model ends on its rows.
  void start_from(const SgdOptions& model) {
    for (Fold& fold : folds_) fold.start = fit(fold, model, x_.rows).weights;
  }

  double half_width(const SgdOptions& model, Index n_samples, bool with_bound) const {
    const Vector norms = input_norms(model, x_, execution_);
    const StabilityBound bound = sgd_bound(model, norms, norms, 1.0 * n_samples / x_.rows);
    const double test = with_bound ? core::mean(bound.test) : 0;
    if (!std::isfinite(test) || !core::all_finite(bound.train)) return kInfinity;
    Vector scores;
    for (const Fold& fold : folds_) {
      const Vector predictions =
          predict(fit(fold, model, n_samples), core::gather_rows(x_, fold.held), execution_);
      for (Index k = 0; k < std::ssize(fold.held); ++k) {
        const Index i = fold.held[k];
        scores.push_back(std::abs(y_[i] - predictions[k]) + bound.train[i] * test);
      }
    }
    return typical_radius(scores) + (with_bound ? core::mean(bound.own) : 0);
  }

 private:
  struct Fold {
    Matrix x;
    Vector y;
    std::vector<Index> held;
    Vector start;
  };

  // Fits the fold with the travel of a fit on `n_samples` rows. It takes up to twice the epochs,
  // and makes up the rest with a higher rate.
  SgdFit fit(const Fold& fold, SgdOptions model, Index n_samples) const {
    const double epochs = 1.0 * model.epochs * n_samples / fold.x.rows();
    model.epochs =
        std::clamp<Index>(std::lround(std::min(epochs, 2.0 * model.epochs)), 1, kMostEpochs);
    model.learning_rate *= epochs / model.epochs;
    model.initial_weights = fold.start;
    return fit_sgd(fold.x, fold.y, model, execution_);
  }

  MatrixView x_;
  VectorView y_;
  const Execution& execution_;
  std::vector<Fold> folds_;
};

// Adjusts whichever of the model's learning rate and ε the caller left open.
void minimize_width(const Folds& folds, Index n_samples, bool with_bound,
                    const SgdTuningOptions& given, SgdOptions& model) {
  const auto width = [&] { return folds.half_width(model, n_samples, with_bound); };
  double best = width();
  const auto tune_rate = [&] {
    return !given.learning_rate && scale_while_narrower(model.learning_rate, 0.5, 30, best, width);
  };
  tune_rate();
  if (!given.epsilon && scale_while_narrower(model.epsilon, 0.6, 6, best, width)) tune_rate();
}

// The rate that gives this travel. A linear model on independent, standardised columns has about
// converged after a travel of 4.
double rate_for(double travel, const SgdOptions& model, Index rows) {
  return travel / static_cast<double>(model.epochs) / static_cast<double>(rows);
}

// The result is for the pilot's narrow columns.
SgdOptions tune_narrow_sgd(const Pilot& pilot, Index n_samples, const SgdTuningOptions& options,
                           const Execution& execution) {
  SgdOptions model = options.model;
  model.initial_weights.clear();
  model.scaling = pilot.scaling;
  // Centring would bring back an intercept.
  if (!model.fit_intercept) std::ranges::fill(model.scaling.center, 0.0);
  model.target_center = model.fit_intercept ? core::median(pilot.y) : 0;
  model.target_scale = label_spread(pilot.y);
  model.epsilon = options.epsilon.value_or(kUsualEpsilon * model.target_scale);
  const bool linear = model.hidden_layers.empty();
  if (pilot.x.rows() < kLeastRowsToCompareWidths) {
    const double travel = linear || model.bound != NetworkBound::proven ? 1 : 1e-3;
    model.learning_rate = options.learning_rate.value_or(rate_for(travel, model, n_samples));
    return model;
  }

  // Tuning needs a seed of its own. With the fit's seed, its result would depend on the order in
  // which the fit visits its first rows. The test row is never among those, so the rows would not
  // be treated alike.
  model.seed = core::scramble(~model.seed);
  Folds folds(pilot.x, pilot.y, execution);
  const double travel = linear ? 8 : 32;
  if (options.count_bound && !options.learning_rate) {
    SgdOptions first = model;
    first.epochs = 30;
    first.learning_rate = rate_for(travel, first, pilot.x.rows());
    minimize_width(folds, pilot.x.rows(), false, options, first);
    folds.start_from(first);
    model.initial_weights = fit_sgd(pilot.x, pilot.y, first, execution).weights;
    model.epsilon = first.epsilon;
  }
  model.learning_rate = options.learning_rate.value_or(rate_for(travel, model, n_samples));
  minimize_width(folds, n_samples, options.count_bound, options, model);
  model.seed = options.model.seed;
  return model;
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

  const bool linear = options.model.hidden_layers.empty();
  const Pilot pilot =
      prepare_pilot(x_pilot, y_pilot, options.variables, linear ? Columns::used : Columns::all);
  SgdOptions model = tune_narrow_sgd(pilot, n_samples, options, execution);
  model.scaling = pilot.widen(std::move(model.scaling));
  if (linear && !model.initial_weights.empty()) {
    Vector weights = pilot.widen(model.initial_weights);
    if (model.fit_intercept) weights.push_back(model.initial_weights.back());
    model.initial_weights = std::move(weights);
  }
  return model;
}

}  // namespace leaveout::conformal
