#include "leaveout/certify/spaced_sample.hpp"

#include <utility>

#include "certify/budget.hpp"
#include "core/checks.hpp"

namespace leaveout::certify {

using core::join;

SpacedSample spaced_sample(Index n_samples, const Dependence& dependence,
                           const SpacingOptions& options, const Execution& execution) {
  core::require_count("n_samples", n_samples, 1, kMostRows);
  core::require_fraction("confidence_level", options.confidence_level);
  Budget budget(1 - options.confidence_level, dependence, options.gap, execution);
  if (budget.left() == 0) throw InvalidArgument(budget.shortfall());
  const Spacing spacing =
      choose_spacing(n_samples, dependence.mixing_curve(execution), budget.left());
  budget.spend("mixing", spacing.cost);
  core::require_memory(8.0 * spacing.rows, "the list of spaced rows", "use a smaller n_samples");

  SpacedSample sample{.rows = std::vector<Index>(spacing.rows), .spacing = spacing.step};
  for (Index i = 0; i < spacing.rows; ++i) sample.rows[i] = i * spacing.step;
  sample.confidence_level = 1 - budget.left();
  std::vector<std::string> assumptions = {"the bound reads no other rows of the stream"};
  assumptions.push_back(
      options.gap ? training_assumption(options.gap)
                  : "whatever the bound treats as fixed was chosen independently of these rows");
  sample.guarantee = guarantee_under(
      dependence,
      join("a bound with confidence ", sample.confidence_level,
           " on independent rows has confidence ", options.confidence_level, " on these"),
      std::move(assumptions));
  return sample;
}

}  // namespace leaveout::certify
