#include "conformal/ridge/lone_row.hpp"

#include <algorithm>
#include <cmath>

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

// Calls visit(first row, panel) for the training rows.
template <class Visit>
void for_each_panel(const RidgeFit& fit, const Visit& visit) {
  const Index n = fit.rows.rows();
  Matrix panel = Matrix::uninitialized(fit.rows.cols(), kPanel);
  for (Index first = 0; first < n; first += kPanel) {
    load_panel(fit.rows.view().middle_rows(first, std::min(kPanel, n - first)), panel.data());
    visit(first, panel.data());
  }
}

// `ramps` may be empty, if none are kept.
Vector at_training_rows(const RidgeFit& fit, const KernelValues& kernel,
                        std::span<const Matrix> ramps = {}) {
  Vector values(core::round_up(fit.rows.rows(), kPanel));
  for_each_panel(fit, [&](Index first, const double* panel) {
    if (ramps.empty()) return kernel.against_panel(panel, values.data() + first);
    kernel.against_panel(panel, ramps[first / kPanel], values.data() + first);
  });
  values.resize(fit.rows.rows());
  return values;
}

// z = W·x and back = Wᵀ·z. A large W is cut into parts of equal area, since several cores read
// memory faster than one.
void there_and_back(const Matrix& whitener, VectorView x, std::span<double> z,
                    std::span<double> back, const Execution& execution) {
  const Index n = whitener.rows();
  const Index parts = n < 1200 ? 1 : 4;
  const auto start = [&](Index part) {
    const double share = std::sqrt(static_cast<double>(part) / parts);
    return part == parts ? n : static_cast<Index>(share * n) / 8 * 8;
  };
  Matrix backs = Matrix::uninitialized(parts, n);
  core::parallel_for(execution, parts, [&](Index part, int) {
    kernels::sweep().there_and_back(whitener.data(), n, start(part), start(part + 1), x.data(),
                                    z.data(), backs.row(part).data());
  });
  std::ranges::fill(back, 0.0);
  for (Index part = 0; part < parts; ++part) {
    for (Index i = 0; i < n; ++i) back[i] += backs(part, i);
  }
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
  const KernelValues kernel = kernel_at(fit, fit.rows.row(0));
  for_each_panel(fit,
                 [&](Index, const double* panel) { ramps_.push_back(kernel.panel_ramps(panel)); });
  if (!fit.options.fit_intercept) return;
  const Index n = fit.rows.rows();
  ones_.resize(n);
  ones_back_.resize(n);
  there_and_back(fit.whitener, Vector(n, 1.0), ones_, ones_back_, core::serial());
  ones_norm_ = core::dot(ones_, ones_);
}

LoneRowForm::Projection LoneRowForm::project(VectorView row, std::span<double> cross_leverages,
                                             const Execution& execution) const {
  const Index n = fit_.rows.rows();
  const KernelValues kernel = kernel_at(fit_, row);
  const Vector values = at_training_rows(fit_, kernel, ramps_);
  Vector z(n);
  there_and_back(fit_.whitener, values, z, cross_leverages, execution);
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
