// One row of listed candidates under a convex loss: the values to average, and their losses.
#pragma once

#include <span>

#include "leaveout/levelset/mlsa.hpp"

namespace leaveout::levelset {

// Checks a row, and writes the values to average: probabilities are clipped, and densities are
// smoothed and divided by the row's greatest. Returns the log of that divisor, or 0.
double read_row(Loss loss, double smoothing, MatrixView predictions, Index row,
                std::span<double> values);

// The losses, all at least 0, of values from read_row or of their means. Not for Loss::custom.
void score_row(Loss loss, double label, VectorView values, std::span<double> losses);

// The user's loss on rows from `first_row` on, checked. `column` names what a column is.
Matrix score_custom(const CustomLoss& loss, VectorView y, MatrixView predictions, Index first_row,
                    std::string_view column, const Execution& execution);

void require_labels(VectorView y, const MlsaOptions& options);

// The most by which two candidates' losses can differ on a row, whatever its label.
double theory_step(MatrixView predictions, const MlsaOptions& options, const Execution& execution);

}  // namespace leaveout::levelset
