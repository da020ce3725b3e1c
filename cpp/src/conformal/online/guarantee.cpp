#include "conformal/online/guarantee.hpp"

#include <algorithm>
#include <cmath>

#include "core/checks.hpp"

namespace leaveout::conformal::online {
namespace {

double rounded_up_to_three_digits(double value) {
  const double scale = std::pow(10.0, 2 - std::floor(std::log10(value)));
  return std::ceil(value * scale) / scale;
}

}  // namespace

Guarantee long_run_guarantee(std::span<const OnlineCoverage> series, double confidence_level) {
  double bound = 0;
  for (const OnlineCoverage& one : series) {
    if (one.n_counted > 0) bound = std::max(bound, one.coverage_bound);
  }
  if (bound == 0) {
    return {GuaranteeKind::finite_sample, "no step is counted yet, so nothing is promised", {}};
  }
  const std::string steps = series.size() == 1
                                ? core::join("over the ", series[0].n_counted, " counted steps")
                                : std::string("over the counted steps of each series");
  const bool is_vacuous = bound >= std::max(confidence_level, 1 - confidence_level);
  return {GuaranteeKind::finite_sample,
          core::join("coverage ", steps, " is within ", rounded_up_to_three_digits(bound), " of ",
                     confidence_level, is_vacuous ? ", which says nothing" : "",
                     "; this figure is for these data, with no assumption about them, and as an "
                     "average over time it promises nothing for one step, for a shorter stretch, "
                     "for steps with a missing value, or of the width"),
          {}};
}

}  // namespace leaveout::conformal::online
