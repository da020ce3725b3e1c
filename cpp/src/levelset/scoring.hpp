// One row of listed candidates under a convex loss: the values to average, and their losses.
#pragma once

#include <cmath>
#include <span>

#include "levelset/mixer.hpp"

namespace leaveout::levelset {

// Checks a row, and writes the values to average: probabilities are clipped, and densities are
// smoothed and divided by the row's greatest. Returns the log of that divisor, or 0.
double read_row(Loss loss, double smoothing, MatrixView predictions, Index row,
                std::span<double> values);

// Densities were averaged on a relative scale, and go back to logarithms here.
inline double finish(Loss loss, double median, double row_offset) {
  return loss == Loss::density ? row_offset + std::log(median) : median;
}

// The losses, all at least 0, of values from read_row or of their means. Not for Loss::custom.
void score_row(Loss loss, double label, VectorView values, std::span<double> losses);

// The user's loss on rows from `first_row` on, checked. `column` names what a column is.
Matrix score_custom(const CustomLoss& loss, VectorView y, MatrixView predictions, Index first_row,
                    std::string_view column, const Execution& execution);

void require_labels(VectorView y, const MlsaOptions& options);

// The most by which two members' losses can differ on a row, whatever its label.
double theory_step(MatrixView predictions, const Mixer& mixer, const MlsaOptions& options,
                   const Execution& execution);

}  // namespace leaveout::levelset
