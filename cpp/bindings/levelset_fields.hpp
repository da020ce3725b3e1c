// The members and names under which the structs of level sets cross to Python. Those of the three
// fitted models are part of the saved format.
#pragma once

#include "leaveout/levelset/logistic.hpp"
#include "leaveout/levelset/mlsa.hpp"
#include "leaveout/levelset/rules.hpp"
#include "saving/fields.hpp"

namespace leaveout::saving {

LEAVEOUT_NAMES(levelset::Tolerances::Kind, "auto", "theory", "given");
LEAVEOUT_NAMES(levelset::Loss, "zero_one", "squared_error", "absolute_error", "log_loss", "custom",
               "density");
LEAVEOUT_NAMES(levelset::Mixtures, "auto", "always", "never");
LEAVEOUT_NAMES(levelset::RuleClass, "stumps", "intervals", "pairs");

LEAVEOUT_FIELDS(levelset::Tolerances, LEAVEOUT_FIELD(kind), LEAVEOUT_FIELD(values));

LEAVEOUT_FIELDS(levelset::Summary, LEAVEOUT_FIELD(loo_error), LEAVEOUT_FIELD(best_error),
                LEAVEOUT_FIELD(oracle_bound), LEAVEOUT_FIELD(n_candidates),
                LEAVEOUT_FIELD(tolerances), LEAVEOUT_FIELD(level_sizes), LEAVEOUT_FIELD(growth),
                LEAVEOUT_FIELD(tolerance_errors), LEAVEOUT_FIELD(guarantee),
                LEAVEOUT_FIELD(loo_standard_error));

using LabelRange = decltype(levelset::MlsaOptions::label_range)::value_type;
LEAVEOUT_FIELDS(LabelRange, LEAVEOUT_FIELD(first), LEAVEOUT_FIELD(second));

// A record holds no function, so custom_loss crosses as an argument of its own.
LEAVEOUT_FIELDS(levelset::MlsaOptions, LEAVEOUT_FIELD(loss), LEAVEOUT_FIELD(tolerances),
                LEAVEOUT_FIELD(label_range), LEAVEOUT_FIELD(mixtures));

LEAVEOUT_FIELDS(levelset::LevelSets, LEAVEOUT_FIELD(members), LEAVEOUT_FIELD(sizes));

LEAVEOUT_FIELDS(levelset::Ensemble, LEAVEOUT_FIELD(loss), LEAVEOUT_FIELD(n_candidates),
                LEAVEOUT_FIELD(sets), LEAVEOUT_FIELD(smoothing), LEAVEOUT_FIELD(shares));

LEAVEOUT_FIELDS(levelset::MlsaResult<double>, Fields<levelset::Summary>::each(value, visit),
                LEAVEOUT_FIELD(loo_predictions), LEAVEOUT_FIELD(candidate_errors),
                LEAVEOUT_FIELD(model), LEAVEOUT_FIELD(n_mixtures),
                LEAVEOUT_FIELD(mixed_level_sizes));

template <>
struct Fields<levelset::MlsaResult<std::int64_t>> : Fields<levelset::MlsaResult<double>> {};

LEAVEOUT_FIELDS(levelset::RuleOptions, LEAVEOUT_FIELD(rule_class), LEAVEOUT_FIELD(tolerances));

LEAVEOUT_FIELDS(levelset::RuleModel, LEAVEOUT_FIELD(rule_class), LEAVEOUT_FIELD(n_rows),
                LEAVEOUT_FIELD(n_positives), LEAVEOUT_FIELD(best_loss), LEAVEOUT_FIELD(tolerances),
                LEAVEOUT_FIELD(offsets), LEAVEOUT_FIELD(cuts), LEAVEOUT_FIELD(balances),
                LEAVEOUT_FIELD(groups), LEAVEOUT_FIELD(labels), LEAVEOUT_FIELD(bins));

LEAVEOUT_FIELDS(levelset::RuleResult, Fields<levelset::Summary>::each(value, visit),
                LEAVEOUT_FIELD(loo_predictions), LEAVEOUT_FIELD(model));

LEAVEOUT_FIELDS(levelset::LogisticOptions, LEAVEOUT_FIELD(radius), LEAVEOUT_FIELD(fit_intercept),
                LEAVEOUT_FIELD(tolerances), LEAVEOUT_FIELD(n_draws), LEAVEOUT_FIELD(seed));

LEAVEOUT_FIELDS(levelset::LogisticModel, LEAVEOUT_FIELD(centers), LEAVEOUT_FIELD(scales),
                LEAVEOUT_FIELD(fit_intercept), LEAVEOUT_FIELD(tolerances), LEAVEOUT_FIELD(draws),
                LEAVEOUT_FIELD(excesses), LEAVEOUT_FIELD(weights), LEAVEOUT_FIELD(medians),
                LEAVEOUT_FIELD(reach));

LEAVEOUT_FIELDS(levelset::LogisticResult, LEAVEOUT_FIELD(loo_predictions),
                LEAVEOUT_FIELD(monte_carlo_errors), LEAVEOUT_FIELD(effective_sizes),
                LEAVEOUT_FIELD(resampled_rows), LEAVEOUT_FIELD(loo_error),
                LEAVEOUT_FIELD(loo_monte_carlo_error), LEAVEOUT_FIELD(best_error),
                LEAVEOUT_FIELD(oracle_bound), LEAVEOUT_FIELD(model), LEAVEOUT_FIELD(guarantee),
                LEAVEOUT_FIELD(loo_standard_error));

}  // namespace leaveout::saving
