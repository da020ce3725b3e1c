// The members and names under which the conformal models are saved.
#pragma once

#include "conformal/tuning/block.hpp"
#include "leaveout/conformal/huber.hpp"
#include "leaveout/conformal/noise.hpp"
#include "leaveout/conformal/sgd.hpp"
#include "saving/fields.hpp"

namespace leaveout::saving {

LEAVEOUT_NAMES(conformal::KernelType, "linear", "rbf", "matern", "poly");
LEAVEOUT_NAMES(conformal::TargetTransform, "identity", "log", "sqrt", "asinh");
LEAVEOUT_NAMES(conformal::HuberBound, "curvature", "published", "half_replace_one");
LEAVEOUT_NAMES(conformal::Activation, "tanh", "logistic");
LEAVEOUT_NAMES(conformal::NetworkBound, "approximate", "proven");

LEAVEOUT_FIELDS(conformal::Scaling, LEAVEOUT_FIELD(center), LEAVEOUT_FIELD(scale),
                LEAVEOUT_FIELD(fill), LEAVEOUT_FIELD(limit), LEAVEOUT_FIELD(reach),
                LEAVEOUT_FIELD(warp));

// A map with the entry "kind" would be read as an object.
LEAVEOUT_FIELDS(conformal::TargetMap, LEAVEOUT_FIELD(center), LEAVEOUT_FIELD(scale),
                LEAVEOUT_FIELD(low), LEAVEOUT_FIELD(high), visit("transform", value.kind));

LEAVEOUT_FIELDS(conformal::Kernel, LEAVEOUT_FIELD(type), LEAVEOUT_FIELD(length_scales),
                LEAVEOUT_FIELD(degree), LEAVEOUT_FIELD(linear_weight), LEAVEOUT_FIELD(rough_weight),
                LEAVEOUT_FIELD(landmarks), LEAVEOUT_FIELD(additive_weights));

LEAVEOUT_FIELDS(conformal::Covariance, LEAVEOUT_FIELD(kernel), LEAVEOUT_FIELD(alpha),
                LEAVEOUT_FIELD(constant), LEAVEOUT_FIELD(amplitude));

LEAVEOUT_FIELDS(conformal::RidgeOptions, LEAVEOUT_FIELD(alpha), LEAVEOUT_FIELD(fit_intercept),
                LEAVEOUT_FIELD(kernel), LEAVEOUT_FIELD(scaling), LEAVEOUT_FIELD(target),
                LEAVEOUT_FIELD_AS(score_offset, "shift"));

LEAVEOUT_FIELDS(conformal::RidgeFit, LEAVEOUT_FIELD(options), LEAVEOUT_FIELD(rows),
                LEAVEOUT_FIELD(noise_scales), LEAVEOUT_FIELD(residuals),
                LEAVEOUT_FIELD(residual_variances), LEAVEOUT_FIELD(column_offsets),
                LEAVEOUT_FIELD(target_offset), LEAVEOUT_FIELD(dual), LEAVEOUT_FIELD(whitener),
                LEAVEOUT_FIELD(coefficients), LEAVEOUT_FIELD(condition),
                LEAVEOUT_FIELD(target_size), LEAVEOUT_FIELD(noise_scales_given));

LEAVEOUT_FIELDS(conformal::NoiseScale, LEAVEOUT_FIELD(mean), LEAVEOUT_FIELD(log_scale),
                LEAVEOUT_FIELD(low), LEAVEOUT_FIELD(high), LEAVEOUT_FIELD(places));

LEAVEOUT_FIELDS(conformal::HuberOptions, LEAVEOUT_FIELD(alpha), LEAVEOUT_FIELD(epsilon),
                LEAVEOUT_FIELD(fit_intercept), LEAVEOUT_FIELD(kernel), LEAVEOUT_FIELD(scaling),
                LEAVEOUT_FIELD(bound), LEAVEOUT_FIELD(max_iterations));

LEAVEOUT_FIELDS(conformal::HuberSolution, LEAVEOUT_FIELD(weights), LEAVEOUT_FIELD(residuals),
                LEAVEOUT_FIELD(gradient), LEAVEOUT_FIELD(metric), LEAVEOUT_FIELD(metric_norms),
                LEAVEOUT_FIELD(plain_norms), LEAVEOUT_FIELD(iterations), LEAVEOUT_FIELD(converged));

LEAVEOUT_FIELDS(conformal::HuberFit, LEAVEOUT_FIELD(options), LEAVEOUT_FIELD(column_offsets),
                LEAVEOUT_FIELD(target_offset), LEAVEOUT_FIELD(rows), LEAVEOUT_FIELD(whitener),
                LEAVEOUT_FIELD(features), LEAVEOUT_FIELD(solution), LEAVEOUT_FIELD(far_rows),
                LEAVEOUT_FIELD(far_x), LEAVEOUT_FIELD(all_rows_far));

LEAVEOUT_FIELDS(conformal::SgdOptions, LEAVEOUT_FIELD(learning_rate), LEAVEOUT_FIELD(epochs),
                LEAVEOUT_FIELD(epsilon), LEAVEOUT_FIELD(fit_intercept),
                LEAVEOUT_FIELD(hidden_layers), LEAVEOUT_FIELD(activation), LEAVEOUT_FIELD(bound),
                LEAVEOUT_FIELD(max_norm), LEAVEOUT_FIELD(scaling), LEAVEOUT_FIELD(target_center),
                LEAVEOUT_FIELD(target_scale), LEAVEOUT_FIELD(initial_weights),
                LEAVEOUT_FIELD(seed));

LEAVEOUT_FIELDS(conformal::SgdFit, LEAVEOUT_FIELD(options), LEAVEOUT_FIELD(cols),
                LEAVEOUT_FIELD(weights), LEAVEOUT_FIELD(norms), LEAVEOUT_FIELD(far_rows));

}  // namespace leaveout::saving
