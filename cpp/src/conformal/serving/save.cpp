// Writes a Regressor as the record that Python writes for the same fit.
#include <algorithm>

#include "conformal/features/target_map.hpp"
#include "conformal/local/state.hpp"
#include "conformal/saved/calibration.hpp"
#include "conformal/saved/fields.hpp"
#include "conformal/serving/contents.hpp"
#include "conformal/serving/estimator.hpp"
#include "core/parallel.hpp"
#include "saving/archive.hpp"

namespace leaveout::conformal {
namespace serving {
namespace {

using saving::to_record;

// Python has one length scale for each column before encoding, or one number if all are equal.
Record make_length_scale(const Vector& scales, std::span<const Column> columns) {
  if (std::ranges::min(scales) == std::ranges::max(scales)) return to_record(scales.front());
  const std::vector<Index> variables = encoded_variables(columns);
  Vector by_column(columns.size());
  for (Index j = 0; j < std::ssize(scales); ++j) by_column[variables[j]] = scales[j];
  return to_record(std::move(by_column));
}

Record make_learner(const Regressor& regressor, const Columns& columns) {
  const RidgeFit& fit = regressor.ridge;
  const RidgeOptions options = regressor.local ? regressor.local->trend_options() : fit.options;
  Record::Map tuning;
  put(tuning, "encoder", make_encoder(columns.all));
  put(tuning, "learned", to_record(options));
  Record::Map parameters;
  put(parameters, "alpha", options.alpha);
  put(parameters, "kernel", to_record(options.kernel.type));
  put(parameters, "length_scale", make_length_scale(options.kernel.length_scales, columns.all));
  put(parameters, "degree", to_record(options.kernel.degree));
  put(parameters, "fit_intercept", options.fit_intercept);
  put(parameters, "target_transform", to_record(conformal::kind_of(options.target)));
  put(parameters, "tuning", make_object("Tuning", std::move(tuning)));

  Record::Map ridge;
  columns.add_to(ridge);
  put(ridge, "_encoder_", make_encoder(columns.all));
  put(ridge, "guarantee_",
      make_guarantee({.statement = "point predictions promise nothing; "
                                   "ConformalRegressor gives intervals"}));
  put(ridge, "_fit_",
      regressor.local ? make_held("FittedLocal", saved_form(*regressor.local))
                      : make_held("FittedRidge", saved_form(fit)));
  put(ridge, "alpha_", options.alpha);
  if (options.kernel.type == KernelType::linear) {
    const LinearModel line = linear_model(fit);
    put(ridge, "coef_", to_record(line.coefficients));
    put(ridge, "intercept_", line.intercept);
  }
  Record::Map learner;
  put(learner, "model", make_object("StableRidge", std::move(ridge), std::move(parameters)));
  put(learner, "unfitted", Record{});
  return make_object("RidgeLearner", std::move(learner));
}

bool adapts(const NoiseScale& noise) { return noise.low < noise.high; }

Record make_noise(const NoiseScale& noise, const Columns& columns) {
  if (!adapts(noise)) return {};
  Record::Map state;
  put(state, "encoder", make_encoder(columns.all));
  put(state, "fit", make_held("FittedNoise", saved_form(noise)));
  return make_object("Noise", std::move(state));
}

// Python numbers strata by their places among the names, so those of the scored rows are numbered
// again if the numbers are the names. Returns the names.
std::vector<Cell> name_strata(std::vector<Index>& strata, const std::vector<Cell>& given) {
  if (given.empty()) {
    const std::vector<Cell> numbers(strata.begin(), strata.end());
    std::vector<Cell> names = find_labels(numbers);
    strata = encode_labels(names, numbers);
    return names;
  }
  core::require(find_labels(given).size() == given.size(),
                "strata holds a name twice; let find_labels list them");
  for (const Index stratum : strata) {
    core::require(stratum < std::ssize(given), "strata has ", given.size(),
                  " names but the fit has the stratum ", stratum, "; name each one, from 0 on");
  }
  return given;
}

}  // namespace

Record make_regressor(const Regressor& regressor, const RegressorNames& names) {
  const std::optional<LocalModel>& local = regressor.local;
  const Index cols = local ? std::ssize(local->state().places) : regressor.ridge.rows.cols();
  const bool stratified = regressor.stratified;
  // Predicting no rows checks that the parts of the regressor agree.
  predict_interval(regressor, {nullptr, 0, cols}, 0.9, {}, core::serial());
  if (!local) {
    core::require_same_rows("training_strata", std::ssize(regressor.training_strata), "the fit",
                            regressor.ridge.rows.rows());
  }
  core::require(stratified || names.strata.empty(),
                "strata were named, but the model was fitted without them; leave them out");
  const Columns columns = checked_columns(names.columns, cols);
  std::vector<Index> strata = regressor.training_strata;
  std::erase(strata, kUnscored);
  const std::vector<Cell> strata_names = name_strata(strata, names.strata);

  Record::Map fit;
  put(fit, "partition",
      make_partition(regressor.training_strata, stratified ? to_record(strata) : Record{}));
  put(fit, "inputs", make_inputs(make_noise(regressor.noise, columns)));
  put(fit, "learner", make_learner(regressor, columns));
  Record::Map method;
  put(method, "fit", make_object("Fit", std::move(fit)));
  if (local) {
    const Calibration renumbered(
        {regressor.local_scores.given().scores, stratified ? strata : std::vector<Index>{}});
    put(method, "scores", make_held("Calibration", saved_form(renumbered)));
  }

  Record::Map state;
  columns.add_to(state);
  put(state, "strata_", stratified ? make_labels(strata_names) : Record{});
  put(state, "_method_", make_object(local ? "Local" : "Exact", std::move(method)));
  put(state, "method_", std::string(local ? "local" : "exact"));
  put(state, "guarantee_", make_guarantee(regressor.guarantee));
  Record::Map parameters;
  put(parameters, "adaptive", local ? local->state().adaptive : adapts(regressor.noise));
  return make_object("ConformalRegressor", std::move(state), std::move(parameters));
}

}  // namespace serving

void save_regressor(const Regressor& regressor, const std::filesystem::path& path,
                    const RegressorNames& names) {
  saving::write_archive(serving::make_regressor(regressor, names), path);
}

}  // namespace leaveout::conformal
