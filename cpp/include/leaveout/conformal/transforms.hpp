// Fixed maps of the columns, the labels and pairs of rows. Tuning learns them on a pilot.
#pragma once

#include <limits>

#include "leaveout/matrix.hpp"

// <windows.h> defines a macro of this name.
#pragma push_macro("max")
#undef max

namespace leaveout::conformal {

// x becomes (x − center)/scale, and NaN is first replaced by `fill`. With all three empty, columns
// are used as they are and NaN is an error.
struct Scaling {
  Vector center;
  Vector scale;
  Vector fill;
  // Scaled values are clipped to ±limit, so that a few wild ones cannot swamp a kernel.
  double limit = std::numeric_limits<double>::max();
  // A row is far if some value is more than its column's reach from `fill`, before scaling. Ridge
  // gives such a row little weight, and Huber and SGD none. That depends on the row alone, so the
  // fit still treats all rows alike, and a linear model stays linear. Empty means that no row is.
  //
  // The tuners set it to six times as far as the pilot extends, not counting a few rows that are
  // themselves six times as far as the rest. Those rows take no part in tuning.
  Vector reach = {};
  // Where this is b > 0, the column becomes asinh(x/b) before it is centred and scaled. That is a
  // logarithm for x well above b, and is defined everywhere. Empty means that no column does.
  Vector warp = {};
};

// Standardises numeric columns, and fills them with their medians. `variables` gives each column's
// original variable, numbered from 0 in order; columns that share one are one-hot and stay as they
// are. Empty means that all are numeric.
Scaling fit_scaling(MatrixView x, std::span<const Index> variables = {});
// The same fill, but values that are present stay as they are.
Scaling fit_imputer(MatrixView x, std::span<const Index> variables = {});
Matrix apply_scaling(const Scaling& scaling, MatrixView x);

enum class TargetTransform { identity, log, sqrt, asinh };

// With u = (y − center)/scale, y becomes asinh(u), which is a logarithm for large u and tames heavy
// tails. For the kind `sqrt` it becomes 2·sinh(asinh(u)/2), which is √(2u) for large u. Both rise
// on the whole line. Outside [low, high] the map goes on as a straight line, so that its inverse
// does not explode. A scale of 0 leaves y as it is, whatever the kind.
struct TargetMap {
  double center = 0;
  double scale = 0;
  double low = -std::numeric_limits<double>::max();
  double high = std::numeric_limits<double>::max();
  TargetTransform kind = TargetTransform::asinh;

  double forward(double y) const;
  double inverse(double mapped) const;
};

enum class KernelType { linear, rbf, matern, poly };

// The highest degree of the poly kernel.
inline constexpr Index kMostDegree = 20;

// With r = ‖(x − x′)/length_scales‖, the kernel is linear_weight·xᵀx′ + rough_weight·exp(−4r) plus
//   rbf     exp(−r²/2)
//   matern  (1 + √5·r + 5r²/3)·exp(−√5·r)
// or it is (1 + (x/length_scales)ᵀ(x′/length_scales))^degree for poly, and xᵀx′ for linear.
struct Kernel {
  KernelType type = KernelType::linear;
  // One for all columns, or one for each.
  Vector length_scales = {1.0};
  int degree = 3;
  double linear_weight = 0;
  double rough_weight = 0;
  // Scaled rows. If there are any, the kernel is replaced by its Nyström approximation through
  // them (the linear part stays exact), and time and memory grow linearly with the rows.
  Matrix landmarks;
  // One w for each column, or none. With rbf and matern the kernel gains Σ w·exp(−|x − x′|/2) over
  // the columns. This additive part learns each column's own curve from all the rows.
  Vector additive_weights = {};
};

}  // namespace leaveout::conformal

#pragma pop_macro("max")
