// What the conformal family's binding files share.
#pragma once

#include "leaveout/conformal/noise.hpp"
#include "plain_state.hpp"

// The names below are part of the saved format.
#define LEAVEOUT_FIELD(name) visit(#name, value.name)

namespace leaveout::bindings {

using Indices = ArrayOf<Index>;

// The arrays of a conformal::IntervalRequest, as Python passes them.
using Request = std::tuple<std::vector<double>, Indices, Indices, Array>;
inline conformal::IntervalRequest view(const Request& request) {
  const auto& [levels, training_strata, test_strata, scales] = request;
  return {levels, vector(training_strata), vector(test_strata), vector(scales)};
}

inline conformal::TuningOptions tuning_options(const py::dict& given) {
  conformal::TuningOptions options{
      .alpha = given["alpha"].cast<std::optional<double>>(),
      .length_scale = given["length_scale"].cast<std::optional<double>>(),
      .degree = given["degree"].cast<int>(),
      .fit_intercept = given["fit_intercept"].cast<bool>()};
  if (!given["kernel"].is_none()) from_plain(given["kernel"], options.kernel.emplace());
  from_plain(given["variables"], options.variables);
  return options;
}

void bind_stable(py::module_& module);

template <>
struct Fields<conformal::Scaling> {
  static void each(auto& value, const auto& visit) {
    LEAVEOUT_FIELD(center), LEAVEOUT_FIELD(scale), LEAVEOUT_FIELD(fill), LEAVEOUT_FIELD(limit);
  }
};

template <>
struct Fields<conformal::TargetMap> {
  static void each(auto& value, const auto& visit) {
    LEAVEOUT_FIELD(center), LEAVEOUT_FIELD(scale), LEAVEOUT_FIELD(low), LEAVEOUT_FIELD(high);
  }
};

template <>
struct Fields<conformal::Kernel> {
  static void each(auto& value, const auto& visit) {
    LEAVEOUT_FIELD(type), LEAVEOUT_FIELD(length_scales), LEAVEOUT_FIELD(degree);
    LEAVEOUT_FIELD(linear_weight), LEAVEOUT_FIELD(rough_weight), LEAVEOUT_FIELD(landmarks);
  }
};

template <>
struct Fields<conformal::RidgeOptions> {
  static void each(auto& value, const auto& visit) {
    LEAVEOUT_FIELD(alpha), LEAVEOUT_FIELD(fit_intercept), LEAVEOUT_FIELD(kernel);
    LEAVEOUT_FIELD(scaling), LEAVEOUT_FIELD(target);
  }
};

template <>
struct Fields<conformal::RidgeFit> {
  static void each(auto& value, const auto& visit) {
    LEAVEOUT_FIELD(options), LEAVEOUT_FIELD(rows), LEAVEOUT_FIELD(noise_scales);
    LEAVEOUT_FIELD(residuals), LEAVEOUT_FIELD(residual_variances), LEAVEOUT_FIELD(column_offsets);
    LEAVEOUT_FIELD(target_offset), LEAVEOUT_FIELD(dual), LEAVEOUT_FIELD(whitener);
    LEAVEOUT_FIELD(coefficients), LEAVEOUT_FIELD(condition), LEAVEOUT_FIELD(target_size);
  }
};

template <>
struct Fields<conformal::NoiseScale> {
  static void each(auto& value, const auto& visit) {
    LEAVEOUT_FIELD(mean), LEAVEOUT_FIELD(log_scale), LEAVEOUT_FIELD(low), LEAVEOUT_FIELD(high);
  }
};

}  // namespace leaveout::bindings
