#include "conformal/kernel_sets/point_map.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "conformal/features/far_rows.hpp"
#include "conformal/features/scaling.hpp"
#include "conformal/tuning/warps.hpp"
#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "core/statistics.hpp"

namespace leaveout::conformal {
namespace {

// Beyond this, a pilot says too little about the scatter.
constexpr Index kMostWhitenedColumns = 300;
// A row that is weighed down this far has no pull left.
constexpr double kMostNoiseScale = 1e6;

Matrix within_classes(Matrix rows, VectorView labels) {
  const auto class_of = [&](Index i) { return static_cast<Index>(labels[i]); };
  Matrix sums(static_cast<Index>(std::ranges::max(labels)) + 1, rows.cols());
  Vector counts(sums.rows());
  for (Index i = 0; i < rows.rows(); ++i) {
    ++counts[class_of(i)];
    for (Index j = 0; j < rows.cols(); ++j) sums(class_of(i), j) += rows(i, j);
  }
  for (Index i = 0; i < rows.rows(); ++i) {
    for (Index j = 0; j < rows.cols(); ++j)
      rows(i, j) -= sums(class_of(i), j) / counts[class_of(i)];
  }
  return rows;
}

// The whitened rows have a mean square of 1, as scaled columns do.
Matrix fit_whitener(const Matrix& rows, VectorView labels) {
  const Index n = rows.rows();
  const Index size = rows.cols();
  const Matrix deviations = within_classes(rows, labels);
  Matrix scatter = core::product(core::Product::atb, deviations, deviations);
  // The fewer the rows, the less a narrow direction is believed.
  for (Index j = 0; j < size; ++j) scatter(j, j) += 0.01 * n + 0.5 * size;
  if (!core::cholesky(scatter)) return {};
  Matrix whitener = core::transpose(core::inverse_transpose(scatter));
  const Matrix whitened = core::product(core::Product::abt, rows, whitener);
  const VectorView all(whitened.data(), n * size);
  const double spread = std::sqrt(core::dot(all, all) / (n * size));
  if (!(spread > 1e-9)) return {};
  for (Index j = 0; j < size; ++j) {
    for (double& value : whitener.row(j)) value /= spread;
  }
  return whitener;
}

}  // namespace

std::vector<Index> PointMap::numeric() const {
  std::vector<Index> columns;
  for (Index j = 0; j < std::ssize(variables); ++j) {
    if (!is_one_hot(variables, j)) columns.push_back(j);
  }
  return columns;
}

PointMap fit_point_map(const Pilot& pilot) {
  PointMap map{.places = std::vector<Index>(pilot.variables.size()),
               .variables = pilot.variables,
               .scaling = warp_skewed_columns(pilot)};
  std::iota(map.places.begin(), map.places.end(), 0);
  map.scaling.limit = 100;
  // With nothing to scale by, logarithms keep large values from all meeting that limit.
  if (pilot.y.empty()) map.scaling.warp.assign(map.variables.size(), 1.0);
  const std::vector<Index> numeric = map.numeric();
  if (numeric.size() < 2 || numeric.size() > kMostWhitenedColumns || pilot.y.size() < 2) return map;
  const Matrix columns = core::transpose(apply_scaling(map.scaling, pilot.x));
  map.whitener = fit_whitener(core::transpose(core::gather_rows(columns, numeric)), pilot.y);
  return map;
}

void require_point_map(const PointMap& map) {
  const Index width = std::ssize(map.variables);
  const Index whitened = map.whitener.rows();
  const auto is_place = [&](Index place) { return place >= 0 && place < width; };
  core::require(!map.places.empty() && std::ranges::all_of(map.places, is_place) &&
                    variables_of(map.variables, width) == map.variables &&
                    std::ssize(map.scaling.fill) == width && map.whitener.cols() == whitened &&
                    (whitened == 0 || whitened == std::ssize(map.numeric())),
                "the classifier is damaged in its columns; fit it again");
  require_scaling(map.scaling, {nullptr, 0, width});
  core::require_finite("the whitener", map.whitener);
}

Points to_points(const PointMap& map, MatrixView x, const Execution& execution) {
  core::require_no_infinity("X", x);
  core::require(x.cols == std::ssize(map.places), "X has ", x.cols,
                " columns but the classifier was fitted on ", map.places.size(),
                "; pass the same columns");
  core::require_memory(8.0 * x.rows * (map.size() + 1), "scaling X", "use fewer rows or columns");
  const Index width = std::ssize(map.variables);
  const std::vector<Index> numeric = map.numeric();
  Points points{Matrix::uninitialized(x.rows, map.size()), Vector(x.rows)};
  core::parallel_blocks(execution, x.rows, 1024, [&](Index begin, Index end, int) {
    const Matrix narrow = narrow_rows(x.middle_rows(begin, end - begin), map.places, width);
    const Vector no_offsets(width);
    for (Index i = begin; i < end; ++i) {
      const std::span<double> point = points.values.row(i);
      scale_row(map.scaling, no_offsets, narrow, i - begin, point.first(width));
      for (Index k = 0; k < map.whitener.rows(); ++k) {
        double sum = 0;
        for (Index j = 0; j <= k; ++j) sum += map.whitener(k, j) * point[numeric[j]];
        point[width + k] = sum;
      }
      points.noise_scales[i] =
          std::min(distance_scale(map.scaling, narrow.row(i - begin)), kMostNoiseScale);
    }
  });
  return points;
}

}  // namespace leaveout::conformal
