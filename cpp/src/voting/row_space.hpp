// Least squares on a subsample with no more rows than features.
#pragma once

#include "voting/design.hpp"

namespace leaveout::voting {

// What residual_weights gives for the Gram matrix of these rows, without forming that matrix.
Vector row_space_weights(const Design& design, Rows rows, const Execution& execution);

}  // namespace leaveout::voting
