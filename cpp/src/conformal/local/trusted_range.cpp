#include "conformal/local/trusted_range.hpp"

#include <cmath>

#include "core/bulk.hpp"
#include "core/statistics.hpp"

namespace leaveout::conformal {

TrustedRange::TrustedRange(VectorView y) {
  const core::Bulk bulk = core::find_bulk({y.data(), std::ssize(y), 1});
  center_ = bulk.centers[0];
  reach_ = bulk.reach[0];
}

bool TrustedRange::widen_for_explained(VectorView y, VectorView predictions) {
  Vector distances;
  for (Index i = 0; i < std::ssize(y); ++i) {
    // A third of the reach is twice as far as the bulk extends.
    const bool is_explained = (predictions[i] - center_) / (pull_in(y[i]) - center_) > 1.0 / 3;
    if (is_explained) distances.push_back(std::abs(y[i] - center_));
  }
  if (distances.empty()) return false;
  reach_ = core::kBulkMargin * core::median(distances);
  return true;
}

}  // namespace leaveout::conformal
