// The default pipeline. For the exact method, the options of the ridge model and the noise scale
// are learned from the pilot alone. The fit then takes all rows, but the pilot's give no scores, so
// it treats the scored rows and the test row alike. The local model never sees a scored row at all.
//
// ConformalRegressor in Python takes the same steps, and the tests in tests/cpp/serving require the
// same intervals from both.
#include "leaveout/conformal/regressor.hpp"

#include "conformal/local/state.hpp"
#include "core/checks.hpp"
#include "core/statistics.hpp"
#include "leaveout/conformal/prepared.hpp"

namespace leaveout::conformal {
namespace {

std::vector<Index> rows_of(Strata roles, bool scored) {
  std::vector<Index> rows;
  for (Index i = 0; i < std::ssize(roles); ++i) {
    if ((roles[i] != kUnscored) == scored) rows.push_back(i);
  }
  return rows;
}

void fit_exactly(MatrixView x, VectorView y, const RegressorOptions& options, Regressor& regressor,
                 const Execution& execution) {
  const std::vector<Index> pilot = rows_of(regressor.training_strata, false);
  const Matrix x_pilot = core::gather_rows(x, pilot);
  const Vector y_pilot = core::gather<double>(y, pilot);
  const RidgeOptions tuned = tune_ridge(x_pilot, y_pilot, x.rows, options.tuning, execution);
  if (options.adaptive) {
    regressor.noise = fit_noise_scale(x_pilot, y_pilot, tuned, options.tuning.variables, execution);
  }
  regressor.ridge = fit_ridge(x, y, tuned, predict(regressor.noise, x, execution), execution);
}

void fit_locally(MatrixView x, VectorView y, const RegressorOptions& options, Regressor& regressor,
                 const Execution& execution) {
  const std::vector<Index> fitted = rows_of(regressor.training_strata, false);
  const LocalModel& model = regressor.local.emplace(
      fit_local(core::gather_rows(x, fitted), core::gather<double>(y, fitted),
                {options.tuning, options.adaptive, options.seed}, execution));
  const std::vector<Index> scored = rows_of(regressor.training_strata, true);
  CalibrationScores scores{
      model.scores(core::gather_rows(x, scored), core::gather<double>(y, scored), execution)};
  if (regressor.stratified) scores.strata = core::gather<Index>(regressor.training_strata, scored);
  regressor.local_scores = Calibration(std::move(scores));
}

void require_same_stratification(const Regressor& regressor, MatrixView x, Strata strata) {
  core::require(x.rows == 0 || regressor.stratified != strata.empty(),
                "strata must be given to both fit_regressor and predict_interval, or to neither");
}

}  // namespace

Regressor fit_regressor(MatrixView x, VectorView y, const RegressorOptions& options, Strata strata,
                        const Execution& execution) {
  core::require_no_infinity("X", x);
  core::require_same_rows("y", std::ssize(y), "X", x.rows);
  core::require_finite("y", y);
  const bool is_local = options.method == RegressorMethod::local ||
                        (options.method == RegressorMethod::automatic &&
                         suits_local_model(options.tuning) && prefers_local(x.rows, strata));
  Regressor regressor;
  regressor.training_strata =
      (is_local ? draw_local_split : draw_pilot)(x.rows, strata, options.seed);
  regressor.stratified = !strata.empty();
  regressor.guarantee = coverage_guarantee(regressor.stratified);
  regressor.guarantee.assumptions.emplace_back(
      "the settings that you gave were not chosen by looking at these rows");
  if (!rows_of(regressor.training_strata, false).empty()) {
    regressor.guarantee.assumptions.emplace_back(
        "rows are in random order, or else this is an average over random_state");
  }
  (is_local ? fit_locally : fit_exactly)(x, y, options, regressor, execution);
  return regressor;
}

Vector predict(const Regressor& regressor, MatrixView x, const Execution& execution) {
  return regressor.local ? regressor.local->predict(x, execution)
                         : predict(regressor.ridge, x, execution);
}

Matrix predict_interval(const Regressor& regressor, MatrixView x, double confidence_level,
                        Strata strata, const Execution& execution) {
  return predict_intervals(regressor, x, {{confidence_level}, strata}, execution);
}

Matrix predict_intervals(const Regressor& regressor, MatrixView x, const RegressorRequest& request,
                         const Execution& execution) {
  require_same_stratification(regressor, x, request.test_strata);
  IntervalRequest full{.confidence_levels = request.confidence_levels,
                       .test_strata = request.test_strata,
                       .side = request.side};
  if (regressor.local) {
    return regressor.local->predict_interval(x, regressor.local_scores, full, execution);
  }
  const Vector scales = predict(regressor.noise, x, execution);
  full.training_strata = regressor.training_strata;
  full.test_noise_scales = scales;
  return predict_interval(regressor.ridge, x, full, execution);
}

Distribution predict_distribution(const Regressor& regressor, MatrixView x, Strata strata,
                                  const Execution& execution) {
  require_same_stratification(regressor, x, strata);
  if (regressor.local) {
    return regressor.local->predict_distribution(x, regressor.local_scores, strata, execution);
  }
  const Vector scales = predict(regressor.noise, x, execution);
  return PreparedRidge(regressor.ridge, regressor.training_strata)
      .predict_distribution(x, {.test_strata = strata, .test_noise_scales = scales});
}

}  // namespace leaveout::conformal
