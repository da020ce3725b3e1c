// Solves ridge regression through the kernel matrix K, at a cost that is cubic in the rows.
//
// With L·Lᵀ = K + alpha·diag(σ²), the whitener is W = L⁻¹. Without an intercept, the coefficients
// are c = WᵀW·y, and a test row with the kernel values k has the prediction cᵀk, z = W·k and the
// leverage (K(x, x) − ‖z‖²)/alpha. Training row i has the residual alpha·σ_i·c_i and
// 1 − h_i = alpha·σ_i²·‖column i of W‖². Neither is a difference, so neither loses digits.
//
// An intercept has no penalty, so it takes up all of W·y that lies along w = W·𝟙. That part is
// projected out of W·y and of the columns of W. A test row's z is moved along w until wᵀz = 1,
// which adds (1 − wᵀW·k)²/(alpha·‖w‖²) to its leverage. The intercept is the last coefficient.
#include <algorithm>
#include <cmath>

#include "conformal/calibration/strata.hpp"
#include "conformal/features/scaling.hpp"
#include "conformal/ridge/form.hpp"
#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "core/memo.hpp"
#include "kernels/tiles.hpp"

namespace leaveout::conformal {
namespace {

class DualForm final : public RidgeForm {
 public:
  explicit DualForm(const RidgeFit& fit) : fit_(fit), kernel_(fit.options.kernel, fit.rows) {}

  Index size() const override { return fit_.rows.rows(); }

  void predict(MatrixView rows, RidgePanel& panel) const override {
    Matrix columns(rows.cols, kPanel);
    load_panel(rows, columns.data());
    kernel_.against_panel(columns.data(), panel.features.data());
    kernels::tiles().product(fit_.coefficients.data(), 0, 1, size(), false, panel.features.data(),
                             kPanel, panel.predictions.data());
    for (double& prediction : panel.predictions) prediction += fit_.coefficients.back();
  }

  RidgePanel make_panel() const override {
    return {Matrix(size(), kPanel), Matrix(size(), kPanel)};
  }

  void scale_and_project(MatrixView x, std::span<const Index> rows,
                         RidgePanel& panel) const override {
    project(scaled_rows(fit_.options.scaling, fit_.column_offsets, x, rows), panel);
  }

  void project(MatrixView rows, RidgePanel& panel) const override {
    predict(rows, panel);
    kernels::tiles().product(fit_.whitener.data(), size(), size(), size(), true,
                             panel.features.data(), kPanel, panel.z.data());
    std::array<double, kPanel> explained{};
    kernels::panels().squared_norms(panel.z.data(), size(), explained.data());
    if (fit_.options.fit_intercept) {
      const Vector& ones =
          ones_.get([&] { return core::times(fit_.whitener, Vector(size(), 1.0)); });
      const double ones_norm = core::dot(ones, ones);
      std::array<double, kPanel> pull{};
      kernels::tiles().product(ones.data(), 0, 1, size(), false, panel.z.data(), kPanel,
                               pull.data());
      for (Index j = 0; j < kPanel; ++j) {
        explained[j] -= (1 - pull[j]) * (1 - pull[j]) / ones_norm;
        pull[j] = (1 - pull[j]) / ones_norm;
      }
      for (Index i = 0; i < size(); ++i) {
        for (Index j = 0; j < kPanel; ++j) panel.z(i, j) += ones[i] * pull[j];
      }
    }
    for (Index j = 0; j < rows.rows; ++j) {
      panel.leverages[j] = dual_leverage(fit_, kernel_.self(rows.row(j)), explained[j]);
    }
  }

  void directions(std::span<const Index> rows, View<double> out) const override {
    for (Index k = 0; k < size(); ++k) {
      for (Index i = 0; i < out.rows; ++i) {
        out(i, k) = fit_.whitener(k, rows[i]) * scale_at(fit_.noise_scales, rows[i]);
      }
    }
  }

 private:
  const RidgeFit& fit_;
  KernelValues kernel_;
  // w, which predictions do not need.
  core::Lazy<Vector> ones_;
};

// Removes from `values` its part along `direction`, and returns how much there was.
double project_out(std::span<double> values, VectorView direction, double squared_norm) {
  const double along = core::dot(values, direction) / squared_norm;
  for (Index k = 0; k < std::ssize(values); ++k) values[k] -= along * direction[k];
  return along;
}

void require_conditioned(bool holds, double alpha) {
  core::require(holds, "alpha=", alpha, " is too small beside the kernel's values to solve for; ",
                "standardise X, or raise alpha or length_scale");
}

// Writes the transpose of an upper triangle over a lower one, a few cache lines at a time.
void transpose_triangle(MatrixView upper, View<double> lower, const Execution& execution) {
  constexpr Index kBand = 32;
  core::parallel_blocks(execution, lower.rows, kBand, [&](Index begin, Index end, int) {
    for (Index j = 0; j < end; ++j) {
      for (Index i = std::max(begin, j); i < end; ++i) lower(i, j) = upper(j, i);
    }
  });
}

// What the solver needs besides the whitener.
struct Factorised {
  // The diagonal of K + alpha·diag(σ²).
  Vector diagonal;
  // Wᵀ, whose rows are the whitener's columns.
  Matrix columns;
};

// Sets the whitener. One matrix is in turn the system, L and W, since fresh memory is slow.
Factorised factorise(RidgeFit& fit, const Execution& execution) {
  const double alpha = fit.options.alpha;
  core::checkpoint(execution, "fitting", 0, 3);
  Matrix system = KernelValues(fit.options.kernel, fit.rows).against(fit.rows, execution);
  Vector diagonal(system.rows());
  for (Index i = 0; i < system.rows(); ++i) {
    diagonal[i] = system(i, i) += alpha * std::pow(scale_at(fit.noise_scales, i), 2);
  }
  core::checkpoint(execution, "fitting", 1, 3);
  require_conditioned(core::cholesky(system, execution), alpha);
  core::checkpoint(execution, "fitting", 2, 3);
  Matrix columns = core::inverse_transpose(system, execution);
  transpose_triangle(columns, system, execution);
  fit.whitener = std::move(system);
  core::checkpoint(execution, "fitting", 3, 3);
  return {std::move(diagonal), std::move(columns)};
}

}  // namespace

std::unique_ptr<RidgeForm> dual_form(const RidgeFit& fit) {
  return std::make_unique<DualForm>(fit);
}

void set_dual_whitener(RidgeFit& fit, const Execution& execution) { factorise(fit, execution); }

void solve_dual(RidgeFit& fit, VectorView targets, const Execution& execution) {
  const Index n = fit.rows.rows();
  const double alpha = fit.options.alpha;
  auto [diagonal, columns] = factorise(fit, execution);

  const Vector ones = core::times(fit.whitener, Vector(n, 1.0));
  const double ones_norm = core::dot(ones, ones);
  Vector whitened = core::times(fit.whitener, targets);
  const double intercept = fit.options.fit_intercept ? project_out(whitened, ones, ones_norm) : 0;
  fit.coefficients = core::times(columns, whitened);
  fit.condition = 1;
  for (Index i = 0; i < n; ++i) {
    const std::span<double> column = columns.row(i);
    fit.condition = std::max(fit.condition, diagonal[i] * core::dot(column, column));
    if (fit.options.fit_intercept) project_out(column, ones, ones_norm);
    const double scale = scale_at(fit.noise_scales, i);
    fit.residuals[i] = alpha * scale * fit.coefficients[i];
    fit.residual_variances[i] = alpha * scale * scale * core::dot(column, column);
  }
  // Errors of all the rows add up in a prediction.
  fit.condition *= std::sqrt(static_cast<double>(n));
  require_conditioned(fit.condition < 1e12, alpha);
  fit.coefficients.push_back(intercept);
}

}  // namespace leaveout::conformal
