#include "conformal/tuning/likelihood.hpp"

#include <algorithm>
#include <cmath>

#include "conformal/calibration/strata.hpp"
#include "conformal/features/scaling.hpp"
#include "conformal/tuning/lbfgs.hpp"
#include "core/linalg.hpp"

namespace leaveout::conformal {
namespace {

// The length scales are followed by the additive factors, one of each for a variable.
enum Parameter : Index { kAmplitude, kNoise, kLinear, kRough, kAdditive, kFirstLength };

// Keeps the fit solvable when the pilot shows no noise at all.
constexpr double kLeastAlpha = 1e-6;

// An additive part takes each column's short wiggles, so the rest of its kernel can be smoother.
double log_usual_length(Index n_variables, bool has_additive_part) {
  return std::log((has_additive_part ? 3 : 2) * std::sqrt(n_variables));
}

}  // namespace

RowLists deal_rows(Index count) {
  constexpr Index kMostBlockRows = 352;
  RowLists blocks(core::ceil_div(count, kMostBlockRows));
  for (Index i = 0; i < count; ++i) blocks[i % blocks.size()].push_back(i);
  return blocks;
}

LeaveOneOut::LeaveOneOut(const RowLists& blocks, std::vector<Matrix> inverses)
    : inverses_(std::move(inverses)) {
  for (const std::vector<Index>& rows : blocks) rows_.insert(rows_.end(), rows.begin(), rows.end());
  for (const Matrix& inverse : inverses_) {
    for (Index i = 0; i < inverse.rows(); ++i) variances_.push_back(1 / inverse(i, i));
  }
}

bool LeaveOneOut::is_usable() const { return variances_.size() == rows_.size(); }

Vector LeaveOneOut::errors(VectorView labels) const {
  Vector errors;
  for (const Matrix& inverse : inverses_) {
    const VectorView own = labels.subspan(errors.size(), inverse.rows());
    for (const double solved : core::times(inverse, own)) {
      errors.push_back(solved * variances_[errors.size()]);
    }
  }
  return errors;
}

KernelLikelihood::KernelLikelihood(MatrixView x, RowLists blocks, const TuningOptions& options,
                                   double length_spread, const Execution& execution)
    : options_(options),
      execution_(execution),
      variables_(variables_of(options.variables, x.cols)),
      n_variables_(variables_.back() + 1),
      centers_{0, std::log(0.1), std::log(0.1), std::log(0.05), std::log(0.15)},
      spreads_{1, 1, 1, 1.5, 1.5},
      rows_(std::move(blocks)),
      scratch_(core::worker_count(execution)) {
  const bool poly = options.kernel == KernelType::poly;
  centers_.resize(kFirstLength + (poly ? 1 : n_variables_),
                  log_usual_length(n_variables_, !options.kernel));
  spreads_.resize(centers_.size(), length_spread);
  if (!options.kernel) {
    centers_.resize(centers_.size() + n_variables_, 0);
    spreads_.resize(centers_.size(), 1.25);
    for (Index j = 0; j < x.cols; ++j) {
      if (!is_one_hot(variables_, j)) additive_columns_.push_back(j);
    }
  }
  for (const std::vector<Index>& rows : rows_) blocks_.emplace_back(x, rows);
}

void KernelLikelihood::drop_additive_part() {
  additive_columns_.clear();
  std::fill_n(centers_.begin() + kFirstLength, n_variables_, log_usual_length(n_variables_, false));
}

void KernelLikelihood::center_on_residuals_of(const Kernel& kernel) {
  for (Index j = 0; j < std::ssize(variables_); ++j) {
    centers_[length_of(j)] = std::log(kernel.length_scales[j]);
  }
  centers_[kNoise] = std::log(0.5);
  centers_[kRough] = std::log(0.2);
  spreads_[kAmplitude] = spreads_[kNoise] = 2;
  additive_columns_.clear();
  is_of_residuals_ = true;
}

Index KernelLikelihood::length_of(Index column) const {
  return kFirstLength + (options_.kernel == KernelType::poly ? 0 : variables_[column]);
}

Index KernelLikelihood::factor_of(Index column) const { return length_of(column) + n_variables_; }

// On labels without noise, the search can shrink the amplitude, and kLeastAlpha with it, until the
// kernel's other parts dwarf both.
void KernelLikelihood::describe(const Vector& parameters, RidgeOptions& model) const {
  set_kernel(parameters, model);
  if (options_.alpha) return;
  const Kernel& kernel = model.kernel;
  const double others = kernel.linear_weight * std::ssize(variables_) + kernel.rough_weight +
                        AdditivePart(kernel).total_weight();
  model.alpha = std::max(model.alpha, 0.1 * kLeastAlpha * others);
}

void KernelLikelihood::set_kernel(const Vector& parameters, RidgeOptions& model) const {
  const auto relative = [&](Index k) { return std::exp(parameters[k] - parameters[kAmplitude]); };
  model.alpha = options_.alpha.value_or(relative(kNoise) + kLeastAlpha);
  Kernel& kernel = model.kernel;
  kernel.type = options_.kernel.value_or(KernelType::matern);
  kernel.degree = options_.degree;
  kernel.linear_weight = options_.kernel || is_of_residuals_ ? 0 : relative(kLinear) / n_variables_;
  kernel.rough_weight = options_.kernel ? 0 : relative(kRough);
  kernel.length_scales.resize(variables_.size());
  for (Index j = 0; j < std::ssize(variables_); ++j) {
    kernel.length_scales[j] = options_.length_scale.value_or(std::exp(parameters[length_of(j)]));
  }
  kernel.additive_weights.assign(additive_columns_.empty() ? 0 : variables_.size(), 0.0);
  for (const Index j : additive_columns_) {
    const double shortness = centers_[length_of(j)] - parameters[length_of(j)];
    kernel.additive_weights[j] = relative(kAdditive) / std::ssize(additive_columns_) *
                                 std::exp(parameters[factor_of(j)] + shortness);
  }
}

Covariance KernelLikelihood::covariance_at(const Vector& parameters) const {
  RidgeOptions model;
  set_kernel(parameters, model);
  const double amplitude = std::exp(parameters[kAmplitude]);
  return {std::move(model.kernel), model.alpha, options_.fit_intercept ? 1 / amplitude : 0,
          amplitude};
}

void KernelLikelihood::add_slopes(const BlockSlopes& slopes, double alpha, Vector& gradient) const {
  // The noise is amplitude·alpha. The part of alpha that is fixed, by the caller or as the floor,
  // makes noise that grows with the amplitude; the rest belongs to the noise parameter.
  const double tied_to_amplitude = options_.alpha.value_or(kLeastAlpha);
  gradient[kAmplitude] += slopes.shape + tied_to_amplitude * slopes.alpha;
  gradient[kNoise] += (alpha - tied_to_amplitude) * slopes.alpha;
  gradient[kLinear] += slopes.linear;
  gradient[kRough] += slopes.rough;
  for (Index j = 0; j < std::ssize(variables_) && !options_.length_scale; ++j) {
    gradient[length_of(j)] += slopes.lengths[j];
  }
  for (const Index j : additive_columns_) {
    gradient[kAdditive] += slopes.additive[j];
    gradient[factor_of(j)] += slopes.additive[j];
    gradient[length_of(j)] -= slopes.additive[j];
  }
}

double KernelLikelihood::evaluate(VectorView y, const Vector& parameters, Vector& gradient) {
  const Covariance covariance = covariance_at(parameters);
  std::vector<BlockSlopes> found(blocks_.size());
  core::parallel_for(execution_, std::ssize(blocks_), [&](Index k, int worker) {
    found[k] = blocks_[k].evaluate(covariance, y, scratch_[worker]);
  });
  double value = 0;
  for (Index k = 0; k < std::ssize(gradient); ++k) {
    const double standardised = (parameters[k] - centers_[k]) / spreads_[k];
    value += 0.5 * standardised * standardised;
    gradient[k] = standardised / spreads_[k];
  }
  for (const BlockSlopes& slopes : found) {
    value += slopes.value;
    if (!std::isfinite(value)) return kInfinity;
    add_slopes(slopes, covariance.alpha, gradient);
  }
  return value;
}

LeaveOneOut KernelLikelihood::leave_one_out(const Vector& parameters) {
  const Covariance covariance = covariance_at(parameters);
  std::vector<Matrix> inverses(blocks_.size());
  core::parallel_for(execution_, std::ssize(blocks_), [&](Index k, int worker) {
    inverses[k] = blocks_[k].inverse(covariance, scratch_[worker]);
  });
  return {rows_, std::move(inverses)};
}

Vector KernelLikelihood::maximize(VectorView y, Vector start, double impatience) {
  constexpr int kIterations = 40;
  const Vector labels = standardize(y, options_.fit_intercept);
  if (labels.empty()) return centers_;
  int evaluations = 0;
  const Objective objective = [&](const Vector& parameters, Vector& gradient) {
    core::checkpoint(execution_, "tuning", std::min(evaluations++, kIterations - 1), kIterations);
    return evaluate(labels, parameters, gradient);
  };
  // A smaller gain in the log posterior says little about the width that new rows will get.
  double tolerance = 0.01;
  for (const std::vector<Index>& rows : rows_) tolerance += 1e-4 * std::ssize(rows);
  Vector best = minimize(objective, std::move(start), kIterations, impatience * tolerance);
  core::checkpoint(execution_, "tuning", kIterations, kIterations);
  return best;
}

}  // namespace leaveout::conformal
