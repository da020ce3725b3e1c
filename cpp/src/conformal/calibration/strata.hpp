// What every interval method needs around its own mathematics.
#pragma once

#include <cmath>
#include <limits>
#include <map>
#include <string_view>
#include <vector>

#include "leaveout/conformal/calibration.hpp"

namespace leaveout::conformal {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();
// The share of the width by which each end moves outward, so that rounding loses no tied label.
inline constexpr double kTieSlack = 1e-7;

void require_levels(VectorView confidence_levels);
// Empty, or a stratum or kUnscored for each row.
void require_strata(std::string_view name, Strata strata, Index n_rows);
// The same for one stratum.
void require_stratum(Index stratum);

// A number from 0 on for each row.
void require_groups(std::span<const Index> groups);

inline Index stratum_at(Strata strata, Index row) { return strata.empty() ? 0 : strata[row]; }

// Checks the strata, and lists the rows of each in increasing order. Unscored rows are left out.
using RowsByStratum = std::map<Index, std::vector<Index>>;
RowsByStratum rows_by_stratum(std::string_view name, Strata strata, Index n_rows);

// The training rows that give scores in one stratum, and the test rows that are ranked among them.
struct Stratum {
  std::vector<Index> scored;
  std::vector<Index> test;
};

// Checks the request, which has no weights. Returns the strata that have scored and test rows.
std::vector<Stratum> group_strata(const IntervalRequest& request, Index n_training, Index n_test);

// Checks all of the request but its training rows. `has_weights` says whether those have any.
void require_test_rows(const IntervalRequest& request, Index n_test, bool has_weights);
// The same for a prepared object, which has its own training strata and weights.
void require_prepared_request(const IntervalRequest& request, Index n_test,
                              bool has_weights = false);

// (−∞, ∞) for every test row and level.
Matrix infinite_intervals(Index n_levels, Index n_test);
Matrix infinite_intervals(const IntervalRequest& request, Index n_test);

// −1 for the lower side, and otherwise 1.
inline double sign_of(Side side) { return side == Side::lower ? -1 : 1; }
// A residual as the side ranks it: the higher, the worse.
inline double toward(Side side, double residual) {
  return side == Side::both ? std::abs(residual) : sign_of(side) * residual;
}
// Makes the ends that the side leaves open infinite, in one test row's ends.
void open_other_side(Side side, std::span<double> ends);

// Empty, or one finite value above 0 for each row.
void require_noise_scales(std::string_view name, VectorView scales, Index rows);
inline double scale_at(VectorView scales, Index row) { return scales.empty() ? 1.0 : scales[row]; }

}  // namespace leaveout::conformal
