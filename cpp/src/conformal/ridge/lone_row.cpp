#include "conformal/ridge/lone_row.hpp"

#include <algorithm>

#include "conformal/calibration/strata.hpp"
#include "conformal/ridge/form.hpp"
#include "core/linalg.hpp"
#include "kernels/sweep.hpp"
#include "kernels/tiles.hpp"

namespace leaveout::conformal {
namespace {

KernelValues kernel_at(const RidgeFit& fit, VectorView row) {
  return {fit.options.kernel, MatrixView(row.data(), 1, std::ssize(row))};
}

Vector at_training_rows(const RidgeFit& fit, const KernelValues& kernel) {
  const Index n = fit.rows.rows();
  Vector values(core::round_up(n, kPanel));
  Matrix panel = Matrix::uninitialized(fit.rows.cols(), kPanel);
  for (Index first = 0; first < n; first += kPanel) {
    load_panel(fit.rows.view().middle_rows(first, std::min(kPanel, n - first)), panel.data());
    kernel.against_panel(panel.data(), values.data() + first);
  }
  values.resize(n);
  return values;
}

// The narrowest product of tiles rounds as that of a whole panel does.
double prediction_from(const RidgeFit& fit, VectorView values) {
  const Index lanes = kernels::tiles().padding;
  Matrix padded(std::ssize(values), lanes);
  for (Index i = 0; i < padded.rows(); ++i) padded(i, 0) = values[i];
  Vector sums(lanes);
  kernels::tiles().product(fit.coefficients.data(), 0, 1, padded.rows(), false, padded.data(),
                           lanes, sums.data());
  return sums[0] + fit.coefficients.back();
}

}  // namespace

double predict_lone_row(const RidgeFit& fit, VectorView row) {
  return prediction_from(fit, at_training_rows(fit, kernel_at(fit, row)));
}

LoneRowForm::LoneRowForm(const RidgeFit& fit) : fit_(fit) {
  if (!fit.options.fit_intercept) return;
  const Index n = fit.rows.rows();
  ones_.resize(n);
  ones_back_.resize(n);
  kernels::sweep().there_and_back(fit.whitener.data(), n, Vector(n, 1.0).data(), ones_.data(),
                                  ones_back_.data());
  ones_norm_ = core::dot(ones_, ones_);
}

LoneRowForm::Projection LoneRowForm::project(VectorView row,
                                             std::span<double> cross_leverages) const {
  const Index n = fit_.rows.rows();
  const KernelValues kernel = kernel_at(fit_, row);
  const Vector values = at_training_rows(fit_, kernel);
  Vector z(n);
  kernels::sweep().there_and_back(fit_.whitener.data(), n, values.data(), z.data(),
                                  cross_leverages.data());
  double explained = core::dot(z, z);
  if (!ones_.empty()) {
    const double missing = 1 - core::dot(ones_, z);
    const double pull = missing / ones_norm_;
    explained -= missing * pull;
    for (Index i = 0; i < n; ++i) cross_leverages[i] += pull * ones_back_[i];
  }
  for (Index i = 0; i < n; ++i) cross_leverages[i] *= scale_at(fit_.noise_scales, i);
  return {prediction_from(fit_, values), dual_leverage(fit_, kernel.self(row), explained)};
}

}  // namespace leaveout::conformal
