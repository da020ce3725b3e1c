// The mean and the CRPS of points offset + slope·v_i, in log n steps from running sums of the v_i.
// distribution.cpp has the formula of the CRPS.
#pragma once

#include "leaveout/conformal/label_range.hpp"

namespace leaveout::conformal {

// Sums run outward from the median, so that a wild value spoils no sum that leaves it out.
class PointSums {
 public:
  // Ascending, and not empty.
  explicit PointSums(Vector values);

  VectorView values() const { return values_; }
  double median() const { return values_[values_.size() / 2]; }
  // Over first ≤ i < last, the sums of v_i − median and of (v_i − median)·(i + ½).
  double plain(Index first, Index last) const { return plain_[last] - plain_[first]; }
  double ranked(Index first, Index last) const { return ranked_[last] - ranked_[first]; }

 private:
  Vector values_;
  Vector plain_;
  Vector ranked_;
};

// One row's points, clipped to a range. The slope is above 0, and the sums must outlive this.
class AffinePoints {
 public:
  AffinePoints(const PointSums& sums, double offset, double slope, const LabelRange& range);

  double mean() const;
  double crps(double y) const;

 private:
  Index count_below(double label) const;

  const PointSums& sums_;
  double offset_;
  double slope_;
  LabelRange range_;
  // The points first_ ≤ i < last_ are not clipped.
  Index first_;
  Index last_;
};

}  // namespace leaveout::conformal
