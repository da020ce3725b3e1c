// Tunes and builds the Process of process.hpp.
#pragma once

#include "conformal/local/process.hpp"
#include "core/random.hpp"

namespace leaveout::conformal {

// One entry for each set of twins.
struct DistinctRows {
  // Scaled.
  MatrixView x;
  Vector trends;
  std::vector<TwinLabels> labels;
  // The label of the set's first row.
  Vector first_labels;
};

// One over each length scale.
Vector stretch_of(const Kernel& kernel);

// The search starts from the length scales of `global`. Sets `order` to the sets, in the order of
// the tree's rows.
Process fit_process(DistinctRows rows, const Kernel& global, std::span<const Index> variables,
                    core::Random& random, std::vector<Index>& order, const Execution& execution);

}  // namespace leaveout::conformal
