// Bounds the error rate of a classifier that was fixed before the stream, by the methods of
// leaveout/certify/fixed_vote.hpp.
//
// Clopper-Pearson needs independent rows, so it uses only a spaced sample and pays for what
// dependence remains out of the budget (budget.hpp). The spectral and Hoeffding bounds use every
// row, and allow for dependence through the spectral gap of a reversible chain. A lower bound on
// the error rate is 1 less an upper bound on the rate of right answers.
#include "leaveout/certify/fixed_vote.hpp"

#include <algorithm>
#include <cmath>

#include "certify/budget.hpp"
#include "certify/order_warning.hpp"
#include "core/checks.hpp"
#include "core/tails.hpp"
#include "leaveout/certify/interval.hpp"

namespace leaveout::certify {
namespace {

using core::join;
using core::require;

void require_errors(VectorView errors) {
  require(!errors.empty(), "errors has 0 rows; at least 1 is required");
  for (Index i = 0; i < std::ssize(errors); ++i) {
    require(errors[i] == 0 || errors[i] == 1, "errors contains ", errors[i], " at row ", i,
            "; each value must be 1 where the classifier errs and 0 where it is right");
  }
}

// One side of the error rate, by one method at one failure probability.
class OneSided {
 public:
  OneSided(const Dependence& dependence, const ErrorOptions& options, double delta,
           const Execution& execution)
      : dependence_(dependence),
        options_(options),
        budget_(delta, dependence, options.gap, execution),
        method_(options.method),
        spectral_gap_(dependence.reversible_gap().value_or(0)) {
    if (method_ == ErrorMethod::automatic) {
      const bool chain = spectral_gap_ > 0 && !dependence.independent();
      method_ = chain ? ErrorMethod::spectral : ErrorMethod::clopper_pearson;
    }
    if (spaced()) beta_ = dependence.mixing_curve(execution);
    require(spaced() || spectral_gap_ > 0, "method='", name(),
            "' needs a reversible chain as its dependence; use method='auto'");
  }

  // Bounds the share of rows that equal `counted`.
  Certificate certify(VectorView errors, double counted) const {
    const Index n = std::ssize(errors);
    const Spacing spacing = space(n, beta_);
    const auto share = [&](Index step, Index rows) {
      Index count = 0;
      for (Index i = 0; i < n; i += step) count += errors[i] == counted ? 1 : 0;
      return static_cast<double>(count) / static_cast<double>(rows);
    };
    Certificate result{.estimate = share(1, n),
                       .method = name(),
                       .confidence_level = options_.confidence_level,
                       .n_samples = n,
                       .block_length = spacing.step};
    result.effective_size = spaced() ? static_cast<double>(spacing.rows) : n / inflation();
    const double rate = spacing.step == 1 ? result.estimate : share(spacing.step, spacing.rows);
    // A lucky spaced sample must not certify less than the error seen on the whole stream.
    const double upper = std::max(bound(rate, spacing), result.estimate);
    result.terms = {{"error", rate}, {"deviation", upper - rate}};
    Budget budget = budget_;
    budget.spend("mixing", spacing.cost);
    conclude(result, budget, dependence_, {training_assumption(options_.gap), kRowByRowModel});
    if (result.vacuous) explain(result, spacing);
    return result;
  }

 private:
  bool spaced() const { return method_ == ErrorMethod::clopper_pearson; }
  // (1 + λ)/(1 − λ), the most by which the chain can multiply the variance of a mean.
  double inflation() const { return 2 / spectral_gap_ - 1; }
  const char* name() const {
    if (spaced()) return "clopper_pearson";
    return method_ == ErrorMethod::spectral ? "spectral" : "hoeffding";
  }

  Spacing space(Index n, const MixingCurve& beta) const {
    if (!spaced() || budget_.left() == 0) return {.rows = n};
    return choose_spacing(n, beta, budget_.left());
  }

  double bound(double rate, const Spacing& spacing) const {
    const double delta = budget_.left() - spacing.cost;
    const auto rows = static_cast<double>(spacing.rows);
    if (delta <= 0 || (spacing.rows == 1 && spacing.step > 1)) return 1;
    if (spaced()) return core::clopper_pearson_upper(std::round(rate * rows), rows, delta);
    if (method_ == ErrorMethod::spectral)
      return core::spectral_upper(rate, rows, spectral_gap_, delta);
    return rate + std::sqrt(inflation() * -std::log(delta) / (2 * rows));
  }

  void explain(Certificate& result, const Spacing& spacing) const {
    if (budget_.left() == 0) {
      result.reason = budget_.shortfall();
    } else if (result.estimate == 1) {
      result.reason = "every row is an error";
    } else {
      result.reason =
          spacing.rows == 1 && spacing.step > 1
              ? one_row_reason(result.n_samples)
              : join("the stream is too short for its dependence: its ", result.n_samples,
                     " rows have an effective size of about ", std::ceil(result.effective_size));
      const MixingCurve rough_beta = interpolated_curve(beta_);
      result.rows_needed = rows_needed(
          result.n_samples, [&](Index n) { return bound(result.estimate, space(n, rough_beta)); });
    }
  }

  const Dependence& dependence_;
  ErrorOptions options_;
  Budget budget_;
  ErrorMethod method_;
  double spectral_gap_;
  MixingCurve beta_;
};

}  // namespace

Certificate certify_error(VectorView errors, const Dependence& dependence,
                          const ErrorOptions& options, const Execution& execution) {
  core::require_fraction("confidence_level", options.confidence_level);
  require_errors(errors);
  const OneSided side(dependence, options, 1 - options.confidence_level, execution);
  Certificate result = side.certify(errors, 1);
  if (options.check_order) result.warnings = order_warnings(errors, dependence);
  return result;
}

ErrorInterval error_interval(VectorView errors, const Dependence& dependence,
                             const ErrorOptions& options, const Execution& execution) {
  core::require_fraction("confidence_level", options.confidence_level);
  require_errors(errors);
  const OneSided side(dependence, options, (1 - options.confidence_level) / 2, execution);
  const Certificate wrong = side.certify(errors, 1);
  const Certificate right = side.certify(errors, 0);
  ErrorInterval interval{.lower = std::min(1 - right.upper, wrong.estimate),
                         .upper = wrong.upper,
                         .estimate = wrong.estimate,
                         .effective_size = wrong.effective_size,
                         .method = wrong.method,
                         .confidence_level = options.confidence_level,
                         .n_samples = wrong.n_samples,
                         .block_length = wrong.block_length,
                         .guarantee = wrong.guarantee};
  interval.guarantee.statement = join(
      "the interval holds the stationary error rate, with confidence ", options.confidence_level);
  if (options.check_order) interval.warnings = order_warnings(errors, dependence);
  if (wrong.vacuous && right.vacuous) {
    interval.warnings.push_back(
        join("the interval is [0, 1]; ", (wrong.estimate < 1 ? wrong : right).reason));
  }
  return interval;
}

}  // namespace leaveout::certify
