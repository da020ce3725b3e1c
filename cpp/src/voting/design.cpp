#include "voting/design.hpp"

#include <algorithm>
#include <cmath>

#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "core/statistics.hpp"
#include "kernels/tiles.hpp"
#include "kernels/voting.hpp"

namespace leaveout::voting {
namespace {

constexpr Index kSampleRows = 63;

// The power of two of a deviation, within the range where its inverse is a normal number.
int exponent_of(double deviation) {
  return std::ilogb(std::clamp(std::abs(deviation), 0x1p-1020, 0x1p1020));
}

}  // namespace

Design::Design(MatrixView x, VectorView y) : x_(x), y_(y) {
  core::require_shape("X", x);
  core::require_same_rows("X", x.rows, "y", std::ssize(y));
  core::require_count("the number of rows of X", x.rows, 1, kMostRows);
  core::require(x.cols >= 1, "X has no columns; it needs at least 1");
  core::require<SizeLimitExceeded>(x.cols <= kMostFeatures, "X has ", x.cols,
                                   " columns, above native least squares' limit of ", kMostFeatures,
                                   "; use fewer, or vote with a learner of your own");
  core::require_finite("y", y);
  width_ = core::round_up(size(), kernels::tiles().padding);
  const auto value = [&](Index row, Index col) { return col < x.cols ? x(row, col) : y[row]; };

  std::vector<Index> unscaled;
  Vector sample;
  const Index sample_rows = std::min(kSampleRows, x.rows);
  for (Index col = 0; col <= x.cols; ++col) {
    sample.clear();
    for (Index i = 0; i < sample_rows; ++i) sample.push_back(value(i * x.rows / sample_rows, col));
    if (!core::all_finite(sample)) core::require_finite("X", x);
    const double centre = core::select(sample, (sample_rows - 1) / 2);
    std::erase(sample, centre);
    for (double& entry : sample) entry = std::abs(entry - centre);
    centres_.push_back(centre);
    exponents_.push_back(
        sample.empty() ? 0 : exponent_of(core::select(sample, (std::ssize(sample) - 1) / 2)));
    if (sample.empty()) unscaled.push_back(col);
  }
  // A column that is constant on the sample takes its scale from the first row that differs.
  for (Index row = 0; row < x.rows && !unscaled.empty(); ++row) {
    std::erase_if(unscaled, [&](Index col) {
      const double deviation = value(row, col) - centres_[col];
      if (deviation != 0 && !std::isnan(deviation)) exponents_[col] = exponent_of(deviation);
      return deviation != 0;
    });
  }
  for (const int exponent : exponents_) factors_.push_back(std::ldexp(1.0, -exponent));
}

bool Design::write(Rows rows, Index first, Index count, double* z) const {
  return kernels::voting().standardise(
      {x_.data, x_.rows, x_.stride, x_.cols, y_.data(), centres_.data(), factors_.data()},
      {rows.data(), std::ssize(rows), first, count}, width_, z);
}

void Design::require_finite() const { core::require_finite("X", x_); }

void Design::write_block(Index first, Index count, double* z) const {
  if (!write({}, first, count, z)) {
    core::require_finite("X", x_.middle_rows(first, count), first);
  }
}

void Design::write_rows(Rows rows, Index first, Index count, double* z) const {
  write(rows, first, count, z);
}

LinearModel Design::to_fit(VectorView weights) const {
  const Index d = n_features();
  LinearModel fit{.intercept = centres_[d] - std::ldexp(weights[d + 1], y_exponent())};
  for (Index j = 0; j < d; ++j) {
    fit.coefficients.push_back(0 - std::ldexp(weights[j], y_exponent() - exponents_[j]));
    fit.intercept -= fit.coefficients[j] * centres_[j];
  }
  return fit;
}

Vector Design::to_weights(const LinearModel& fit) const {
  const Index d = n_features();
  Vector weights;
  double at_centre = fit.intercept;
  for (Index j = 0; j < d; ++j) {
    weights.push_back(-std::ldexp(fit.coefficients[j], exponents_[j] - y_exponent()));
    at_centre += fit.coefficients[j] * centres_[j];
  }
  weights.insert(weights.end(), {1.0, std::ldexp(centres_[d] - at_centre, -y_exponent())});
  return weights;
}

bool is_finite(const LinearModel& fit) {
  return core::all_finite(fit.coefficients) && std::isfinite(fit.intercept);
}

}  // namespace leaveout::voting
