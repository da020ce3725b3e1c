// Tuned intervals in two calls: the pilot, tuning, the fit and calibration put together.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "leaveout/conformal/local.hpp"
#include "leaveout/conformal/noise.hpp"
#include "leaveout/conformal/score_calibration.hpp"

namespace leaveout::conformal {

enum class RegressorMethod {
  // Full conformal intervals of ridge, fitted on all rows.
  exact,
  // The model of local.hpp, calibrated on held-out rows.
  local,
  // As Python's "auto": local where prefers_local says so and the tuning options allow it.
  automatic,
};

struct RegressorOptions {
  TuningOptions tuning;
  bool adaptive = false;
  std::uint64_t seed = 0;
  RegressorMethod method = RegressorMethod::exact;
};

struct Regressor {
  RidgeFit ridge;
  NoiseScale noise;
  std::vector<Index> training_strata;
  bool stratified = false;
  Guarantee guarantee;
  // If there is a local model, it and its scores take the place of `ridge` and `noise`.
  std::optional<LocalModel> local;
  Calibration local_scores = Calibration();
};

// x may hold NaN, which is imputed.
Regressor fit_regressor(MatrixView x, VectorView y, const RegressorOptions& options = {},
                        Strata strata = {}, const Execution& execution = {});

Vector predict(const Regressor& regressor, MatrixView x, const Execution& execution = {});

// Rows of (lower, upper). Give strata here if and only if the fit had them.
Matrix predict_interval(const Regressor& regressor, MatrixView x, double confidence_level = 0.9,
                        Strata strata = {}, const Execution& execution = {});

struct RegressorRequest {
  std::vector<double> confidence_levels = {0.9};
  // Give them if and only if the fit had strata.
  Strata test_strata = {};
  Side side = Side::both;
};

// The same at several levels, or for one side. Laid out as calibration.hpp says.
Matrix predict_intervals(const Regressor& regressor, MatrixView x, const RegressorRequest& request,
                         const Execution& execution = {});

// One distribution for each row. The regressor must outlive it and stay as it is.
Distribution predict_distribution(const Regressor& regressor, MatrixView x, Strata strata = {},
                                  const Execution& execution = {});
Distribution predict_distribution(const Regressor&& regressor, MatrixView x, Strata strata = {},
                                  const Execution& execution = {}) = delete;

}  // namespace leaveout::conformal
