#include "certify/budget.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <utility>

#include "core/checks.hpp"
#include "core/parallel.hpp"

namespace leaveout::certify {

using core::join;

Budget::Budget(double delta, const Dependence& dependence, std::optional<Index> gap,
               const Execution& execution)
    : delta_(delta), left_(delta) {
  spend("eigensolver", dependence.solver_risk());
  if (!gap) return;
  core::require_count("gap", *gap, 1, kMostRows);
  spend("gap", dependence.beta(*gap, execution));
}

void Budget::spend(std::string purpose, double amount) {
  if (amount <= 0) return;
  left_ = std::max(0.0, left_ - amount);
  spent_.push_back({std::move(purpose), amount});
}

std::vector<Term> Budget::items() const {
  std::vector<Term> all = {{"sampling", left_}};
  all.insert(all.end(), spent_.begin(), spent_.end());
  return all;
}

std::string Budget::shortfall() const {
  const Term& largest = *std::ranges::max_element(spent_, {}, &Term::value);
  const char* remedy = largest.name == "gap"      ? "leave a longer gap after the training rows"
                       : largest.name == "mixing" ? "use a longer block_length, or the default"
                                                  : "lower confidence_level";
  return join("the failure probability ", delta_, " is used up, since '", largest.name, "' takes ",
              largest.value, "; ", remedy);
}

Spacing space_by(Index step, Index n_samples, const MixingCurve& beta) {
  const Index rows = core::ceil_div(n_samples, step);
  return {step, rows, rows > 1 ? static_cast<double>(rows - 1) * beta(step) : 0};
}

Index first_that(Index last, const std::function<bool(Index)>& holds) {
  // This doubles until `holds` is true, and then finds the binary digits from the highest down.
  // Successive probes share their leading digits, so ChainPowers can reuse its products.
  const auto fails = [&](Index value) { return value < last && !holds(value); };
  Index stride = 1;
  while (fails(stride)) stride *= 2;
  Index failing = stride / 2;
  for (stride /= 4; stride > 0; stride /= 2) {
    if (fails(failing + stride)) failing += stride;
  }
  return failing + 1;
}

Spacing choose_spacing(Index n_samples, const MixingCurve& beta, double delta) {
  const auto affordable = [&](Index step) {
    return space_by(step, n_samples, beta).cost <= delta / 2;
  };
  return space_by(first_that(n_samples, affordable), n_samples, beta);
}

MixingCurve interpolated_curve(const MixingCurve& beta) {
  return [&beta](Index lag) {
    const auto step = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(lag)) / 4);
    if (step == 0 || lag % step == 0) return beta(lag);
    const Index below = lag - lag % step;
    const double from = beta(below);
    const double to = beta(below + step);
    // A curve that drops to 0 may do so anywhere in between.
    if (from == 0 || to == 0) return beta(lag);
    return from * std::pow(to / from, static_cast<double>(lag - below) / static_cast<double>(step));
  };
}

std::optional<Index> rows_needed(Index n_samples, const std::function<double(Index)>& bound) {
  Index low = n_samples;
  Index high = 2 * low;
  for (; high <= kMostRows && bound(high) >= 1; high *= 2) low = high;
  if (high > kMostRows) return std::nullopt;
  while (high - low > 1 + low / 64) {
    const Index middle = low + (high - low) / 2;
    (bound(middle) < 1 ? high : low) = middle;
  }
  Index unit = 1;
  while (high / unit >= 100) unit *= 10;
  return core::round_up(high, unit);
}

Guarantee guarantee_under(const Dependence& dependence, std::string statement,
                          std::vector<std::string> assumptions) {
  assumptions.insert(assumptions.begin(), dependence.assumption());
  assumptions.emplace_back(
      dependence.estimated()
          ? "the dependence model is true, though it was estimated and may miss slow modes"
          : "the dependence model is known and not estimated, which a plain number cannot show");
  assumptions.emplace_back(kFixedOptions);
  std::ranges::move(dependence.solver_assumptions(), std::back_inserter(assumptions));
  return {dependence.estimated() ? GuaranteeKind::heuristic : GuaranteeKind::finite_sample,
          std::move(statement), std::move(assumptions)};
}

std::string training_assumption(std::optional<Index> gap) {
  if (!gap) return "the model was chosen independently of these rows";
  return join("the model was chosen from rows at least ", *gap, " before the first of these");
}

std::string one_row_reason(Index n_samples) {
  return join("the stream is too short for its mixing time: no two of its ", n_samples,
              " rows are far enough apart to count as independent");
}

void conclude(Certificate& certificate, const Budget& budget, const Dependence& dependence,
              std::vector<std::string> assumptions) {
  certificate.raw_bound = 0;
  for (const Term& term : certificate.terms) certificate.raw_bound += term.value;
  // The terms of a bound of exactly 1 may add up to slightly less, which must still be vacuous.
  if (std::abs(certificate.raw_bound - 1) < 1e-15) certificate.raw_bound = 1;
  certificate.upper = std::min(certificate.raw_bound, 1.0);
  certificate.vacuous = certificate.raw_bound >= 1;
  certificate.budget = budget.items();
  certificate.guarantee = guarantee_under(
      dependence,
      join("the stationary error rate is at most ", std::ceil(certificate.upper * 1e6) / 1e6,
           ", with confidence ", certificate.confidence_level),
      std::move(assumptions));
}

}  // namespace leaveout::certify
