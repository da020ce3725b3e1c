// What prediction sets promise, in words.
//
// Given the labels, the rows of one class are exchangeable with a test row of that class, so every
// argument about a stratum holds for a class too.
#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "conformal/calibration/strata.hpp"
#include "conformal/scores/shortfall.hpp"
#include "conformal/sets/state.hpp"
#include "core/checks.hpp"
#include "leaveout/conformal/quantile.hpp"

namespace leaveout::conformal {
namespace {

// `chance` follows "with probability at least".
Guarantee promise_sets(bool per_stratum, bool class_conditional, std::string_view chance) {
  const char* stratum = per_stratum ? " within each stratum" : "";
  const std::string how_often = core::join(" with probability at least ", chance,
                                           ", on average over the training rows and the test row");
  if (class_conditional) {
    return {GuaranteeKind::finite_sample,
            core::join("for each known class", stratum, ", the set of a row of that class holds it",
                       how_often),
            {core::join("given their labels, the training rows and the test row are exchangeable "
                        "within each class",
                        per_stratum ? " of each stratum" : "")}};
  }
  return {GuaranteeKind::finite_sample,
          core::join("each set holds its label", how_often, per_stratum ? "," : "", stratum,
                     "; a set that is full for lack of scores, or for too many rare classes, "
                     "stands for new labels too"),
          {core::join("the training rows and the test row are exchangeable", stratum)}};
}

// By stratum and, for class-conditional sets, by class.
using CountsByGroup = std::map<std::pair<Index, Index>, FoldCounts>;

CountsByGroup count_folds(std::span<const SetCalibration> folds) {
  CountsByGroup counts;
  for (const SetCalibration& fold : folds) {
    const SetCalibration::State& state = fold.state();
    for (Index group = 0; group < state.groups.size(); ++group) {
      const std::span<const Index> rows = state.groups.members(group);
      if (rows.empty()) continue;
      FoldCounts& own = counts[{stratum_at(state.given.strata, rows[0]),
                                state.groups.offset_of(state.given.labels[rows[0]])}];
      own.folds += 1;
      own.scores += static_cast<double>(rows.size());
    }
  }
  return counts;
}

}  // namespace

Guarantee set_guarantee(bool per_stratum, bool class_conditional) {
  return promise_sets(per_stratum, class_conditional, "the confidence level");
}

// One rare class would make a single figure for all levels useless, so this states the formula.
Guarantee cross_set_guarantee(std::span<const SetCalibration> folds, bool is_partition) {
  const bool class_conditional = options_of_folds(folds).class_conditional;
  const Index fold_size = std::ssize(folds[0].state().given.labels);
  bool per_stratum = false;
  bool are_alike = is_partition;
  for (const SetCalibration& fold : folds) {
    per_stratum |= !fold.state().given.strata.empty();
    are_alike &= std::ssize(fold.state().given.labels) == fold_size;
  }
  // Within a group, folds are sure to be equal only if they are single rows.
  are_alike &= fold_size == 1 || !(per_stratum || class_conditional);

  double of_any = 0;
  double of_alike = 0;
  const auto least_scores = static_cast<double>(scores_needed(0.9));
  for (const auto& [group, counts] : count_folds(folds)) {
    // A smaller group keeps its labels at the level that the figure is for.
    if (counts.scores < least_scores) continue;
    of_any = std::max(of_any, counts.shortfall_of_any());
    of_alike = std::max(of_alike, counts.shortfall_of_alike());
  }
  const bool rests_on_alike = are_alike && of_alike < of_any;
  // In ten-thousandths, rounded up.
  const double lost = std::ceil(1e4 * (rests_on_alike ? of_alike : of_any));

  Guarantee guarantee = promise_sets(
      per_stratum, class_conditional,
      core::join("2c − 1 − ", rests_on_alike ? "(1 − V/n)/(V + 1)" : "2(V − 1)/(n + V)",
                 " at the confidence level c, if it is ranked among n scored rows from V folds (",
                 std::max(8000 - lost, 0.0) / 1e4, " for c = 0.9)"));
  guarantee.statement += "; coverage is usually about c, but that is not proven";
  if (rests_on_alike) assume_alike_folds(guarantee, fold_size);
  return guarantee;
}

}  // namespace leaveout::conformal
