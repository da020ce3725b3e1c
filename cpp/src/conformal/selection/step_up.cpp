// From p-values to a selection, and what is proven about it.
#include "leaveout/conformal/selection.hpp"

#include <algorithm>
#include <cmath>

#include "core/checks.hpp"

namespace leaveout::conformal {

double selection_slope(Index count, double fdr, Correction correction) {
  core::require_fraction("fdr", fdr);
  core::require_count("the number of p-values", count, 1, Index{1} << 34);
  double harmonic = 1;
  if (correction == Correction::benjamini_yekutieli) {
    harmonic = 0;
    for (Index k = count; k >= 1; --k) harmonic += 1.0 / static_cast<double>(k);
  }
  return fdr / (harmonic * static_cast<double>(count));
}

std::vector<Index> select_rows(VectorView p_values, double fdr, Correction correction) {
  const Index count = std::ssize(p_values);
  // The allowance covers the rounding of the p-value, the level and this quotient.
  const double slope = selection_slope(std::max<Index>(count, 1), fdr, correction) * (1 + 0x1p-49);
  const auto first_rank = [&](double p) { return std::max(std::ceil(p / slope), 1.0); };
  // Counting the ranks at which p-values first pass takes the place of a sort.
  std::vector<Index> passing(count + 1);
  for (Index j = 0; j < count; ++j) {
    core::require(p_values[j] >= 0 && p_values[j] <= 1, "p_values contains ", p_values[j],
                  " at row ", j, "; each must lie from 0 to 1");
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

Guarantee selection_guarantee(PValueKind kind, Correction correction) {
  Guarantee guarantee;
  guarantee.assumptions = {"the training and test rows are independent draws from one distribution",
                           "the threshold and the level were fixed beforehand"};
  if (kind == PValueKind::approximate) {
    guarantee.statement =
        "nothing is proven: the p-values rest on an approximate stability bound; split p-values "
        "have a proof";
  } else if (kind == PValueKind::valid && correction == Correction::benjamini_hochberg) {
    guarantee.statement =
        "each p-value is valid, but no proof is known that Benjamini-Hochberg controls their "
        "false discovery rate; the Benjamini-Yekutieli correction has one";
  } else {
    guarantee.kind = GuaranteeKind::finite_sample;
    guarantee.statement =
        "the share of wrong picks among the selected rows is at most the level, on average over "
        "the training and test rows";
  }
  return guarantee;
}

}  // namespace leaveout::conformal
