// Rows beyond a scaling's reach, which leaveout/conformal/transforms.hpp defines. All of these take
// rows as they were given, before scaling.
#pragma once

#include <vector>

#include "leaveout/conformal/transforms.hpp"
#include "leaveout/execution.hpp"

namespace leaveout::conformal {

// A distance scale stops here, so that its square is finite. Nothing is known of such a row.
inline constexpr double kMostDistanceScale = 1e100;

// What ridge multiplies the row's noise scale by. It is 1 unless the row is far.
double distance_scale(const Scaling& scaling, VectorView row);

// In increasing order.
std::vector<Index> find_far_rows(const Scaling& scaling, MatrixView x,
                                 const Execution& execution = {.threads = 1});
// The other rows among `count`.
std::vector<Index> rows_except(std::span<const Index> far_rows, Index count);
// Checks a stored list against the number of training rows.
void require_far_rows(std::span<const Index> far_rows, Index count);

}  // namespace leaveout::conformal
