// A noise scale σ(x), learned on the pilot, that lets widths follow the noise.
#pragma once

#include "leaveout/conformal/tuning.hpp"

namespace leaveout::conformal {

// Plain data that may be stored. Only fit_noise_scale should fill it.
struct NoiseScale {
  // A model of y, and one of log σ on the columns and the first one's prediction.
  RidgeFit mean;
  RidgeFit log_scale;
  // The range of log σ on the pilot. If it is one point, σ is 1 everywhere.
  double low = 0;
  double high = 0;
  // The column of `mean` that each column of x is added to. One-hot columns that the pilot does not
  // use share one. Empty means that the columns are the same.
  std::vector<Index> places;
};

// Models the size of the leave-one-out residuals of a ridge fit with `options`, in the units of
// its mapped y. σ is relative: it is near 1 for a typical row.
NoiseScale fit_noise_scale(MatrixView x_pilot, VectorView y_pilot, const RidgeOptions& options,
                           std::span<const Index> variables = {}, const Execution& execution = {});

Vector predict(const NoiseScale& noise, MatrixView x, const Execution& execution = {});

}  // namespace leaveout::conformal
