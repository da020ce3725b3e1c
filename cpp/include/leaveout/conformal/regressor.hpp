// Tuned intervals in two calls: the pilot, tuning, the fit and calibration put together.
#pragma once

#include <cstdint>
#include <vector>

#include "leaveout/conformal/noise.hpp"

namespace leaveout::conformal {

struct RegressorOptions {
  TuningOptions tuning;
  bool adaptive = false;
  std::uint64_t seed = 0;
};

struct Regressor {
  RidgeFit ridge;
  NoiseScale noise;
  std::vector<Index> training_strata;
  bool stratified = false;
  Guarantee guarantee;
};

// x may hold NaN, which is imputed.
Regressor fit_regressor(MatrixView x, VectorView y, const RegressorOptions& options = {},
                        Strata strata = {}, const Execution& execution = {});

// Rows of (lower, upper). Give strata here if and only if the fit had them.
Matrix predict_interval(const Regressor& regressor, MatrixView x, double confidence_level = 0.9,
                        Strata strata = {}, const Execution& execution = {});

}  // namespace leaveout::conformal
