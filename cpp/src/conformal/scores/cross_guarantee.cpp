// The level that CV+ proves. leaveout/conformal/cross.hpp gives the two shortfalls.
//
// The second compares the folds with one more fold of the same size that holds the test row. Within
// a stratum, such a fold exists only if the folds are single rows.
#include <algorithm>
#include <map>

#include "conformal/calibration/strata.hpp"
#include "conformal/scores/shortfall.hpp"
#include "conformal/scores/state.hpp"
#include "core/checks.hpp"
#include "leaveout/conformal/cross.hpp"

namespace leaveout::conformal {

Guarantee cross_guarantee(std::span<const SplitCalibration> folds, bool is_partition) {
  core::require_count("the number of folds", std::ssize(folds), 1, kMostFolds);
  const auto size_of = [](const SplitCalibration& fold) {
    return std::ssize(fold.state().given.from_high);
  };
  std::map<Index, FoldCounts> strata;
  bool per_stratum = false;
  bool are_alike = is_partition;
  for (const SplitCalibration& fold : folds) {
    const Strata own = fold.state().given.strata;
    per_stratum |= !own.empty();
    are_alike &= size_of(fold) == size_of(folds[0]) && (own.empty() || own.size() == 1);
    for (const auto& [stratum, rows] : rows_by_stratum("strata", own, size_of(fold))) {
      strata[stratum].folds += rows.empty() ? 0 : 1;
      strata[stratum].scores += static_cast<double>(rows.size());
    }
  }
  double shortfall = 0;
  bool rests_on_alike_folds = false;
  for (const auto& [stratum, counts] : strata) {
    if (counts.scores == 0) continue;
    const double for_any = counts.shortfall_of_any();
    const double for_alike = are_alike ? counts.shortfall_of_alike() : kInfinity;
    rests_on_alike_folds |= for_alike < for_any;
    shortfall = std::max(shortfall, std::min(for_any, for_alike));
  }
  // In ten-thousandths, rounded up.
  const double lost = std::ceil(1e4 * shortfall);

  Guarantee guarantee = coverage_guarantee(per_stratum);
  guarantee.statement = core::join(
      "at the confidence level c, each interval holds its label with probability at least 2c − 1",
      lost > 0 ? core::join(" − ", lost / 1e4) : "", " (", std::max(8000 - lost, 0.0) / 1e4,
      " for c = 0.9), on average over the training rows and the test row",
      per_stratum ? ", within each stratum" : "",
      "; it is usually about c, but that is not proven, for one side or for two");
  if (rests_on_alike_folds) assume_alike_folds(guarantee, size_of(folds[0]));
  return guarantee;
}

void assume_alike_folds(Guarantee& guarantee, Index fold_size) {
  if (fold_size > 1) {
    guarantee.assumptions.emplace_back("the rows are drawn independently from one distribution");
  }
  guarantee.assumptions.emplace_back(
      "the fit ignores the order of its rows, or else the folds are random and this is an average "
      "over them");
}

}  // namespace leaveout::conformal
