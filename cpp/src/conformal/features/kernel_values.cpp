#include "conformal/features/kernel_values.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "kernels/tiles.hpp"

namespace leaveout::conformal {
namespace {

double power(double base, int degree) {
  double result = base;
  for (int k = 1; k < degree; ++k) result *= base;
  return result;
}

}  // namespace

void load_panel(MatrixView rows, double* panel) {
  std::array<const double*, kPanel> sources{};
  for (Index j = 0; j < kPanel; ++j) sources[j] = rows.row(std::min(j, rows.rows - 1)).data();
  kernels::panels().load_rows(sources.data(), rows.cols, panel);
}

void unload_panel(const double* panel, View<double> rows, const double* factors) {
  Vector spare(rows.rows < kPanel ? rows.cols : 0);
  std::array<double*, kPanel> targets{};
  for (Index j = 0; j < kPanel; ++j) targets[j] = j < rows.rows ? rows.row(j).data() : spare.data();
  std::array<double, kPanel> ones{};
  ones.fill(1);
  kernels::panels().store_rows(panel, rows.cols, factors != nullptr ? factors : ones.data(),
                               targets.data());
}

void require_kernel(const Kernel& kernel, Index cols) {
  const Index scales = std::ssize(kernel.length_scales);
  core::require(scales == 1 || scales == cols, "length_scale has ", scales,
                " values; give one, or one for each of the ", cols, " columns");
  for (const double scale : kernel.length_scales) core::require_positive("length_scale", scale);
  core::require_count("degree", kernel.degree, 1, kMostDegree);
  Vector weights = kernel.additive_weights;
  core::require(weights.empty() || std::ssize(weights) == cols, "additive_weights has ",
                weights.size(), " values; give none, or one for each of the ", cols, " columns");
  weights.insert(weights.end(), {kernel.linear_weight, kernel.rough_weight});
  for (const double weight : weights) {
    core::require(weight >= 0 && std::isfinite(weight), "a kernel weight is ", weight,
                  "; it must be finite and at least 0");
  }
  if (kernel.landmarks.rows() == 0) return;
  core::require(kernel.type != KernelType::linear && kernel.landmarks.cols() == cols,
                "landmarks need a kernel that is not linear, and the ", cols, " columns of X");
  core::require_finite("landmarks", kernel.landmarks);
}

double linear_weight(const Kernel& kernel) {
  if (kernel.type == KernelType::poly) return 0;
  return kernel.type == KernelType::linear ? 1 : kernel.linear_weight;
}

AdditivePart::AdditivePart(const Kernel& kernel) {
  if (kernel.type == KernelType::linear || kernel.type == KernelType::poly) return;
  for (Index k = 0; k < std::ssize(kernel.additive_weights); ++k) {
    if (kernel.additive_weights[k] == 0) continue;
    columns_.push_back(k);
    weights_.push_back(kernel.additive_weights[k]);
  }
}

double AdditivePart::total_weight() const {
  return std::accumulate(weights_.begin(), weights_.end(), 0.0);
}

Matrix AdditivePart::ramps(MatrixView rows) const {
  if (columns_.empty()) return {};
  Matrix ramps = Matrix::uninitialized(rows.rows, 2 * pairs());
  Vector values(pairs());
  for (Index i = 0; i < rows.rows; ++i) {
    for (Index k = 0; k < pairs(); ++k) values[k] = rows(i, columns_[k]);
    kernels::panels().make_ramps(values.data(), weights_.data(), pairs(), ramps.row(i).data());
  }
  return ramps;
}

KernelValues::KernelValues(const Kernel& kernel, MatrixView points, bool with_linear_part)
    : kernel_(&kernel),
      linear_weight_(with_linear_part ? linear_weight(kernel) : 0),
      points_(points),
      additive_(kernel),
      ramps_(additive_.ramps(points)) {
  if (kernel.type == KernelType::linear) return;
  for (Index k = 0; k < points.cols; ++k) {
    inverse_scales_.push_back(1 / kernel.length_scales[kernel.length_scales.size() == 1 ? 0 : k]);
  }
  scaled_points_ = Matrix(points);
  for (Index i = 0; i < points.rows; ++i) {
    for (Index k = 0; k < points.cols; ++k) scaled_points_(i, k) *= inverse_scales_[k];
  }
}

void KernelValues::against_panel(const double* panel, double* out) const {
  against_panel(panel, panel_ramps(panel), out);
}

void KernelValues::against_panel(const double* panel, const Matrix& ramps, double* out) const {
  const Index size = points_.rows * kPanel;
  if (linear_weight_ == 0) {
    std::fill_n(out, size, 0.0);
  } else {
    kernels::tiles().product(points_.data, points_.stride, points_.rows, points_.cols, false, panel,
                             kPanel, out);
    for (Index k = 0; k < size; ++k) out[k] *= linear_weight_;
  }
  if (kernel_->type != KernelType::linear) add_nonlinear_part(panel, out);
  if (additive_.pairs() == 0) return;
  kernels::panels().add_overlaps(ramps_.data(), points_.rows, additive_.pairs(), ramps.data(), out);
}

Matrix KernelValues::panel_ramps(const double* panel) const {
  if (additive_.pairs() == 0) return {};
  Matrix rows = Matrix::uninitialized(kPanel, points_.cols);
  unload_panel(panel, rows);
  Matrix ramps = Matrix::uninitialized(ramps_.cols(), kPanel);
  load_panel(additive_.ramps(rows), ramps.data());
  return ramps;
}

void KernelValues::add_nonlinear_part(const double* panel, double* out) const {
  constexpr Index kPoints = 64;
  const Index depth = points_.cols;
  Vector scaled(depth * kPanel);
  for (Index k = 0; k < depth * kPanel; ++k) scaled[k] = panel[k] * inverse_scales_[k / kPanel];
  Vector values(kPoints * kPanel);
  for (Index first = 0; first < points_.rows; first += kPoints) {
    const Index count = std::min(kPoints, points_.rows - first);
    const double* points = scaled_points_.row(first).data();
    if (kernel_->type == KernelType::poly) {
      kernels::tiles().product(points, depth, count, depth, false, scaled.data(), kPanel,
                               values.data());
      for (double& value : values) value = power(1 + value, kernel_->degree);
    } else {
      kernels::panels().squared_distances(points, count, depth, scaled.data(), values.data());
      kernels::panels().radial(kernel_->type == KernelType::matern, kernel_->rough_weight,
                               values.data(), count * kPanel, values.data(), nullptr, nullptr);
    }
    for (Index k = 0; k < count * kPanel; ++k) out[first * kPanel + k] += values[k];
  }
}

Matrix KernelValues::against(MatrixView rows, const Execution& execution) const {
  Matrix values(rows.rows, points_.rows);
  core::parallel_blocks(execution, rows.rows, kPanel, [&](Index begin, Index end, int) {
    Matrix panel(rows.cols, kPanel);
    Matrix out(points_.rows, kPanel);
    load_panel(rows.middle_rows(begin, end - begin), panel.data());
    against_panel(panel.data(), out.data());
    unload_panel(out.data(), values.view().middle_rows(begin, end - begin));
  });
  return values;
}

double KernelValues::self(VectorView x) const {
  const double linear_part = linear_weight_ == 0 ? 0 : linear_weight_ * core::dot(x, x);
  if (kernel_->type == KernelType::linear) return linear_part;
  if (kernel_->type != KernelType::poly) {
    return linear_part + 1 + kernel_->rough_weight + additive_.total_weight();
  }
  double product = 1;
  for (Index k = 0; k < std::ssize(x); ++k) product += std::pow(x[k] * inverse_scales_[k], 2);
  return power(product, kernel_->degree);
}

}  // namespace leaveout::conformal
