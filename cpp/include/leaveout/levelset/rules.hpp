// MLSA under 0-1 loss over classes of rules that are too large to list. See sets.hpp.
//
// A cut is the midpoint of two neighbouring distinct values of a column, so it depends on X alone.
// A rule predicts 1 inside a region and 0 outside, or the reverse. Every class has the two constant
// rules once each. Losses come from prefix sums, and only rules in a level set ever vote.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "leaveout/execution.hpp"
#include "leaveout/levelset/sets.hpp"

namespace leaveout::levelset {

// Per column, for intervals and pairs. A column that has more gets cuts at its quantiles.
inline constexpr Index kMostCuts = 256;
inline constexpr Index kMostRules = 100'000'000'000;
inline constexpr Index kMostRuleRows = 500'000'000;

enum class RuleClass {
  stumps,     // One side of a cut, for every cut of every column.
  intervals,  // Those, and what lies between two cuts of one column.
  pairs       // Those, and the four quadrants of two cuts on different columns.
};

struct RuleOptions {
  RuleClass rule_class = RuleClass::stumps;
  // The automatic and theory steps are both 1.
  Tolerances tolerances;
};

// Enough to enumerate the level sets again, which may hold billions of rules.
struct RuleModel {
  RuleClass rule_class = RuleClass::stumps;
  Index n_rows = 0;
  Index n_positives = 0;
  Index best_loss = 0;
  Vector tolerances;
  // Column j has the ascending cuts [offsets[j], offsets[j + 1]). Stumps keep only those in use.
  std::vector<Index> offsets;
  Vector cuts;
  // For each cut, the labels 1 less the labels 0 among the rows below it.
  std::vector<Index> balances;
  // Pairs (j, k) of columns that have rules in a level set, flattened; j = k is one column.
  std::vector<Index> groups;
  // For pairs only: the labels, and the number of cuts below each value, column after column.
  std::vector<std::uint8_t> labels;
  std::vector<std::uint16_t> bins;
};

struct RuleResult : Summary {
  std::vector<std::uint8_t> loo_predictions;
  RuleModel model;
};

// Labels are 0 and 1. Ties go to 0.
RuleResult mlsa_rules(MatrixView x, std::span<const std::uint8_t> y,
                      const RuleOptions& options = {}, const Execution& execution = {});
std::vector<std::uint8_t> predict(const RuleModel& model, MatrixView x,
                                  const Execution& execution = {});

}  // namespace leaveout::levelset
