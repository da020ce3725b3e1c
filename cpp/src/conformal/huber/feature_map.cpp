#include "conformal/huber/feature_map.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "conformal/features/scaling.hpp"
#include "conformal/huber/problem.hpp"
#include "conformal/huber/row_space.hpp"
#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "kernels/tiles.hpp"

namespace leaveout::conformal {
namespace {

// The rows of the kernel matrix's Cholesky factor are features with that kernel as inner product.
void factorise_kernel(HuberFit& fit, const Execution& execution) {
  const Index n = fit.rows.rows();
  const Index first = fit.options.fit_intercept ? 1 : 0;
  fit.features = Matrix::uninitialized(n, first + n);
  Matrix factor = KernelValues(fit.options.kernel, fit.rows).against(fit.rows, execution);
  for (Index i = 0; i < n; ++i) factor(i, i) *= 1 + kNugget;
  core::require(core::cholesky(factor, execution),
                "the kernel overflows; standardise X or raise length_scale");
  Matrix root = core::identity(fit.features.cols());
  for (Index i = 0; i < n; ++i) {
    fit.features(i, 0) = 1;
    std::ranges::copy(factor.row(i), fit.features.row(i).begin() + first);
    std::ranges::copy(factor.row(i), root.row(first + i).begin() + first);
  }
  fit.whitener = invert_lower(root, execution);
}

void set_dual_features(HuberFit& fit, MatrixView x, const Execution& execution) {
  fit.rows = apply_scaling(fit.options.scaling, x);
  factorise_kernel(fit, execution);
}

void expand_row_space(HuberFit& fit, const Execution& execution) {
  const Index n = fit.rows.rows();
  const Index cols = fit.rows.cols();
  const Index first = fit.options.fit_intercept ? 1 : 0;
  fit.features = Matrix(n, first + n);
  for (Index i = 0; i < n; ++i) {
    fit.features(i, 0) = 1;
    std::ranges::copy(fit.rows.row(i).first(i + 1), fit.features.row(i).begin() + first);
  }
  fit.whitener = Matrix(first + n, first + cols);
  if (first > 0) fit.whitener(0, 0) = 1;
  write_basis(fit.rows, fit.whitener.view().block(first, first, n, cols), execution);
}

void set_linear_features(HuberFit& fit, MatrixView x, const Execution& execution) {
  const Index first = fit.options.fit_intercept ? 1 : 0;
  fit.features = Matrix::uninitialized(x.rows, first + x.cols);
  if (first > 0) fit.column_offsets = median_offsets(fit.options.scaling, x);
  constexpr Index kTaskRows = 4096;
  core::parallel_apart(execution, core::ceil_div(x.rows, kTaskRows), [&](Index task, int) {
    const Index end = std::min(x.rows, (task + 1) * kTaskRows);
    for (Index top = task * kTaskRows; top < end; top += kPanel) {
      const View<double> rows = fit.features.view().middle_rows(top, std::min(kPanel, end - top));
      scale_rows(fit.options.scaling, fit.column_offsets, x, top,
                 rows.block(0, first, rows.rows, x.cols));
      for (Index i = 0; i < rows.rows && first > 0; ++i) rows(i, 0) = 1;
    }
  });
  const MatrixView columns = fit.features.view().block(0, first, x.rows, x.cols);
  if (is_wide(fit.options, x.rows, x.cols) && columns_can_be_mixed(columns, fit.options.alpha)) {
    fit.rows = Matrix(columns);
    factor_rows(fit.rows, execution);
    expand_row_space(fit, execution);
  }
}

void set_landmark_whitener(HuberFit& fit, const Execution& execution) {
  const Features features(fit.options.kernel, fit.options.fit_intercept,
                          std::ssize(fit.column_offsets));
  fit.whitener = invert_lower(features.penalty_root(execution), execution);
}

void set_landmark_features(HuberFit& fit, MatrixView x, const Execution& execution) {
  set_landmark_whitener(fit, execution);
  const Index size = fit.whitener.rows();
  fit.features = Matrix::uninitialized(x.rows, size);
  const FeatureMap map(fit, x);
  const std::vector<Index> rows = all_rows(x.rows);
  core::parallel_blocks(execution, x.rows, kPanel, [&](Index begin, Index end, int) {
    Matrix panel(size, kPanel);
    std::array<double, kPanel> outside{};
    map(std::span(rows).subspan(begin, end - begin), panel.data(), outside.data());
    unload_panel(panel.data(), fit.features.view().middle_rows(begin, end - begin));
  });
}

}  // namespace

Index feature_count(const HuberOptions& options, Index n_training, Index cols) {
  if (is_dual(options)) return n_training + (options.fit_intercept ? 1 : 0);
  return Features(options.kernel, options.fit_intercept, cols).size();
}

void set_features(HuberFit& fit, MatrixView x, const Execution& execution) {
  (is_linear(fit.options) ? set_linear_features
   : is_dual(fit.options) ? set_dual_features
                          : set_landmark_features)(fit, x, execution);
}

void refactorise(HuberFit& fit, const Execution& execution) {
  (in_row_space(fit)      ? expand_row_space
   : is_dual(fit.options) ? factorise_kernel
                          : set_landmark_whitener)(fit, execution);
}

Vector raw_weights(const HuberFit& fit) {
  const Vector& weights = fit.solution.weights;
  return is_whitened(fit) ? core::transpose_times(fit.whitener, weights) : weights;
}

FeatureMap::FeatureMap(const HuberFit& fit, MatrixView x, std::span<double> predictions)
    : fit_(fit),
      x_(x),
      explicit_(fit.options.kernel, fit.options.fit_intercept, x.cols),
      dual_(fit.options.kernel, is_dual(fit.options) ? fit.rows.view() : MatrixView()),
      predictions_(predictions),
      raw_weights_(predictions.empty() ? Vector() : raw_weights(fit)) {}

void FeatureMap::fill_raw(const Matrix& scaled, double* panel) const {
  if (!is_dual(fit_.options)) return explicit_.fill_panel(scaled, panel);
  const Index ones = fit_.options.fit_intercept ? kPanel : 0;
  std::fill_n(panel, ones, 1.0);
  Matrix columns(x_.cols, kPanel);
  load_panel(scaled, columns.data());
  dual_.against_panel(columns.data(), panel + ones);
}

void FeatureMap::predict(std::span<const Index> rows, const Matrix& scaled,
                         const double* raw) const {
  const Index size = std::ssize(raw_weights_);
  std::array<double, kPanel> sums{};
  double intercept = 0;
  if (is_linear(fit_.options)) {
    kernels::rows().dots(core::block_of(scaled), &raw_weights_[size - x_.cols], sums.data());
    if (fit_.options.fit_intercept) intercept = raw_weights_[0];
  } else {
    kernels::tiles().product(raw_weights_.data(), 0, 1, size, false, raw, kPanel, sums.data());
  }
  for (Index k = 0; k < std::ssize(rows); ++k) {
    const double prediction = predictions_[rows[k]] = fit_.target_offset + (intercept + sums[k]);
    if (std::isfinite(prediction)) continue;
    throw InvalidArgument(
        core::join("the prediction for row ", rows[k],
                   " of X overflows; its values are far beyond the training rows'"));
  }
}

void FeatureMap::predict(std::span<const Index> rows) const {
  const Matrix scaled = scaled_rows(fit_.options.scaling, fit_.column_offsets, x_, rows);
  if (is_linear(fit_.options)) return predict(rows, scaled, nullptr);
  Matrix raw(std::ssize(raw_weights_), kPanel);
  fill_raw(scaled, raw.data());
  predict(rows, scaled, raw.data());
}

void FeatureMap::operator()(std::span<const Index> rows, double* panel, double* outside) const {
  std::fill_n(outside, kPanel, 0.0);
  const Index size = fit_.whitener.rows();
  const Index raw_size = fit_.whitener.cols();
  Matrix raw(raw_size, kPanel);
  const Matrix scaled = scaled_rows(fit_.options.scaling, fit_.column_offsets, x_, rows);
  fill_raw(scaled, size == 0 ? panel : raw.data());
  if (!predictions_.empty()) predict(rows, scaled, raw.data());
  if (size == 0) return;
  kernels::tiles().product(fit_.whitener.data(), raw_size, size, raw_size, !in_row_space(fit_),
                           raw.data(), kPanel, panel);
  const Index n = fit_.rows.rows();
  if (n == 0) return;
  // In the row space, the margin covers what rounding may take from the subtraction below.
  const double margin = in_row_space(fit_) ? 4e-15 * raw_size : kNugget;
  kernels::panels().squared_norms(panel + (size - n) * kPanel, n, outside);
  for (Index j = 0; j < scaled.rows(); ++j) {
    const VectorView row = scaled.row(j);
    const double self = in_row_space(fit_) ? core::dot(row, row) : dual_.self(row);
    outside[j] = std::max(self - outside[j], 0.0) + margin * self;
  }
}

}  // namespace leaveout::conformal
