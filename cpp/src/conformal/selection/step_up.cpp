// The step-up procedure of Benjamini and Hochberg. It finds the largest k for which at least k of
// the m p-values are at most slope·k, and selects those. The slope is fdr/m, and the correction of
// Benjamini and Yekutieli divides it by 1 + 1/2 + … + 1/m.
//
// A p-value's first rank is the least k at which it passes. Counting the p-values by first rank
// and adding up the counts gives the number that pass at every k, with no sort.
#include "leaveout/conformal/selection.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/checks.hpp"

namespace leaveout::conformal {
namespace {

// The slope is the level over this.
double divisor(Index count, Correction correction) {
  core::require_count("the number of p-values", count, 1, Index{1} << 34);
  double harmonic = 1;
  if (correction == Correction::benjamini_yekutieli) {
    harmonic = 0;
    // Small terms come first, so that none is lost to rounding.
    for (Index k = count; k >= 1; --k) harmonic += 1.0 / static_cast<double>(k);
  }
  return harmonic * static_cast<double>(count);
}

void require_p_values(VectorView p_values) {
  for (Index j = 0; j < std::ssize(p_values); ++j) {
    core::require(p_values[j] >= 0 && p_values[j] <= 1, "p_values contains ", p_values[j],
                  " at row ", j, "; each must lie from 0 to 1");
  }
}

}  // namespace

double selection_slope(Index count, double fdr, Correction correction) {
  core::require_fraction("fdr", fdr);
  return fdr / divisor(count, correction);
}

// The k-th smallest p-value passes from the level p·divisor/k on, and a row is selected as soon as
// its own p-value or a larger one passes.
Vector q_values(VectorView p_values, Correction correction) {
  require_p_values(p_values);
  const Index count = std::ssize(p_values);
  const double factor = divisor(std::max<Index>(count, 1), correction);
  std::vector<std::pair<double, Index>> sorted(count);
  for (Index j = 0; j < count; ++j) sorted[j] = {p_values[j], j};
  std::ranges::sort(sorted);
  Vector levels(count);
  double least = 1;
  for (Index rank = count; rank >= 1; --rank) {
    const auto [p, row] = sorted[rank - 1];
    levels[row] = least = std::min(least, p * factor / static_cast<double>(rank));
  }
  return levels;
}

std::vector<Index> select_rows(VectorView p_values, double fdr, Correction correction) {
  const Index count = std::ssize(p_values);
  // The allowance covers the rounding of the p-value, the level and this quotient.
  const double slope = selection_slope(std::max<Index>(count, 1), fdr, correction) * (1 + 0x1p-49);
  const auto first_rank = [&](double p) { return std::max(std::ceil(p / slope), 1.0); };
  require_p_values(p_values);
  std::vector<Index> passing(count + 1);
  for (Index j = 0; j < count; ++j) {
    const double rank = first_rank(p_values[j]);
    if (rank <= static_cast<double>(count)) ++passing[static_cast<Index>(rank)];
  }
  Index selected = 0;
  for (Index rank = 1; rank <= count; ++rank) {
    passing[rank] += passing[rank - 1];
    if (passing[rank] >= rank) selected = rank;
  }
  std::vector<Index> rows;
  rows.reserve(selected);
  for (Index j = 0; j < count; ++j) {
    if (first_rank(p_values[j]) <= static_cast<double>(selected)) rows.push_back(j);
  }
  return rows;
}

}  // namespace leaveout::conformal
