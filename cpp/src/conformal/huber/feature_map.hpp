// Turns each kernel into explicit features with a plain ridge penalty, which is all that the solver
// and the bounds know. problem.hpp defines the words.
//
//   linear     The features are the scaled columns.
//   row space  Linear, with over 512 columns and fewer rows. The whitener is an orthonormal basis
//              of the training rows' span, and the features are coordinates in it. The fit's `rows`
//              are factored as in row_space.hpp. A test row also has a part outside the span.
//   landmarks  The raw features are the kernel's values at the landmarks. The whitener, the inverse
//              Cholesky factor of their penalty matrix, turns them into the features.
//   dual       Every training row is a landmark. Their features are then the rows of the Cholesky
//              factor of the kernel matrix. A test row also has a part outside their span.
#pragma once

#include "conformal/features/features.hpp"
#include "leaveout/conformal/huber.hpp"

namespace leaveout::conformal {

// See HuberProblem::nugget.
inline constexpr double kNugget = 1e-9;

inline bool is_linear(const HuberOptions& options) {
  return options.kernel.type == KernelType::linear;
}
inline bool is_dual(const HuberOptions& options) {
  return !is_linear(options) && options.kernel.landmarks.rows() == 0;
}
// The plain form keeps more digits, so it serves wide data too while it is cheap.
inline bool is_wide(const HuberOptions& options, Index n_training, Index cols) {
  return is_linear(options) && cols > n_training && cols > 512;
}
// A wide fit may also be in the plain linear form, as all were in format version 1.
inline bool in_row_space(const HuberFit& fit) {
  return is_linear(fit.options) && fit.rows.rows() > 0;
}

// The number of raw features. Only in the row space are there fewer after whitening.
Index feature_count(const HuberOptions& options, Index n_training, Index cols);

inline bool is_whitened(const HuberFit& fit) {
  return !is_linear(fit.options) || in_row_space(fit);
}
// The weights of the raw features.
Vector raw_weights(const HuberFit& fit);

// Sets the features of the training rows x, and whatever maps other rows to theirs.
void set_features(HuberFit& fit, MatrixView x, const Execution& execution);
// Sets the whitener again and, if the fit keeps its rows, the features.
void refactorise(HuberFit& fit, const Execution& execution);

// A fit's features for the rows of x. Both must outlive it.
class FeatureMap {
 public:
  // If `predictions` has a place for each row of x, a row's is written along with its features.
  FeatureMap(const HuberFit& fit, MatrixView x, std::span<double> predictions = {});

  // Writes the predictions of at most kPanel rows, and throws if one overflows.
  void predict(std::span<const Index> rows) const;

  // As a PanelSource writes.
  void operator()(std::span<const Index> rows, double* panel, double* outside) const;

 private:
  // Before whitening: the intercept's 1, and then columns or kernel values.
  void fill_raw(const Matrix& scaled, double* panel) const;
  // The linear kernel needs no `raw` panel.
  void predict(std::span<const Index> rows, const Matrix& scaled, const double* raw) const;

  const HuberFit& fit_;
  MatrixView x_;
  Features explicit_;
  KernelValues dual_;
  std::span<double> predictions_;
  Vector raw_weights_;
};

}  // namespace leaveout::conformal
