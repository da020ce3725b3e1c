// Limits that no label can pass, such as 0 for a price. Clipping intervals to them loses no label.
// They must be known beforehand: the least and the greatest label seen so far are no such limits.
#pragma once

#include <limits>

#include "leaveout/matrix.hpp"

namespace leaveout::conformal {

struct LabelRange {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
};

// Throws unless low < high, and every label lies from low to high.
void require_within(const LabelRange& range, VectorView y = {});

// Moves each value that lies beyond a limit to that limit. They may be ends or predictions.
Matrix clip(Matrix values, const LabelRange& range);
Vector clip(Vector values, const LabelRange& range);

}  // namespace leaveout::conformal
