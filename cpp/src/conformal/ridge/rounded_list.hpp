// A shortlist in single precision, for test rows whose ρ are so small that little is lost by it.
// shortlist.hpp defines the words.
//
// With many training rows, each value is its row's t_i plus a small correction, and the t_i of a
// shortlist are all near the k-th, called the unit. Only the difference from the unit is computed
// in single precision, so its error is a tiny share of something small. Let r bound every |ρ|. With
// u = 2⁻²⁴ and |δ| at most the unit, a value's error in units is below the sum of
//
//   4·(size + 3)·u·r   from the dot product, whose terms' sizes add up to at most r;
//   100·u·r            from the polynomial, since all of its terms are below 25·r;
//   2·r³               from the powers of ρ that it leaves out.
//
// A k-th smallest value moves no further than the values do. A list is made only if that sum is at
// most kMostRoundingError, which is well inside the slack that every end gets anyway.
#pragma once

#include "conformal/calibration/strata.hpp"
#include "conformal/ridge/shortlist.hpp"
#include "kernels/ends.hpp"

namespace leaveout::conformal {

inline constexpr double kMostRoundingError = kTieSlack / 2;

struct RoundedList {
  // A value is unit·(1 + its curve at ρ).
  double unit = 0;
  // By listed row: its curves, and its direction/√(1 − h).
  std::vector<kernels::EndCurves> curves;
  std::vector<float> directions;

  Index bytes() const { return core::bytes_of(curves) + core::bytes_of(directions); }
};

// For both ends, and z of this length in the primal form; only there is ‖z‖² the leverage. It
// depends on the fit and the list alone, so a test row gets the same interval in any batch.
bool can_be_rounded(const Shortlist& shortlist, double shift, Index size);

RoundedList round_list(const Shortlist& shortlist, double shift,
                       std::span<const double* const> directions, Index size);

}  // namespace leaveout::conformal
