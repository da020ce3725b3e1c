// The posterior of a kernel's parameters under a Gaussian process on the pilot.
//
// Kernel ridge predicts as a Gaussian process does, with alpha as the ratio of noise to amplitude.
// So the process's marginal likelihood, times priors that keep a small pilot from overfitting, can
// choose the kernel and alpha. For d variables, the covariance of the labels is
//
//   constant + amplitude·shape + rough·exp(−4r) + linear·xᵀx′/d + noise·I.
//
// The shape is the Matérn, RBF or polynomial kernel, and r is the distance between two rows after
// each column is divided by its length scale, which gives the `stretched` rows. The rough and
// linear terms are there only if the caller names no kernel. The parameters are the logarithms of
// the amplitude, noise, linear and rough weights and of the length scales, and each has a normal
// prior.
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
  // A strip of the covariance's lower triangle: kPanel rows against themselves and all later rows.
  // Each strip is one task for a thread.
  struct Strip {
    // For each pair of rows: xᵀx′, the shape, exp(−4r), and the factor that the derivatives in the
    // length scales share.
    Matrix products;
    Matrix shape;
    Matrix rough;
    Matrix slope;
    // This strip's share of the gradient.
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
