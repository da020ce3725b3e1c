#include "leaveout/conformal/label_range.hpp"

#include <algorithm>

#include "core/checks.hpp"

namespace leaveout::conformal {
namespace {

void clip_in_place(std::span<double> values, const LabelRange& range) {
  require_within(range);
  for (double& value : values) value = std::clamp(value, range.low, range.high);
}

}  // namespace

void require_within(const LabelRange& range, VectorView y) {
  core::require(range.low < range.high, "label_range=(", range.low, ", ", range.high,
                ") must be (low, high), with low below high");
  for (Index i = 0; i < std::ssize(y); ++i) {
    core::require(y[i] >= range.low && y[i] <= range.high, "y holds ", y[i], " at row ", i,
                  ", outside label_range=(", range.low, ", ", range.high,
                  "); correct the label or widen the range");
  }
}

Matrix clip(Matrix values, const LabelRange& range) {
  clip_in_place({values.data(), values.data() + values.rows() * values.cols()}, range);
  return values;
}

Vector clip(Vector values, const LabelRange& range) {
  clip_in_place(values, range);
  return values;
}

}  // namespace leaveout::conformal
