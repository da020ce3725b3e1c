#include "conformal/tuning/pilot.hpp"

#include <algorithm>
#include <numeric>

#include "conformal/calibration/strata.hpp"
#include "conformal/features/scaling.hpp"
#include "core/bulk.hpp"
#include "core/statistics.hpp"

namespace leaveout::conformal {
namespace {

bool is_used(MatrixView x, Index column) {
  for (Index i = 0; i < x.rows; ++i) {
    if (x(i, column) != 0) return true;
  }
  return false;
}

}  // namespace

Pilot narrow_columns(MatrixView x, std::span<const Index> given_variables) {
  const std::vector<Index> variables = variables_of(given_variables, x.cols);
  Pilot pilot{.places = std::vector<Index>(x.cols)};
  std::vector<Index> unused;
  for (Index j = 0; j < x.cols; ++j) {
    const bool one_hot = is_one_hot(variables, j);
    if (one_hot && !is_used(x, j)) {
      unused.push_back(j);
    } else {
      pilot.places[j] = std::ssize(pilot.variables);
      pilot.variables.push_back(variables[j]);
    }
    const bool ends_variable = j + 1 == x.cols || variables[j + 1] != variables[j];
    if (!one_hot || !ends_variable) continue;
    for (const Index column : unused) pilot.places[column] = std::ssize(pilot.variables);
    pilot.variables.push_back(variables[j]);
    unused.clear();
  }
  return pilot;
}

Pilot prepare_pilot(MatrixView x, VectorView y, std::span<const Index> variables, Columns columns) {
  Pilot pilot{.places = std::vector<Index>(x.cols)};
  if (columns == Columns::used) {
    pilot = narrow_columns(x, variables);
  } else {
    pilot.variables = variables_of(variables, x.cols);
    std::iota(pilot.places.begin(), pilot.places.end(), 0);
  }
  Matrix narrow = narrow_rows(x, pilot.places, std::ssize(pilot.variables));
  core::Bulk bulk = core::find_bulk(narrow);
  const bool keeps_all = bulk.outside.empty();
  pilot.x = keeps_all ? std::move(narrow) : core::gather_rows(narrow, bulk.inside);
  pilot.y = core::gather<double>(y, bulk.inside);
  pilot.scaling = fit_scaling_around(pilot.x, pilot.variables,
                                     keeps_all ? VectorView(bulk.centers) : VectorView());
  pilot.scaling.reach = std::move(bulk.reach);
  for (Index j = 0; j < pilot.x.cols(); ++j) {
    if (is_one_hot(pilot.variables, j)) pilot.scaling.reach[j] = kInfinity;
  }
  return pilot;
}

Matrix narrow_rows(MatrixView x, std::span<const Index> places, Index cols) {
  Matrix narrow(x.rows, cols);
  for (Index i = 0; i < x.rows; ++i) {
    for (Index j = 0; j < x.cols; ++j) narrow(i, places[j]) += x(i, j);
  }
  return narrow;
}

Vector Pilot::widen(VectorView values) const { return core::gather<double>(values, places); }

Scaling Pilot::widen(Scaling narrow) const {
  for (Vector* part : {&narrow.center, &narrow.scale, &narrow.fill, &narrow.reach, &narrow.warp}) {
    if (!part->empty()) *part = widen(*part);
  }
  return narrow;
}

Kernel Pilot::widen(Kernel narrow) const {
  if (narrow.type != KernelType::linear) narrow.length_scales = widen(narrow.length_scales);
  if (!narrow.additive_weights.empty()) narrow.additive_weights = widen(narrow.additive_weights);
  if (narrow.landmarks.rows() == 0) return narrow;
  Matrix landmarks(narrow.landmarks.rows(), std::ssize(places));
  for (Index i = 0; i < landmarks.rows(); ++i) {
    std::ranges::copy(widen(narrow.landmarks.row(i)), landmarks.row(i).begin());
  }
  narrow.landmarks = std::move(landmarks);
  return narrow;
}

// A spare column that stands for none takes the value of the column before it.
Vector Pilot::narrow(VectorView values) const {
  std::vector<Index> sources(variables.size(), -1);
  for (Index j = 0; j < std::ssize(places); ++j) sources[places[j]] = j;
  for (Index k = 1; k < std::ssize(sources); ++k) {
    if (sources[k] < 0) sources[k] = sources[k - 1];
  }
  return core::gather<double>(values, sources);
}

Scaling Pilot::narrow(Scaling wide) const {
  for (Vector* part : {&wide.center, &wide.scale, &wide.fill, &wide.reach, &wide.warp}) {
    if (!part->empty()) *part = narrow(*part);
  }
  return wide;
}

}  // namespace leaveout::conformal
