#include "conformal/distribution/point_sums.hpp"

#include <algorithm>

namespace leaveout::conformal {

PointSums::PointSums(Vector values)
    : values_(std::move(values)), plain_(values_.size() + 1), ranked_(values_.size() + 1) {
  const Index n = std::ssize(values_);
  for (Index i = n / 2; i < n; ++i) {
    plain_[i + 1] = plain_[i] + (values_[i] - median());
    ranked_[i + 1] = ranked_[i] + (values_[i] - median()) * (static_cast<double>(i) + 0.5);
  }
  for (Index i = n / 2 - 1; i >= 0; --i) {
    plain_[i] = plain_[i + 1] - (values_[i] - median());
    ranked_[i] = ranked_[i + 1] - (values_[i] - median()) * (static_cast<double>(i) + 0.5);
  }
}

AffinePoints::AffinePoints(const PointSums& sums, double offset, double slope,
                           const LabelRange& range)
    : sums_(sums),
      offset_(offset),
      slope_(slope),
      range_(range),
      first_(count_below(range.low)),
      last_(count_below(range.high)) {}

Index AffinePoints::count_below(double label) const {
  const VectorView values = sums_.values();
  const auto is_below = [&](double value) { return offset_ + slope_ * value < label; };
  return std::ranges::partition_point(values, is_below) - values.begin();
}

double AffinePoints::mean() const {
  const Index n = std::ssize(sums_.values());
  const auto share = [&](Index count) { return static_cast<double>(count) / n; };
  double mean = share(last_ - first_) * (offset_ + slope_ * sums_.median()) +
                slope_ * sums_.plain(first_, last_) / n;
  if (first_ > 0) mean += share(first_) * range_.low;
  if (last_ < n) mean += share(n - last_) * range_.high;
  return mean;
}

double AffinePoints::crps(double y) const {
  const Index count = std::ssize(sums_.values());
  const auto n = static_cast<double>(count);
  // The terms of points that lie at middle + slope·(v_i − median), all on one side of y.
  const auto run = [&](Index first, Index last, double middle, double slope, bool is_above) {
    if (first == last) return 0.0;
    const double lead = is_above ? n : 0;
    const double weight = (lead - static_cast<double>(first + last) / 2) * (last - first);
    const double spread = lead * sums_.plain(first, last) - sums_.ranked(first, last);
    return (middle - y) * weight + (slope == 0 ? 0 : slope * spread);
  };
  const Index split = std::clamp(count_below(y), first_, last_);
  const double middle = offset_ + slope_ * sums_.median();
  const double sum =
      run(0, first_, range_.low, 0, y < range_.low) + run(first_, split, middle, slope_, false) +
      run(split, last_, middle, slope_, true) + run(last_, count, range_.high, 0, y < range_.high);
  return std::max(2 * sum / (n * n), 0.0);
}

}  // namespace leaveout::conformal
