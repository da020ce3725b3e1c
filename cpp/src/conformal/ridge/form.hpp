// The two forms in which a ridge problem is solved, behind one interface. The primal form works in
// explicit features, and the dual form in the kernel's values at all training rows.
//
// leaveout/conformal/ridge.hpp defines the symbols. The files of this folder also use these words:
//
//   whitener   The inverse Cholesky factor of the form's system of equations.
//   z          A test row's features, multiplied by the whitener.
//   direction  A vector for each training row, such that the cross-leverage of training row i and
//              test row j is c_ij = direction_i·z_j.
//   panel      kPanel rows stored side by side, so that one vector instruction serves several.
#pragma once

#include <algorithm>
#include <array>
#include <memory>

#include "conformal/features/kernel_values.hpp"
#include "core/parallel.hpp"
#include "leaveout/conformal/ridge.hpp"

namespace leaveout::conformal {

// One worker's panels, and what the last call found for each of its rows.
struct RidgePanel {
  // The primal form has its features in z, and whitens them there.
  Matrix features;
  Matrix z;
  std::array<double, kPanel> predictions{};
  std::array<double, kPanel> leverages{};
  // The rows that the caller turns to after the next projection, if it says so.
  MatrixView next_rows;
};

// Reads the fit that it was made for, which must outlive it. Rows are scaled, at most kPanel at a
// time, and taken to have σ = 1. Predictions are of the mapped y, less its offset.
class RidgeForm {
 public:
  virtual ~RidgeForm() = default;

  // The length of z.
  virtual Index size() const = 0;
  virtual void predict(MatrixView rows, RidgePanel& panel) const = 0;
  // Also finds z and the leverages.
  virtual void project(MatrixView rows, RidgePanel& panel) const = 0;
  // The same for these rows of x, which it scales.
  virtual void scale_and_project(MatrixView x, std::span<const Index> rows,
                                 RidgePanel& panel) const = 0;
  // One line of `out` for each of these training rows, with their σ taken into account.
  virtual void directions(std::span<const Index> rows, View<double> out) const = 0;

  virtual RidgePanel make_panel() const = 0;
};

// In terms of explicit features: linear in the number of rows.
std::unique_ptr<RidgeForm> primal_form(const RidgeFit& fit);
// If `unread` has rows, it is the x whose scaled rows the fit still lacks; the kernel is then
// linear. They are written in the pass that forms the system, which saves reading them twice.
void solve_primal(RidgeFit& fit, VectorView targets, MatrixView unread, const Execution& execution);

// In terms of the kernel matrix: cubic in the number of rows.
std::unique_ptr<RidgeForm> dual_form(const RidgeFit& fit);
void solve_dual(RidgeFit& fit, VectorView targets, const Execution& execution);
// Sets the whitener alone, from the rows, the options and the noise scales.
void set_dual_whitener(RidgeFit& fit, const Execution& execution);

// From K(x, x) and the part of it that the training rows explain. The difference cancels, so it is
// rounded up: a larger leverage only widens the interval.
inline double dual_leverage(const RidgeFit& fit, double prior, double explained) {
  return (std::max(prior - explained, 0.0) + 4e-16 * prior) / fit.options.alpha;
}

// Checks that the fit's parts agree with each other and with x.
void require_ridge(const RidgeFit& fit, MatrixView x);
// The same, and gives the fit's form.
std::unique_ptr<RidgeForm> checked_form(const RidgeFit& fit, MatrixView x);

// Scales `count` rows of x from `first` on into `buffer`, and returns them.
MatrixView scale_rows(const RidgeFit& fit, MatrixView x, Index first, Index count, Matrix& buffer);

// Whole panels that take a few milliseconds to whiten, for z of this length.
inline Index rows_per_task(Index size) {
  return kPanel * std::clamp<Index>(200'000 / (size * size), 1, 32);
}

// For whitening so many rows. Making their features counts as 64 more columns.
inline Execution sized_for_whitening(const Execution& execution, Index rows, Index size) {
  return core::sized_for(execution, 1.0 * rows * size * (size + 64));
}

// Below this, 1 − h is rounding noise, and the row's score counts as infinite.
inline constexpr double kLeastVariance = 1e-24;

}  // namespace leaveout::conformal
