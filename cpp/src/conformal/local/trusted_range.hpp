// The local model learns from labels that are pulled into a range, so that a wild one does little
// harm. The range is that of core/bulk.hpp, unless X explains the labels beyond it.
#pragma once

#include <algorithm>

#include "leaveout/matrix.hpp"

namespace leaveout::conformal {

class TrustedRange {
 public:
  explicit TrustedRange(VectorView y);

  double pull_in(double y) const { return std::clamp(y, center_ - reach_, center_ + reach_); }

  // Takes labels beyond the range, and what a model of the pulled-in labels predicts for each
  // without it. Widens the range for those that it predicts to be far out, and says whether it did.
  bool widen_for_explained(VectorView y, VectorView predictions);

 private:
  double center_ = 0;
  double reach_ = 0;
};

}  // namespace leaveout::conformal
