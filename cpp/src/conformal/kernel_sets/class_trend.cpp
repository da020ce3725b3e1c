// The features φ are whitened to z = R⁻¹φ, where R·Rᵀ is their penalty, so that plain ridge on z
// is well conditioned. The intercept's penalty stands for the kernel's constant.
#include "conformal/kernel_sets/class_trend.hpp"

#include <algorithm>

#include "conformal/features/features.hpp"
#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "kernels/tiles.hpp"

namespace leaveout::conformal {
namespace {

// Calls use(first point, features) for a panel of points at a time.
template <class Use>
void for_each_panel(const Features& features, MatrixView points, const Execution& execution,
                    const Use& use) {
  core::parallel_blocks(execution, points.rows, 8 * kPanel, [&](Index begin, Index end, int) {
    Matrix panel = Matrix::uninitialized(features.size(), kPanel);
    for (Index first = begin; first < end; first += kPanel) {
      const Index count = std::min(kPanel, end - first);
      features.fill_panel(points.middle_rows(first, count), panel.data());
      use(first, count, panel);
    }
  });
}

Matrix whitened_features(const Features& features, MatrixView root, MatrixView points,
                         const Execution& execution) {
  Matrix values = Matrix::uninitialized(points.rows, features.size());
  for_each_panel(features, points, execution, [&](Index first, Index count, const Matrix& panel) {
    unload_panel(panel.data(), values.view().middle_rows(first, count));
  });
  core::solve_lower(root, values, execution);
  return values;
}

}  // namespace

FittedTrend fit_class_trend(MatrixView points, std::span<const Index> labels, Index n_classes,
                            const Covariance& covariance, Index n_left_out,
                            const Execution& execution) {
  constexpr Index kRowsAtOnce = 4096;
  const Features features(covariance.kernel, true, points.cols);
  const Index size = features.size();
  const Matrix root = features.penalty_root(execution);
  Matrix system(size, size);
  Matrix weights(n_classes, size);
  for (Index first = 0; first < points.rows; first += kRowsAtOnce) {
    core::checkpoint(execution, "fitting", first, points.rows);
    const MatrixView some = points.middle_rows(first, std::min(kRowsAtOnce, points.rows - first));
    const Matrix z = whitened_features(features, root, some, execution);
    const auto copy = [&](Index begin, View<double> block) {
      for (Index i = 0; i < block.rows; ++i) std::ranges::copy(z.row(begin + i), &block(i, 0));
    };
    const Matrix gram = core::gram(z.rows(), size, copy, execution);
    for (Index k = 0; k < size * size; ++k) system.data()[k] += gram.data()[k];
    for (Index i = 0; i < z.rows(); ++i) {
      for (Index k = 0; k < size; ++k) weights(labels[first + i], k) += z(i, k);
    }
  }
  for (Index k = 0; k < size; ++k) system(k, k) = system(k, k) * (1 + 1e-10) + covariance.alpha;
  core::require(core::cholesky(system, execution),
                "the classifier's trend cannot be solved for; rescale X, or drop its wildest rows");
  core::solve_lower(system, weights, execution);

  Matrix z = whitened_features(features, root, points.middle_rows(0, n_left_out), execution);
  core::solve_lower(system, z, execution);
  Matrix left_out = core::product(core::Product::abt, z, weights, execution);
  for (Index i = 0; i < n_left_out; ++i) {
    const double leverage = std::min(core::dot(z.row(i), z.row(i)), 1 - 1e-6);
    left_out(i, labels[i]) -= leverage;
    for (double& value : left_out.row(i)) value /= 1 - leverage;
  }
  core::solve_upper(system, weights, execution);
  core::solve_upper(root, weights, execution);
  return {{covariance.kernel, std::move(weights)}, std::move(left_out)};
}

Matrix predict(const ClassTrend& trend, MatrixView points, const Execution& execution) {
  const Features features(trend.kernel, true, points.cols);
  const Index n_classes = trend.coefficients.rows();
  core::require(trend.coefficients.cols() == features.size(),
                "the classifier is damaged in its trend; fit it again");
  Matrix values = Matrix::uninitialized(points.rows, n_classes);
  for_each_panel(features, points, execution, [&](Index first, Index count, const Matrix& panel) {
    Matrix sums = Matrix::uninitialized(n_classes, kPanel);
    kernels::tiles().product(trend.coefficients.data(), features.size(), n_classes, features.size(),
                             false, panel.data(), kPanel, sums.data());
    unload_panel(sums.data(), values.view().middle_rows(first, count));
  });
  return values;
}

}  // namespace leaveout::conformal
