// The posterior of a kernel's parameters under a Gaussian process on the pilot.
//
// The covariance is constant + amplitude·shape + rough·exp(−4r) + linear·xᵀx′/d + noise·I, for d
// variables. Parameters are the logarithms of the amplitude, noise, linear and rough weights, and
// of each variable's length scale.
#pragma once

#include <vector>

#include "leaveout/conformal/tuning.hpp"

namespace leaveout::conformal {

class KernelLikelihood {
 public:
  // x is scaled, and must outlive this. `length_spread` is the sd of the length scales' prior.
  KernelLikelihood(MatrixView x, const TuningOptions& options, double length_spread,
                   const Execution& execution);

  const Vector& prior_centers() const { return centers_; }
  // The most probable parameters for these labels, searched from `start`.
  Vector maximize(VectorView y, Vector start);
  // Sets the kernel and alpha that the parameters stand for.
  void describe(const Vector& parameters, RidgeOptions& model) const;

  // Minus the log posterior, up to a constant, and its gradient, for standardised y.
  double evaluate(VectorView y, const Vector& parameters, Vector& gradient);

 private:
  // A panel of rows against itself and all later rows: a strip of the lower triangle.
  struct Strip {
    Matrix products;
    Matrix shape;
    Matrix rough;
    Matrix slope;
    Vector gradient;
  };

  void fill_strip(Index index, const Kernel& kernel, MatrixView stretched, View<double> covariance);
  void differentiate_strip(Index index, const Kernel& kernel, MatrixView stretched,
                           MatrixView sensitivity);

  MatrixView x_;
  const TuningOptions& options_;
  Execution execution_;
  std::vector<Index> variables_;
  Index n_variables_;
  Vector centers_;
  Vector spreads_;
  std::vector<Strip> strips_;
};

}  // namespace leaveout::conformal
