// All that the default classifier learns before it is fitted.
#pragma once

#include "conformal/kernel_sets/point_map.hpp"
#include "conformal/tuning/block.hpp"

namespace leaveout::conformal {

struct ClassKernel {
  PointMap map;
  // Between points. Its amplitude is not used.
  Covariance covariance;
  // See link.hpp.
  double sharpness = 2;
};

// It sees only the classes and the one-hot columns that the pilot has, so no other row changes a
// bit of what it chooses. A pilot with fewer than two classes gets the priors' centres.
ClassKernel tune_class_kernel(MatrixView x_pilot, std::span<const Index> labels,
                              std::span<const Index> variables, const Execution& execution);

void require_class_kernel(const ClassKernel& kernel);

// Numbers the labels from 0 without gaps, and returns the label that each number stands for.
std::vector<Index> close_gaps(std::span<Index> labels);

}  // namespace leaveout::conformal
