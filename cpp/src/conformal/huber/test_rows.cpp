#include "conformal/huber/test_rows.hpp"

#include <array>

#include "conformal/calibration/strata.hpp"
#include "conformal/features/far_rows.hpp"
#include "conformal/features/scaling.hpp"
#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "kernels/tiles.hpp"

namespace leaveout::conformal {
namespace {

using Lanes = std::array<double, kPanel>;

// The whole kernel between each far training row and each row of the panel, less the features'
// part.
void share_outside(const WalkStart& start, MatrixView x, std::span<const Index> rows,
                   const Matrix& panel, View<double> out) {
  const HuberFit& fit = start.fit;
  Matrix scaled(out.rows, x.cols);
  for (Index j = 0; j < out.rows; ++j) {
    scale_row(fit.options.scaling, fit.column_offsets, x, rows[j], scaled.row(j));
  }
  const Matrix whole = KernelValues(fit.options.kernel, start.far_scaled).against(scaled);
  const Index first = start.problem.intercept;
  Matrix within(out.cols, kPanel);
  kernels::tiles().product(start.far_features.data() + first, panel.rows(), out.cols,
                           panel.rows() - first, false, panel.row(first).data(), kPanel,
                           within.data());
  for (Index j = 0; j < out.rows; ++j) {
    for (Index k = 0; k < out.cols; ++k) {
      out(j, k) = (whole(j, k) - within(k, j)) / start.problem.alpha;
    }
  }
}

}  // namespace

TestBatch describe_test_rows(const WalkStart& start, const FeatureMap& map, MatrixView x,
                             std::span<const Index> rows, VectorView noise_scales) {
  const HuberFit& fit = start.fit;
  const Index n = std::ssize(rows);
  const Index size = start.problem.features.cols;
  const double alpha = start.problem.alpha;
  TestBatch test;
  test.rows.resize(n);
  test.directions = Matrix::uninitialized(n, size);
  test.ridge_directions = Matrix::uninitialized(n, size);
  test.far_outside = Matrix(n, start.far_scaled.rows());
  Matrix panel(size, kPanel);
  Matrix scratch(size, kPanel);
  Matrix solved(size, kPanel);
  for (Index first = 0; first < n; first += kPanel) {
    const Index count = std::min(kPanel, n - first);
    const auto some = rows.subspan(first, count);
    Lanes outside{};
    Lanes predictions{};
    Lanes distances{};
    map(some, panel.data(), outside.data());
    kernels::tiles().product(start.weights.data(), size, 1, size, false, panel.data(), kPanel,
                             predictions.data());
    if (test.far_outside.cols() > 0) {
      share_outside(start, x, some, panel, test.far_outside.view().middle_rows(first, count));
    }
    for (Index j = 0; j < count; ++j) {
      distances[j] = distance_scale(fit.options.scaling, x.row(some[j]));
      if (distances[j] == 1) continue;
      outside[j] = 0;
      for (Index k = 0; k < size; ++k) panel(k, j) = 0;
      std::ranges::fill(test.far_outside.row(first + j), 0.0);
    }

    Lanes plain{};
    Lanes leverages{};
    Lanes ridge_leverages{};
    const auto solve = [&](const std::optional<Inverse>& inverse, Lanes& squares, Matrix& out) {
      if (!inverse) return;
      inverse->solve_panel(panel.data(), scratch.data(), solved.data(), squares.data());
      unload_panel(solved.data(), out.view().middle_rows(first, count));
    };
    solve(start.ridge, ridge_leverages, test.ridge_directions);
    solve(start.hessian, leverages, test.directions);
    if (fit.rows.rows() > 0) {
      const Index skipped = start.problem.intercept;
      kernels::panels().squared_norms(panel.row(skipped).data(), size - skipped, plain.data());
    }
    for (Index j = 0; j < count; ++j) {
      TestRow& row = test.rows[first + j];
      row.prediction = fit.target_offset + predictions[j];
      core::require(std::isfinite(row.prediction), "the prediction for row ", some[j],
                    " of X overflows; its values are far beyond the training rows'");
      row.scale = distances[j] * scale_at(noise_scales, some[j]);
      row.leverage = leverages[j];
      row.outside_leverage = outside[j] / alpha;
      row.ridge_leverage = ridge_leverages[j] + row.outside_leverage;
      // The outside part is a difference of two values near K(x, x). See FeatureMap's margin.
      const double error = 8e-15 * fit.whitener.cols() * (plain[j] + outside[j]) / alpha;
      row.doubt = error / (1 + std::max(row.ridge_leverage - error, 0.0));
    }
  }
  return test;
}

void place_ends(const WalkStart& start, const TestRow& row, std::span<double> offsets) {
  const Index levels = std::ssize(offsets) / 2;
  const double rounding = 2 * std::numeric_limits<double>::epsilon() * std::abs(row.prediction) +
                          start.slack * row.stretch();
  for (Index level = 0; level < levels; ++level) {
    double& lower = offsets[level];
    double& upper = offsets[levels + level];
    const double margin = kTieSlack * (lower + upper) + rounding;
    lower = std::isfinite(margin) ? row.prediction - (lower + margin) : -kInfinity;
    upper = std::isfinite(margin) ? row.prediction + (upper + margin) : kInfinity;
  }
}

}  // namespace leaveout::conformal
