// What every interval method needs around its own mathematics.
#pragma once

#include <limits>
#include <map>
#include <string_view>
#include <vector>

#include "leaveout/conformal/calibration.hpp"

namespace leaveout::conformal {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
// The share of the width by which each end moves outward, so that rounding loses no tied label.
inline constexpr double kTieSlack = 1e-7;

void require_levels(VectorView confidence_levels);
// Empty, or a stratum or kUnscored for each row.
void require_strata(std::string_view name, Strata strata, Index n_rows);

// Checks the strata, and lists the rows of each in increasing order. Unscored rows are left out.
using RowsByStratum = std::map<Index, std::vector<Index>>;
RowsByStratum rows_by_stratum(std::string_view name, Strata strata, Index n_rows);

// The training rows that give scores in one stratum, and the test rows that are ranked among them.
struct Stratum {
  std::vector<Index> scored;
  std::vector<Index> test;
};

// Checks the request, and returns the strata that have both scored and test rows.
std::vector<Stratum> group_strata(const IntervalRequest& request, Index n_training, Index n_test);

// Checks all of the request but its training strata.
void require_test_rows(const IntervalRequest& request, Index n_test);
// The same for a prepared object, which has its own training strata and refuses others.
void require_prepared_request(const IntervalRequest& request, Index n_test);

// (−∞, ∞) for every test row and level.
Matrix infinite_intervals(const IntervalRequest& request, Index n_test);

// Empty, or one finite value above 0 for each row.
void require_noise_scales(std::string_view name, VectorView scales, Index rows);
inline double scale_at(VectorView scales, Index row) { return scales.empty() ? 1.0 : scales[row]; }

}  // namespace leaveout::conformal
