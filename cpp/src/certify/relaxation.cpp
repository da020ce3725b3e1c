// Bisects the spectral bound for the relaxation time at which it reaches the target.
#include "leaveout/certify/relaxation.hpp"

#include <algorithm>
#include <cmath>

#include "certify/budget.hpp"
#include "core/checks.hpp"
#include "core/tails.hpp"
#include "leaveout/certify/fixed_vote.hpp"
#include "leaveout/certify/series.hpp"

namespace leaveout::certify {
namespace {

constexpr int kCurvePoints = 60;
// Each halves the logarithm of the bracket, which ends up narrower than one part in 10¹⁰.
constexpr int kHalvings = 40;

double bound_at(const RelaxationLimit& limit, double time) {
  return core::spectral_upper(limit.estimate, static_cast<double>(limit.n_samples), 1 / time,
                              1 - limit.confidence_level);
}

std::optional<double> slowest_that_certifies(const RelaxationLimit& limit) {
  if (bound_at(limit, 1) > limit.target) return std::nullopt;
  double certifies = 1;
  auto fails = static_cast<double>(kMostRows);
  for (int i = 0; i < kHalvings; ++i) {
    const double middle = std::sqrt(certifies * fails);
    (bound_at(limit, middle) <= limit.target ? certifies : fails) = middle;
  }
  return certifies;
}

Guarantee guarantee_of(const RelaxationLimit& limit) {
  if (!limit.relaxation_time) {
    return {GuaranteeKind::finite_sample,
            core::join("nothing is claimed: no relaxation time certifies an error rate of ",
                       limit.target)};
  }
  // Rounding down keeps the words true.
  const ReversibleChain chain(std::floor(*limit.relaxation_time * 1000) / 1000);
  Guarantee result{.kind = GuaranteeKind::finite_sample};
  result.statement =
      core::join("the stationary error rate is at most ", limit.target, ", with confidence ",
                 limit.confidence_level, ", if the stream mixes as fast as assumed here");
  result.assumptions = {
      chain.assumption(), "that relaxation time is known from elsewhere; nothing here tests it",
      training_assumption(std::nullopt), kRowByRowModel,
      "confidence_level and the number of rows were chosen without looking at these rows"};
  return result;
}

}  // namespace

RelaxationLimit max_relaxation_time(VectorView errors, double target, double confidence_level,
                                    const Execution& execution) {
  core::require_fraction("target", target);
  const Certificate fastest =
      certify_error(errors, ReversibleChain(1), {.confidence_level = confidence_level}, execution);
  RelaxationLimit limit{.target = target,
                        .estimate = fastest.estimate,
                        .confidence_level = confidence_level,
                        .n_samples = fastest.n_samples};
  limit.relaxation_time = slowest_that_certifies(limit);
  // A reversible chain multiplies the variance of a mean by at most 2τ − 1.
  if (limit.estimate > 0 && limit.estimate < 1) {
    limit.apparent_time = std::max(1.0, (integrated_time(errors, execution) + 1) / 2);
  }
  const double last = 10 * std::max(limit.relaxation_time.value_or(1), limit.apparent_time);
  for (int i = 0; i < kCurvePoints; ++i) {
    limit.curve_times.push_back(std::pow(last, i / (kCurvePoints - 1.0)));
    limit.curve_bounds.push_back(bound_at(limit, limit.curve_times.back()));
  }
  limit.guarantee = guarantee_of(limit);
  if (limit.relaxation_time && limit.apparent_time > *limit.relaxation_time) {
    limit.warnings.push_back(
        core::join("the errors suggest a relaxation time of at least ",
                   std::round(limit.apparent_time * 100) / 100, ", but target=", target,
                   " needs one of at most ", std::floor(*limit.relaxation_time * 100) / 100,
                   "; do not rely on it, and raise the target or collect more rows"));
  }
  return limit;
}

}  // namespace leaveout::certify
