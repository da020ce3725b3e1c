// Least squares from a Gram matrix, of any rank.
#pragma once

#include "leaveout/matrix.hpp"

namespace leaveout::voting {

// From the lower triangle of Σ z·zᵀ, for z = [x, y, 1] with d features: the weights
// w = [−coefficients, 1, −intercept] that minimise Σ (w·z)². Empty if the sums have overflowed.
Vector residual_weights(MatrixView gram, Index d);

}  // namespace leaveout::voting
