// Finds labels that squared errors would let dominate a fit.
#pragma once

#include "core/bulk.hpp"

namespace leaveout::conformal {

inline core::Bulk bulk_of_labels(VectorView y) {
  // Even Cauchy noise leaves a gap this wide in only one sample of a hundred.
  constexpr double kLabelMargin = 100;
  return core::find_bulk({y.data(), std::ssize(y), 1}, kLabelMargin);
}

}  // namespace leaveout::conformal
