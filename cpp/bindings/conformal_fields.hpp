// The conformal structs and enumerations that cross to Python but are never saved.
#pragma once

#include "conformal/saved/fields.hpp"
#include "conformal/saved/scores.hpp"
#include "leaveout/conformal/bagging.hpp"
#include "leaveout/conformal/local.hpp"
#include "leaveout/conformal/metrics.hpp"
#include "leaveout/conformal/multi_split.hpp"
#include "leaveout/conformal/score_calibration.hpp"
#include "leaveout/conformal/selection.hpp"

namespace leaveout::saving {

LEAVEOUT_NAMES(conformal::Side, "both", "lower", "upper");
LEAVEOUT_NAMES(conformal::Tail, "both", "upper", "lower");
LEAVEOUT_NAMES(conformal::InfiniteCause, "none", "unseen_stratum", "too_few_scores",
               "heavy_test_row", "infinite_scores");
LEAVEOUT_NAMES(conformal::SplitVote, "majority", "every_prefix");
LEAVEOUT_NAMES(conformal::Correction, "benjamini_hochberg", "benjamini_yekutieli");
LEAVEOUT_NAMES(conformal::PValueKind, "shared_scores", "valid", "approximate");

LEAVEOUT_FIELDS(conformal::IntervalRequest, LEAVEOUT_FIELD(confidence_levels),
                LEAVEOUT_FIELD(training_strata), LEAVEOUT_FIELD(test_strata),
                LEAVEOUT_FIELD(test_noise_scales), LEAVEOUT_FIELD(side),
                LEAVEOUT_FIELD(training_weights), LEAVEOUT_FIELD(test_weights));

LEAVEOUT_FIELDS(conformal::SplitRequest, LEAVEOUT_FIELD(confidence_levels), LEAVEOUT_FIELD(side),
                LEAVEOUT_FIELD_AS(test_strata, "strata"),
                LEAVEOUT_FIELD_AS(test_weights, "weights"));

LEAVEOUT_FIELDS(conformal::ModelOutputs, LEAVEOUT_FIELD(predictions),
                LEAVEOUT_FIELD(upper_predictions), LEAVEOUT_FIELD(noise_scales),
                LEAVEOUT_FIELD(noise_doubts), LEAVEOUT_FIELD(epsilon));

LEAVEOUT_FIELDS(conformal::ErrorScales, LEAVEOUT_FIELD(noise_scales), LEAVEOUT_FIELD(noise_doubts));

LEAVEOUT_FIELDS(conformal::CoverageSummary, LEAVEOUT_FIELD(n_rows), LEAVEOUT_FIELD(n_below),
                LEAVEOUT_FIELD(n_above), LEAVEOUT_FIELD(coverage), LEAVEOUT_FIELD(coverage_low),
                LEAVEOUT_FIELD(coverage_high), LEAVEOUT_FIELD(mean_width),
                LEAVEOUT_FIELD(width_error), LEAVEOUT_FIELD(interval_score));

LEAVEOUT_FIELDS(conformal::WhyInfinite, LEAVEOUT_FIELD(cause), LEAVEOUT_FIELD(n_scores),
                LEAVEOUT_FIELD(n_needed), LEAVEOUT_FIELD(weight));

LEAVEOUT_FIELDS(conformal::StabilityBound, LEAVEOUT_FIELD(rows), LEAVEOUT_FIELD(train),
                LEAVEOUT_FIELD(test), LEAVEOUT_FIELD(own));

LEAVEOUT_FIELDS(conformal::StableScores, LEAVEOUT_FIELD(null_scores), LEAVEOUT_FIELD(null_bounds),
                LEAVEOUT_FIELD(test_scores), LEAVEOUT_FIELD(test_bounds),
                LEAVEOUT_FIELD(own_bounds));

LEAVEOUT_FIELDS(conformal::TuningOptions, LEAVEOUT_FIELD(kernel), LEAVEOUT_FIELD(alpha),
                LEAVEOUT_FIELD(length_scale), LEAVEOUT_FIELD(degree), LEAVEOUT_FIELD(fit_intercept),
                LEAVEOUT_FIELD(variables), LEAVEOUT_FIELD_AS(target_transform, "target"),
                LEAVEOUT_FIELD_AS(tune_score_offset, "shifts"));

LEAVEOUT_FIELDS(conformal::LocalOptions, LEAVEOUT_FIELD(tuning), LEAVEOUT_FIELD(adaptive),
                LEAVEOUT_FIELD(seed));

LEAVEOUT_FIELDS(conformal::HuberTuningOptions, LEAVEOUT_FIELD(model), LEAVEOUT_FIELD(epsilon),
                LEAVEOUT_FIELD(bound), LEAVEOUT_FIELD(count_bound));

LEAVEOUT_FIELDS(conformal::SgdTuningOptions, LEAVEOUT_FIELD(model), LEAVEOUT_FIELD(learning_rate),
                LEAVEOUT_FIELD(epsilon), LEAVEOUT_FIELD(variables), LEAVEOUT_FIELD(count_bound));

LEAVEOUT_FIELDS(conformal::BaggingOptions, LEAVEOUT_FIELD(n_bags), LEAVEOUT_FIELD(bag_size),
                LEAVEOUT_FIELD(seed));

LEAVEOUT_FIELDS(conformal::BaggingSettings, LEAVEOUT_FIELD(bag_size), LEAVEOUT_FIELD(low),
                LEAVEOUT_FIELD(high));

LEAVEOUT_FIELDS(conformal::Bags, LEAVEOUT_FIELD(rows), LEAVEOUT_FIELD(moving_share));

}  // namespace leaveout::saving
