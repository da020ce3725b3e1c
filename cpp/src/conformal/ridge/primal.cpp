// Solves ridge regression in explicit features, at a cost that is linear in the number of rows.
//
// With features f, noise scales σ and the penalty matrix Λ, the system matrix is H = Σ f·fᵀ/σ² + Λ.
// The whitener is a lower triangular W with WᵀW = H⁻¹, and to whiten a row is to form z = W·f.
// Leverages and cross-leverages are then dot products of the rows z/σ.
//
// The intervals divide by √(1 − h), where h is a training row's leverage, so rounding is fought in
// two ways:
//
//   - Forming H squares the condition number of the rows. While the system is ill-conditioned, it
//     is formed again from the rows as whitened so far, and the new inverse factor is multiplied
//     into W. This is repeated Cholesky QR.
//   - A row is fragile if h is so near 1 that the subtraction 1 − h loses digits. Its 1 − h and its
//     residual are computed again, from sums over the other rows.
#include <algorithm>
#include <cmath>

#include "conformal/calibration/strata.hpp"
#include "conformal/features/features.hpp"
#include "conformal/features/scaling.hpp"
#include "conformal/ridge/form.hpp"
#include "conformal/ridge/used_lanes.hpp"
#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "core/statistics.hpp"
#include "kernels/tiles.hpp"

namespace leaveout::conformal {
namespace {

class PrimalForm final : public RidgeForm {
 public:
  explicit PrimalForm(const RidgeFit& fit)
      : fit_(fit), features_(fit.options.kernel, fit.options.fit_intercept, fit.rows.cols()) {}

  const Features& features() const { return features_; }
  Index size() const override { return features_.size(); }

  RidgePanel make_panel() const override { return {.z = Matrix(size(), kPanel)}; }

  void predict(MatrixView rows, RidgePanel& panel) const override {
    features_.fill_panel(rows, panel.z.data());
    weigh_features(panel);
  }

  void project(MatrixView rows, RidgePanel& panel) const override {
    features_.fill_panel(rows, panel.z.data());
    project_features(panel, rows.rows);
  }

  void scale_and_project(MatrixView x, std::span<const Index> rows,
                         RidgePanel& panel) const override {
    if (fit_.options.kernel.type != KernelType::linear)
      return project(scaled_rows(fit_.options.scaling, fit_.column_offsets, x, rows), panel);
    const Index ones = (size() - x.cols) * kPanel;
    std::fill_n(panel.z.data(), ones, 1.0);
    scale_into_panel(fit_.options.scaling, fit_.column_offsets, x, rows, panel.z.data() + ones);
    project_features(panel, std::ssize(rows));
  }

  void directions(std::span<const Index> rows, View<double> out) const override {
    RidgePanel panel = make_panel();
    for (Index first = 0; first < out.rows; first += kPanel) {
      const Index count = std::min(kPanel, out.rows - first);
      features_.fill_panel(core::gather_rows(fit_.rows, rows.subspan(first, count)),
                           panel.z.data());
      whiten(panel, count);
      unload_panel(panel.z.data(), out.middle_rows(first, count));
    }
    if (fit_.noise_scales.empty()) return;
    for (Index i = 0; i < out.rows; ++i) {
      for (double& value : out.row(i)) value /= fit_.noise_scales[rows[i]];
    }
  }

 private:
  void weigh_features(RidgePanel& panel) const {
    kernels::tiles().product(fit_.coefficients.data(), 0, 1, size(), false, panel.z.data(), kPanel,
                             panel.predictions.data());
  }

  void project_features(RidgePanel& panel, Index count) const {
    weigh_features(panel);
    whiten(panel, count);
    kernels::panels().squared_norms(panel.z.data(), size(), panel.leverages.data());
  }

  void whiten(RidgePanel& panel, Index count) const {
    const auto product = [&](const double* features, Index width, double* z) {
      const double* whitener = fit_.whitener.data();
      if (width == kPanel)
        return kernels::tiles().whiten(whitener, size(), z, core::ahead_of(panel.next_rows));
      kernels::tiles().product(whitener, size(), size(), size(), true, features, width, z);
    };
    product_with_used_lanes(panel.z.data(), size(), count, size(), panel.z.data(), product);
  }

  const RidgeFit& fit_;
  Features features_;
};

class PrimalSolver {
 public:
  PrimalSolver(RidgeFit& fit, VectorView targets, MatrixView unread, const Execution& execution)
      : fit_(fit),
        targets_(targets),
        unread_(unread),
        execution_(execution),
        form_(fit),
        size_(form_.size()) {}

  void solve() {
    const bool linear = fit_.options.kernel.type == KernelType::linear;
    penalty_root_ = form_.features().penalty_root(execution_);
    // Kernel values at landmarks can be nearly dependent, so they start out whitened by the
    // penalty.
    if (!linear) {
      fit_.whitener = core::transpose(core::inverse_transpose(penalty_root_, execution_));
    }
    if (fit_.options.fit_intercept) penalty_root_(0, 0) = 0;

    refine_until(kWellConditioned);
    find_residuals();
    if (fragile_rows().empty()) return;
    if (fit_.condition > 100.0 * size_) {
      refine_until(100.0 * size_);
      find_residuals();
    }
    repair(fragile_rows());
  }

 private:
  static constexpr double kWellConditioned = 1e7;

  // Refines until the last system factored has at most this condition estimate. The estimate is
  // never below size_, so no less than 100·size_ is asked for.
  void refine_until(double condition) {
    for (int round = 0; round < 6; ++round) {
      refine();
      if (fit_.condition <= std::max(condition, 100.0 * size_)) return;
    }
    throw InvalidArgument(core::join("alpha=", fit_.options.alpha,
                                     " is too small beside the columns of X, which are nearly "
                                     "dependent; standardise X or raise alpha"));
  }

  // Forms and factors the system in the current whitened features, and updates the whitener and the
  // coefficients. If the factoring needs a raised diagonal, the condition counts as infinite, which
  // forces another round.
  void refine() {
    const Matrix moments = core::gram(
        fit_.rows.rows(), size_ + 1, [&](Index first, View<double> block) { fill(first, block); },
        execution_,
        [&](Index first, Index count) {
          return (unread_.rows > 0 ? unread_ : MatrixView(fit_.rows)).middle_rows(first, count);
        });
    unread_ = {};
    Matrix system(moments.view().block(0, 0, size_, size_));
    add_penalty(system);
    core::require(core::all_finite({moments.data(), moments.data() + size_ * (size_ + 1)}),
                  "the products of X and y overflow; divide their largest columns by a constant");
    Matrix lower = system;
    double shift = 0;
    while (!core::cholesky(lower, execution_)) {
      shift = std::max(100 * shift, 1e-14);
      core::require(shift < 1, "the ridge system is singular; standardise X or raise alpha");
      lower = system;
      for (Index k = 0; k < size_; ++k) lower(k, k) *= 1 + shift;
    }
    Matrix step = core::transpose(core::inverse_transpose(lower, execution_));
    // The estimate is the trace of the inverse, once the system is scaled to a unit diagonal.
    fit_.condition = shift > 0 ? kInfinity : 0;
    for (Index i = 0; i < size_; ++i) {
      for (Index k = 0; k <= i; ++k) fit_.condition += step(i, k) * step(i, k) * system(k, k);
    }
    const Vector whitened_solution = core::times(step, moments.row(size_).first(size_));
    fit_.whitener = is_whitened()
                        ? core::product(core::Product::ab, step, fit_.whitener, execution_)
                        : std::move(step);
    fit_.coefficients = core::transpose_times(fit_.whitener, whitened_solution);
  }

  bool is_whitened() const { return fit_.whitener.rows() > 0; }

  // Writes the rows (z, target)/σ. Before there is a whitener, which happens only for the linear
  // kernel, z is the features themselves.
  void fill(Index first, View<double> block) const {
    if (is_whitened()) {
      std::vector<Index> rows(block.rows);
      for (Index i = 0; i < block.rows; ++i) rows[i] = first + i;
      form_.directions(rows, block.block(0, 0, block.rows, size_));
    }
    if (unread_.rows > 0) {
      scale_rows(fit_.options.scaling, fit_.column_offsets, unread_, first,
                 fit_.rows.view().middle_rows(first, block.rows));
    }
    if (!is_whitened()) {
      const Index cols = fit_.rows.cols();
      kernels::rows().copy(core::block_of(fit_.rows.view().middle_rows(first, block.rows)),
                           &block(0, size_ - cols), block.stride);
      for (Index i = 0; i < block.rows && cols < size_; ++i) block(i, 0) = 1;
    }
    for (Index i = 0; i < block.rows; ++i) block(i, size_) = targets_[first + i];
    for (Index i = 0; i < block.rows && !fit_.noise_scales.empty(); ++i) {
      const double scale = fit_.noise_scales[first + i];
      if (scale == 1) continue;
      for (double& value : block.row(i).subspan(is_whitened() ? size_ : 0)) value /= scale;
    }
  }

  // Columns p such that the whitened penalty is alpha·Σ p·pᵀ.
  Matrix whitened_penalty() const {
    return core::product(core::Product::ab, fit_.whitener, penalty_root_, execution_);
  }

  void add_penalty(Matrix& system) const {
    if (!is_whitened()) {
      for (Index k = 0; k < size_; ++k) system(k, k) += fit_.options.alpha * penalty_root_(k, k);
      return;
    }
    const Matrix root = whitened_penalty();
    const Matrix penalty = core::product(core::Product::abt, root, root, execution_);
    for (Index i = 0; i < size_; ++i) {
      for (Index k = 0; k < size_; ++k) system(i, k) += fit_.options.alpha * penalty(i, k);
    }
  }

  void find_residuals() {
    const auto pass = [&](Index begin, Index end, int) {
      RidgePanel panel = form_.make_panel();
      for (Index first = begin; first < end; first += kPanel) {
        const Index count = std::min(kPanel, end - first);
        panel.next_rows =
            fit_.rows.view().middle_rows(first + count, std::min(kPanel, end - first - count));
        form_.project(fit_.rows.view().middle_rows(first, count), panel);
        for (Index k = 0; k < count; ++k) {
          fit_.residuals[first + k] = targets_[first + k] - panel.predictions[k];
          fit_.residual_variances[first + k] = 1 - panel.leverages[k];
        }
        for (Index k = 0; k < count && !fit_.noise_scales.empty(); ++k) {
          const double scale = fit_.noise_scales[first + k];
          fit_.residuals[first + k] /= scale;
          fit_.residual_variances[first + k] = 1 - panel.leverages[k] / (scale * scale);
        }
      }
    };
    core::parallel_blocks(sized_for_whitening(execution_, fit_.rows.rows(), size_),
                          fit_.rows.rows(), rows_per_task(size_), pass, "fitting");
  }

  // Rows whose 1 − h has lost digits. Leverages sum to at most size_, so they are few.
  std::vector<Index> fragile_rows() const {
    std::vector<Index> rows;
    for (Index i = 0; i < fit_.rows.rows(); ++i) {
      if (fit_.residual_variances[i] < 1e-3) rows.push_back(i);
    }
    return rows;
  }

  // Write the penalty as extra rows of data. The hat matrix c of all these rows is a projection
  // that maps the residuals to 0. So h_i·(1 − h_i) = Σ c_ik² and h_i·e_i = −Σ c_ik·e_k over k ≠ i,
  // which give 1 − h_i and e_i without subtracting two nearly equal numbers. `squares` and `pull`
  // collect the two sums.
  void repair(const std::vector<Index>& fragile) {
    const Index count = std::ssize(fragile);
    Matrix own(count, size_);
    form_.directions(fragile, own);
    const Matrix to_penalty = core::product(core::Product::ab, own, whitened_penalty(), execution_);
    Vector pull = core::times(to_penalty, core::transpose_times(penalty_root_, fit_.coefficients));
    Vector squares(count);
    for (Index f = 0; f < count; ++f) {
      pull[f] *= fit_.options.alpha;
      squares[f] = fit_.options.alpha * core::dot(to_penalty.row(f), to_penalty.row(f));
    }
    std::vector<Index> rows;
    for (Index first = 0; first < fit_.rows.rows(); first += std::ssize(rows)) {
      core::checkpoint(execution_);
      rows.resize(std::min<Index>(4 * kPanel, fit_.rows.rows() - first));
      for (Index k = 0; k < std::ssize(rows); ++k) rows[k] = first + k;
      Matrix others(std::ssize(rows), size_);
      form_.directions(rows, others);
      const Matrix cross = core::product(core::Product::abt, own, others);
      for (Index f = 0; f < count; ++f) {
        for (const Index k : rows) {
          if (k == fragile[f]) continue;
          squares[f] += cross(f, k - first) * cross(f, k - first);
          pull[f] -= cross(f, k - first) * fit_.residuals[k];
        }
      }
    }
    for (Index f = 0; f < count; ++f) {
      const double leverage = core::dot(own.row(f), own.row(f));
      fit_.residual_variances[fragile[f]] = squares[f] / leverage;
      fit_.residuals[fragile[f]] = pull[f] / leverage;
    }
  }

  RidgeFit& fit_;
  VectorView targets_;
  MatrixView unread_;
  const Execution& execution_;
  PrimalForm form_;
  Index size_;
  Matrix penalty_root_;
};

}  // namespace

std::unique_ptr<RidgeForm> primal_form(const RidgeFit& fit) {
  return std::make_unique<PrimalForm>(fit);
}

void solve_primal(RidgeFit& fit, VectorView targets, MatrixView unread,
                  const Execution& execution) {
  PrimalSolver(fit, targets, unread, execution).solve();
}

}  // namespace leaveout::conformal
