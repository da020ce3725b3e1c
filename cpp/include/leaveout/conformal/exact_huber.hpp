// Exact full conformal intervals for linear and kernel Huber regression, from one fit.
//
// The score. Let e be a row's residual in the Huber fit that includes the test row, and h its
// leverage in ridge regression on the same rows, with the same kernel and alpha. With noise scale
// σ,
//
//   p = 1/√max(1 − h, 1e-8),      score = (p·min(|e|, ε) + max(|e| − ε, 0)/p)/σ.
//
// That is close to the row's studentised leave-one-out residual, and is ridge's score if ε = ∞. A
// row that lies r > 1 times the scaling's reach away is in neither fit. Its p is 1, and its σ is
// multiplied by r·min(r, 1000). The kernel includes the diagonal that huber.hpp adds, which shows
// only if alpha is tiny. All of this treats training and test rows alike.
//
// The walk. The test row acts on the fit only through its pull u, its residual clipped to ±ε, and
// the fit is piecewise linear in u. Following it from u = 0 to ε gives, for each training row, the
// last label at which that row scores at least as much as the test row. The upper end is the k-th
// smallest of those labels, and the lower end is found likewise. The interval contains the full
// conformal set, and is its hull if each row's score crosses the test row's only once.
//
// One side. A residual that points away from the wanted side scores 0, and only that side is
// walked. So a bound never lies beyond the prediction, which matters only at levels near ½ or
// below.
//
// The fallback. If the solver did not converge, or the fit is not unique somewhere on the walk, or
// the walk loses its digits, the stability bound of huber.hpp is applied to the same score. That
// interval is wider, and contains the same set.
//
// Each end is moved outward by 1e-7 of the width, and by more if the system is ill-conditioned, so
// that rounding loses no tied label.
#pragma once

#include <memory>

#include "leaveout/conformal/prepared.hpp"

namespace leaveout::conformal {

// A fit made ready for intervals, which costs about two Newton steps. Threads, copies and the
// lifetime of the fit are as in prepared.hpp.
class PreparedExactHuber {
 public:
  // `y` holds the labels that were fitted. Empty `training_noise_scales` mean 1. No span is kept.
  PreparedExactHuber(const HuberFit& fit, VectorView y, Strata training_strata = {},
                     VectorView training_noise_scales = {}, const Execution& execution = {});
  PreparedExactHuber(const HuberFit&& fit, VectorView y, Strata training_strata = {},
                     VectorView training_noise_scales = {},
                     const Execution& execution = {}) = delete;

  // With the weights of a shift, one for each training row; see weights.hpp.
  PreparedExactHuber(const HuberFit& fit, VectorView y, Strata training_strata,
                     VectorView training_noise_scales, VectorView training_weights,
                     const Execution& execution);
  PreparedExactHuber(const HuberFit&& fit, VectorView y, Strata training_strata,
                     VectorView training_noise_scales, VectorView training_weights,
                     const Execution& execution) = delete;

  // The request has no training strata or weights. An interval is infinite where its stratum has
  // too few scores. The few training rows that can decide an interval are remembered, up to
  // kMostPreparedBytes, so that only the first calls at a level look at all rows.
  Matrix predict_interval(MatrixView x, const IntervalRequest& request = {},
                          const Execution& execution = {}) const;

  // Each training row's score without a test row, with the sign of its residual.
  Vector training_scores() const;

 private:
  struct Contents;
  const Contents& contents() const;

  std::shared_ptr<const Contents> contents_;
};

// As tune_huber, but for these intervals, which pay for no bound: it takes the kernel and alpha
// from tune_ridge on the pilot less its wild labels, and ε from the spread of the scores. It
// ignores `count_bound`.
HuberOptions tune_exact_huber(MatrixView x_pilot, VectorView y_pilot, Index n_samples,
                              const HuberTuningOptions& options = {},
                              const Execution& execution = {});

}  // namespace leaveout::conformal
