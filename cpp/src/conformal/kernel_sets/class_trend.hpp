// The local classifier's *trend*: kernel ridge on one-hot labels, through a few hundred landmarks.
#pragma once

#include "conformal/kernel_sets/class_kernel.hpp"

namespace leaveout::conformal {

struct ClassTrend {
  Kernel kernel;
  // A row for each class, and a column for each feature of features/features.hpp.
  Matrix coefficients;
};

struct FittedTrend {
  ClassTrend trend;
  // For each of the first points, a value for each class from the fit without that point.
  Matrix left_out;
};

// The covariance's kernel has its landmarks.
FittedTrend fit_class_trend(MatrixView points, std::span<const Index> labels, Index n_classes,
                            const Covariance& covariance, Index n_left_out,
                            const Execution& execution);

// A value for each point and class. A point gives the same bits in any batch.
Matrix predict(const ClassTrend& trend, MatrixView points, const Execution& execution);

}  // namespace leaveout::conformal
