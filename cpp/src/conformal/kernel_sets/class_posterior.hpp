// What the classifier's tuning minimises: the pilot's leave-one-out log loss, less the log prior.
//
// The kernel has the parts of tuning/likelihood.hpp, between points. Each variable has a length
// scale, and the whitened columns share one more. The prior ties the variables' scales together,
// since a class label says much less about each than a number does.
#pragma once

#include "conformal/kernel_sets/class_kernel.hpp"

namespace leaveout::conformal {

Vector prior_class_parameters(const PointMap& map);
ClassKernel kernel_at(PointMap map, const Vector& parameters);

class ClassPosterior {
 public:
  // Labels are numbered from 0 without gaps. The map and the labels must outlive this.
  ClassPosterior(const PointMap& map, MatrixView x, std::span<const Index> labels,
                 const Execution& execution);

  // Infinite for parameters that are too far from the prior's.
  double evaluate(const Vector& parameters, Vector& gradient);

 private:
  const PointMap& map_;
  std::span<const Index> labels_;
  Execution execution_;
  std::vector<Block> blocks_;
  std::vector<BlockScratch> scratch_;
};

}  // namespace leaveout::conformal
