// The columns that logistic regression works on. They depend on X alone.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/bulk.hpp"
#include "core/parallel.hpp"
#include "core/statistics.hpp"
#include "leaveout/levelset/logistic.hpp"
#include "leaveout/levelset/mlsa.hpp"

namespace leaveout::levelset {

inline void find_moments(MatrixView x, LogisticModel& model, const Execution& execution) {
  model.centers.assign(x.cols, 0);
  model.scales.assign(x.cols, 0);
  for (Index j = 0; j < x.cols; ++j) {
    core::checkpoint(execution);
    // Sums run in units of a power of two near the largest value, so that none overflows.
    double largest = 0;
    for (Index i = 0; i < x.rows; ++i) largest = std::max(largest, std::abs(x(i, j)));
    if (largest == 0) continue;
    const double unit = std::ldexp(1.0, std::ilogb(largest));
    double center = 0;
    if (model.fit_intercept) {
      for (Index i = 0; i < x.rows; ++i) center += x(i, j) / unit - x(0, j) / unit;
      center = x(0, j) / unit + center / x.rows;
    }
    double squares = 0;
    for (Index i = 0; i < x.rows; ++i) squares += std::pow(x(i, j) / unit - center, 2);
    model.centers[j] = center * unit;
    model.scales[j] = std::sqrt(squares / x.rows) * unit;
  }
}

inline void find_scales(MatrixView x, LogisticModel& model, const Execution& execution) {
  core::Bulk bulk = core::find_bulk(x);
  if (bulk.outside.empty()) {
    find_moments(x, model, execution);
    return;
  }
  find_moments(core::gather_rows(x, bulk.inside), model, execution);
  model.medians = std::move(bulk.centers);
  model.reach = std::move(bulk.reach);
}

// The loss grows with a value's size, so one far value on the wrong side would decide the fit.
inline double moved_in(const LogisticModel& model, double value, Index column) {
  if (model.reach.empty()) return value;
  const double offset = value - model.medians[column];
  if (!(std::abs(offset) > model.reach[column])) return value;
  return model.medians[column] + std::copysign(model.reach[column] / core::kBulkMargin, offset);
}

// At least 1: with nothing to go on, there is one column of zeros.
inline Index dimension_of(const LogisticModel& model) {
  const Index used = std::ranges::count_if(model.scales, [](double scale) { return scale > 0; });
  return std::max<Index>(1, used + (model.fit_intercept ? 1 : 0));
}

inline Matrix standardise(const LogisticModel& model, MatrixView x) {
  Matrix rows(x.rows, dimension_of(model));
  for (Index i = 0; i < x.rows; ++i) {
    Index k = 0;
    for (Index j = 0; j < x.cols; ++j) {
      if (!(model.scales[j] > 0)) continue;
      const double half =
          (moved_in(model, x(i, j), j) / 2 - model.centers[j] / 2) / model.scales[j];
      rows(i, k++) = std::clamp(2 * half, -kLargestValue, kLargestValue);
    }
    if (model.fit_intercept) rows(i, k) = 1;
  }
  return rows;
}

}  // namespace leaveout::levelset
