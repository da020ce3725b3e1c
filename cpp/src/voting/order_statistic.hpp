// One order statistic of many values, in about the time that it takes to read them.
#pragma once

#include "leaveout/matrix.hpp"

namespace leaveout::voting {

// The value of 0-based rank `rank`, among values without NaN.
double order_statistic(VectorView values, Index rank);

}  // namespace leaveout::voting
