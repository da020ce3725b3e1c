// The default pipeline. The options of the ridge model and the noise scale are learned from the
// pilot alone. The fit then takes all rows, but the pilot's give no scores, so it treats the scored
// rows and the test row alike. ConformalRegressor in Python takes the same steps, and the tests in
// tests/cpp/serving require the same intervals from both.
#include "leaveout/conformal/regressor.hpp"

#include "core/checks.hpp"
#include "core/statistics.hpp"

namespace leaveout::conformal {

Regressor fit_regressor(MatrixView x, VectorView y, const RegressorOptions& options, Strata strata,
                        const Execution& execution) {
  core::require_no_infinity("X", x);
  core::require_same_rows("y", std::ssize(y), "X", x.rows);
  core::require_finite("y", y);
  Regressor regressor;
  regressor.training_strata = draw_pilot(x.rows, strata, options.seed);
  regressor.stratified = !strata.empty();
  regressor.guarantee = coverage_guarantee(regressor.stratified);
  regressor.guarantee.assumptions.emplace_back(
      "the settings that you gave were not chosen by looking at these rows");
  std::vector<Index> pilot;
  for (Index i = 0; i < x.rows; ++i) {
    if (regressor.training_strata[i] == kUnscored) pilot.push_back(i);
  }
  if (!pilot.empty()) {
    regressor.guarantee.assumptions.emplace_back(
        "rows are in random order, or else this is an average over random_state");
  }
  const Matrix x_pilot = core::gather_rows(x, pilot);
  const Vector y_pilot = core::gather(y, std::span<const Index>(pilot));
  const RidgeOptions tuned = tune_ridge(x_pilot, y_pilot, x.rows, options.tuning, execution);
  if (options.adaptive) {
    regressor.noise = fit_noise_scale(x_pilot, y_pilot, tuned, options.tuning.variables, execution);
  }
  regressor.ridge = fit_ridge(x, y, tuned, predict(regressor.noise, x, execution), execution);
  return regressor;
}

Matrix predict_interval(const Regressor& regressor, MatrixView x, double confidence_level,
                        Strata strata, const Execution& execution) {
  core::require(x.rows == 0 || regressor.stratified != strata.empty(),
                "strata must be given to both fit_regressor and predict_interval, or to neither");
  const Vector scales = predict(regressor.noise, x, execution);
  return predict_interval(regressor.ridge, x,
                          {{confidence_level}, regressor.training_strata, strata, scales},
                          execution);
}

}  // namespace leaveout::conformal
