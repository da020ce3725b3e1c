// Minus the log likelihood of labels y with covariance C is ½·yᵀC⁻¹y + ½·log det C, up to a
// constant. Its derivative in any parameter is the sum, over all entries, of ½·(C⁻¹ − a·aᵀ) times
// the derivative of C, where a = C⁻¹y. So one inverse serves every parameter. The code works with
// C/amplitude, and calls the matrix of derivatives in its entries the sensitivity.
#include "conformal/tuning/likelihood.hpp"

#include <algorithm>
#include <cmath>

#include "conformal/calibration/strata.hpp"
#include "conformal/features/kernel_values.hpp"
#include "conformal/features/scaling.hpp"
#include "conformal/tuning/lbfgs.hpp"
#include "core/linalg.hpp"
#include "kernels/tiles.hpp"

namespace leaveout::conformal {
namespace {

enum Parameter : Index { kAmplitude, kNoise, kLinear, kRough, kFirstLength };

// Keeps the fit solvable when the pilot shows no noise at all.
constexpr double kLeastAlpha = 1e-6;

}  // namespace

KernelLikelihood::KernelLikelihood(MatrixView x, const TuningOptions& options, double length_spread,
                                   const Execution& execution)
    : x_(x),
      options_(options),
      execution_(execution),
      variables_(variables_of(options.variables, x.cols)),
      n_variables_(variables_.back() + 1),
      centers_{0, std::log(0.1), std::log(0.1), std::log(0.05)},
      spreads_{1, 1, 1, 1.5},
      strips_(core::ceil_div(x.rows, kPanel)) {
  // Threads cost more than they save on a small pilot.
  if (x.rows * std::max(x.rows, x.cols) < 100'000) execution_.threads = 1;
  const bool poly = options.kernel == KernelType::poly;
  centers_.resize(kFirstLength + (poly ? 1 : n_variables_), std::log(2 * std::sqrt(n_variables_)));
  spreads_.resize(centers_.size(), length_spread);
  const Kernel linear;
  core::parallel_for(execution_, std::ssize(strips_), [&](Index index, int) {
    const MatrixView rest = x.middle_rows(index * kPanel, x.rows - index * kPanel);
    Matrix panel(x.cols, kPanel);
    load_panel(rest.middle_rows(0, std::min(kPanel, rest.rows)), panel.data());
    Strip& strip = strips_[index];
    strip.products = strip.shape = strip.rough = strip.slope = Matrix(rest.rows, kPanel);
    KernelValues(linear, rest).against_panel(panel.data(), strip.products.data());
  });
}

void KernelLikelihood::describe(const Vector& parameters, RidgeOptions& model) const {
  const auto relative = [&](Index k) { return std::exp(parameters[k] - parameters[kAmplitude]); };
  model.alpha = options_.alpha.value_or(relative(kNoise) + kLeastAlpha);
  Kernel& kernel = model.kernel;
  kernel.type = options_.kernel.value_or(KernelType::matern);
  kernel.degree = options_.degree;
  kernel.linear_weight = options_.kernel ? 0 : relative(kLinear) / n_variables_;
  kernel.rough_weight = options_.kernel ? 0 : relative(kRough);
  kernel.length_scales.resize(x_.cols);
  for (Index j = 0; j < x_.cols; ++j) {
    const Index k = kFirstLength + (kernel.type == KernelType::poly ? 0 : variables_[j]);
    kernel.length_scales[j] = options_.length_scale.value_or(std::exp(parameters[k]));
  }
}

// Writes the strip's part of C/amplitude, without the constant and the noise.
void KernelLikelihood::fill_strip(Index index, const Kernel& kernel, MatrixView stretched,
                                  View<double> covariance) {
  Strip& strip = strips_[index];
  const Index first = index * kPanel;
  const Index rows = x_.rows - first;
  const Index cols = std::min(kPanel, rows);
  if (kernel.type == KernelType::poly) {
    for (Index k = 0; k < rows * kPanel; ++k) {
      const double product = strip.products.data()[k] / std::pow(kernel.length_scales[0], 2);
      const double lower_power = std::pow(1 + product, kernel.degree - 1);
      strip.shape.data()[k] = lower_power * (1 + product);
      strip.slope.data()[k] = -2 * kernel.degree * product * lower_power;
    }
  } else {
    Matrix panel(x_.cols, kPanel);
    load_panel(stretched.middle_rows(first, cols), panel.data());
    kernels::panels().squared_distances(stretched.row(first).data(), rows, x_.cols, panel.data(),
                                        strip.shape.data());
    kernels::panels().radial(kernel.type == KernelType::matern, kernel.rough_weight,
                             strip.shape.data(), rows * kPanel, strip.shape.data(),
                             strip.rough.data(), strip.slope.data());
  }
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < cols; ++j) {
      covariance(first + i, first + j) = strip.shape(i, j) +
                                         kernel.rough_weight * strip.rough(i, j) +
                                         kernel.linear_weight * strip.products(i, j);
    }
  }
}

// Sums sensitivity·∂covariance over the strip and its mirror image.
void KernelLikelihood::differentiate_strip(Index index, const Kernel& kernel, MatrixView stretched,
                                           MatrixView sensitivity) {
  Strip& strip = strips_[index];
  const Index first = index * kPanel;
  const Index rows = x_.rows - first;
  const Index cols = std::min(kPanel, rows);
  Matrix weights(rows, kPanel);
  for (Index i = 0; i < rows; ++i) {
    const double mirrored = i < kPanel ? 1 : 2;
    for (Index j = 0; j < cols; ++j) weights(i, j) = mirrored * sensitivity(first + i, first + j);
  }
  const auto total = [&](const Matrix& part) {
    const auto size = static_cast<std::size_t>(rows * kPanel);
    return core::dot({weights.data(), size}, {part.data(), size});
  };
  Vector& gradient = strip.gradient = Vector(centers_.size());
  gradient[kAmplitude] = total(strip.shape);
  gradient[kLinear] = kernel.linear_weight * total(strip.products);
  gradient[kRough] = kernel.rough_weight * total(strip.rough);
  if (options_.length_scale) return;
  if (kernel.type == KernelType::poly) {
    gradient[kFirstLength] = total(strip.slope);
    return;
  }
  // The derivative in a column's log length scale is Σ m_ij·(u_i − u_j)², where u is the stretched
  // column and m is weights times slope. Expanding the square leaves row sums, column sums and one
  // matrix product for all the columns.
  for (Index k = 0; k < rows * kPanel; ++k) weights.data()[k] *= strip.slope.data()[k];
  const Matrix columns = core::transpose(stretched.middle_rows(first, rows));
  Matrix cross(x_.cols, kPanel);
  kernels::tiles().product(columns.data(), rows, x_.cols, rows, false, weights.data(), kPanel,
                           cross.data());
  const Vector row_sums = core::times(weights, Vector(kPanel, 1.0));
  const Vector column_sums = core::transpose_times(weights, Vector(rows, 1.0));
  for (Index k = 0; k < x_.cols; ++k) {
    const VectorView u = columns.row(k);
    double sum = 0;
    for (Index i = 0; i < rows; ++i) sum += row_sums[i] * u[i] * u[i];
    for (Index j = 0; j < cols; ++j) sum += u[j] * (column_sums[j] * u[j] - 2 * cross(k, j));
    gradient[kFirstLength + variables_[k]] += sum;
  }
}

double KernelLikelihood::evaluate(VectorView y, const Vector& parameters, Vector& gradient) {
  const Index n = x_.rows;
  RidgeOptions model;
  describe(parameters, model);
  const double amplitude = std::exp(parameters[kAmplitude]);
  Matrix stretched(x_);
  for (Index i = 0; i < n; ++i) {
    for (Index k = 0; k < x_.cols; ++k) stretched(i, k) /= model.kernel.length_scales[k];
  }
  Matrix lower(n, n);
  core::parallel_for(execution_, std::ssize(strips_),
                     [&](Index index, int) { fill_strip(index, model.kernel, stretched, lower); });
  const double constant = options_.fit_intercept ? 1 / amplitude : 0;
  for (Index i = 0; i < n; ++i) {
    for (double& value : lower.row(i).first(i + 1)) value += constant;
    lower(i, i) += model.alpha;
  }
  if (!core::cholesky(lower, execution_)) return kInfinity;

  // Here C = amplitude·L·Lᵀ, so `solved` is amplitude·a, and the sensitivity is
  // amplitude·(C⁻¹ − a·aᵀ)/2.
  const Vector solved = core::solve_cholesky(lower, y);
  Matrix sensitivity = core::inverse_cholesky(lower, execution_);
  double value = 0.5 * (core::dot(y, solved) / amplitude + n * parameters[kAmplitude]);
  double trace = 0;
  for (Index i = 0; i < n; ++i) {
    value += std::log(lower(i, i));
    const double scaled = solved[i] / amplitude;
    for (Index j = 0; j < std::min(n, i + kPanel); ++j) {
      sensitivity(i, j) = 0.5 * (sensitivity(i, j) - scaled * solved[j]);
    }
    trace += sensitivity(i, i);
  }
  core::parallel_for(execution_, std::ssize(strips_), [&](Index index, int) {
    differentiate_strip(index, model.kernel, stretched, sensitivity);
  });
  for (Index k = 0; k < std::ssize(gradient); ++k) {
    const double standardised = (parameters[k] - centers_[k]) / spreads_[k];
    value += 0.5 * standardised * standardised;
    gradient[k] = standardised / spreads_[k];
    for (const Strip& strip : strips_) gradient[k] += strip.gradient[k];
  }
  // The noise is amplitude·alpha. The part of alpha that is fixed, by the caller or as the floor,
  // makes noise that grows with the amplitude; the rest belongs to the noise parameter.
  const double tied_to_amplitude = options_.alpha.value_or(kLeastAlpha);
  gradient[kAmplitude] += tied_to_amplitude * trace;
  gradient[kNoise] += (model.alpha - tied_to_amplitude) * trace;
  return std::isfinite(value) ? value : kInfinity;
}

Vector KernelLikelihood::maximize(VectorView y, Vector start) {
  constexpr int kIterations = 40;
  const Vector labels = standardize(y, options_.fit_intercept);
  if (labels.empty()) return centers_;
  int evaluations = 0;
  const Objective objective = [&](const Vector& parameters, Vector& gradient) {
    core::checkpoint(execution_, "tuning", std::min(evaluations++, kIterations - 1), kIterations);
    return evaluate(labels, parameters, gradient);
  };
  // A smaller gain in the log posterior says little about the width that new rows will get.
  const double tolerance = 0.01 + 3e-4 * x_.rows;
  Vector best = minimize(objective, std::move(start), kIterations, tolerance);
  core::checkpoint(execution_, "tuning", kIterations, kIterations);
  return best;
}

}  // namespace leaveout::conformal
