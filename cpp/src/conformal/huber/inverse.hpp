// The inverse of Λ + Σ weights[i]·x_i·x_iᵀ, in factors, with an estimate of its rounding error.
#pragma once

#include <optional>

#include "conformal/huber/problem.hpp"

namespace leaveout::conformal {

struct Inverse {
  // The inverse is upper·lower, and these two are each other's transposes.
  Matrix lower;
  Matrix upper;
  // Of the matrix itself.
  Vector diagonal;
  // The error to allow for in xᵀA⁻¹x′, as a share of the product of the two rows' curved norms.
  double doubt = 0;

  Vector solve(VectorView x) const;
  // solved = A⁻¹x for each row of a panel, and squares = xᵀA⁻¹x. `scratch` has the panel's size.
  void solve_panel(const double* panel, double* scratch, double* solved, double* squares) const;
  // ‖x_i‖_{A⁻¹} for each training row.
  Vector training_norms(const HuberProblem& problem, const Execution& execution) const;
};

// Empty if the matrix is singular or overflows.
std::optional<Inverse> invert_curvature(const HuberProblem& problem, VectorView weights,
                                        const Execution& execution);

}  // namespace leaveout::conformal
