// Intervals for a program that asks the same fit again and again, as a server does.
//
// The free functions work through all training rows on every call. A prepared object keeps what
// they find that does not depend on the test rows, when a call first needs it, and gives the same
// answers bit for bit. Any number of threads may use one at once, and so may a forked process.
// Copies share what is kept.
//
// It reads the fit that it was made for, which must outlive it and stay as it is.
#pragma once

#include <memory>

#include "leaveout/conformal/distribution.hpp"
#include "leaveout/conformal/huber.hpp"
#include "leaveout/conformal/ridge.hpp"

namespace leaveout::conformal {

// Besides a few numbers for each training row and a copy of a kernel's points, a prepared object
// keeps no more than this. What finds no room is worked out again on each call.
inline constexpr Index kMostPreparedBytes = 64'000'000;

class PreparedRidge {
 public:
  // The strata are copied.
  explicit PreparedRidge(const RidgeFit& fit, Strata training_strata = {},
                         Index most_bytes = kMostPreparedBytes);
  explicit PreparedRidge(const RidgeFit&& fit, Strata training_strata = {},
                         Index most_bytes = kMostPreparedBytes) = delete;

  // With the weights of a shift, one for each training row; see weights.hpp. They are not kept.
  PreparedRidge(const RidgeFit& fit, Strata training_strata, VectorView training_weights,
                Index most_bytes = kMostPreparedBytes);
  PreparedRidge(const RidgeFit&& fit, Strata training_strata, VectorView training_weights,
                Index most_bytes = kMostPreparedBytes) = delete;

  // As the function in ridge.hpp, except that the request has no training strata or weights.
  Matrix predict_interval(MatrixView x, const IntervalRequest& request = {},
                          const Execution& execution = {}) const;

  // The exact distribution, which reads the fit as this object does. x is copied, and the request's
  // levels and side are ignored. A quantile costs what an interval does. Every other question takes
  // a dot product for each pair of a scored row and a test row. It takes no weights.
  Distribution predict_distribution(MatrixView x, const IntervalRequest& request = {}) const;

  struct Kept;

 private:
  std::shared_ptr<const Kept> kept_;
};

// The intervals that stable.hpp gives for a Huber fit.
class PreparedLeaveOneOut {
 public:
  // The residuals are y − predict(fit, x), for all training rows. All three spans are copied.
  PreparedLeaveOneOut(const HuberFit& fit, VectorView residuals, Strata training_strata = {},
                      VectorView training_noise_scales = {}, Index most_bytes = kMostPreparedBytes);
  PreparedLeaveOneOut(const HuberFit&& fit, VectorView residuals, Strata training_strata = {},
                      VectorView training_noise_scales = {},
                      Index most_bytes = kMostPreparedBytes) = delete;

  // As stable_intervals, except that the request has no training strata.
  Matrix predict_interval(MatrixView x, const IntervalRequest& request = {},
                          const Execution& execution = {}) const;

  struct Kept;

 private:
  std::shared_ptr<const Kept> kept_;
};

}  // namespace leaveout::conformal
