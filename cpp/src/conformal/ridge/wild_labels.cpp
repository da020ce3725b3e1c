// Finds labels that squared errors would let dominate a fit.
#include <algorithm>
#include <cmath>

#include "conformal/calibration/strata.hpp"
#include "conformal/ridge/form.hpp"
#include "core/bulk.hpp"
#include "core/checks.hpp"

namespace leaveout::conformal {
namespace {

core::Bulk bulk_of_labels(VectorView y) {
  // Even Cauchy noise leaves a gap this wide in only one sample of a hundred.
  constexpr double kLabelMargin = 100;
  return core::find_bulk({y.data(), std::ssize(y), 1}, kLabelMargin);
}

}  // namespace

std::vector<Index> wild_labels(const RidgeFit& fit, VectorView y) {
  checked_form(fit, fit.rows);
  const Index n = std::ssize(y);
  core::require_same_rows("y", n, "the fit", fit.rows.rows());
  core::require_finite("y", y);
  // A sample's reach is seldom more than that of all labels, so it clears most fits cheaply.
  Vector sample(std::min<Index>(n, 1000));
  for (Index k = 0; k < std::ssize(sample); ++k) sample[k] = y[k * n / std::ssize(sample)];
  const core::Bulk rough = bulk_of_labels(sample);
  const double center = rough.centers[0];
  const auto is_near = [&](double label) { return std::abs(label - center) <= rough.reach[0]; };
  if (std::ranges::all_of(y, is_near)) return {};

  // A row does no harm if it has little weight, or if the other rows explain its label.
  const Vector expected = leave_one_out_predictions(fit, y);
  const core::Bulk bulk = bulk_of_labels(y);
  std::vector<Index> rows = bulk.outside;
  std::erase_if(rows, [&](Index i) {
    const double distance = std::abs(y[i] - bulk.centers[0]);
    return distance / scale_at(fit.noise_scales, i) < bulk.reach[0] / 10 ||
           std::abs(y[i] - expected[i]) < 0.9 * distance;
  });
  return rows;
}

}  // namespace leaveout::conformal
