// Least squares from a Gram matrix, of any rank.
#pragma once

#include "leaveout/execution.hpp"

namespace leaveout::voting {

// From the lower triangle of Σ z·zᵀ, for z = [x, y, 1] with d features: the weights
// w = [−coefficients, 1, −intercept] that minimise Σ (w·z)². Empty if the sums have overflowed.
Vector residual_weights(MatrixView gram, Index d, const Execution& execution);

// For a Gram matrix that residual_weights could solve: a matrix M of the same size, for which
// |z·M|² is the leverage of any row z that was summed.
Matrix leverage_map(MatrixView gram, Index d, const Execution& execution);

// The factor that gives a centred column the length 1, or 0 if the column is constant. It takes
// the column's sum of squares after centring and before.
double inverse_spread(double centred_squares, double squares);
// The weights w, from the coefficients of the scaled columns and the means of x and y. Empty if
// they overflow.
Vector unscaled_weights(Vector coefficients, VectorView inverse_spreads, VectorView means);

}  // namespace leaveout::voting
