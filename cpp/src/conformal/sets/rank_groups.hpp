// The groups of scored rows that trial labels are ranked in, and the rule that keeps a label.
// leaveout/conformal/sets.hpp defines both. Nothing here depends on how rows are scored.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "leaveout/conformal/sets.hpp"

namespace leaveout::conformal {

inline constexpr Index kMostClasses = 100'000;

void require_class_labels(std::span<const Index> labels, Index n_classes);

// A label is kept if at least this many of the scored rows reach its score: n + 1 − k.
Index least_reaching(Index n_scores, double confidence_level);
inline double p_value_of(Index n_scores, Index n_reaching) {
  return static_cast<double>(1 + n_reaching) / static_cast<double>(1 + n_scores);
}

struct GroupSize {
  Index n_scores = 0;
  Index n_infinite = 0;
};

// From the groups of one stratum: one for each class if class-conditional, and otherwise one.
SetCounts counts_of_groups(std::span<const GroupSize> groups, Index n_classes,
                           bool class_conditional, double confidence_level);

class RankGroups {
 public:
  RankGroups() = default;
  // Checks its arguments, which have an entry for each training row. Rows whose stratum is
  // kUnscored join no group.
  RankGroups(std::span<const Index> labels, Index n_classes, Strata strata, bool class_conditional);

  Index size() const { return std::ssize(members_); }
  // The rows of a group, in increasing order. There may be none.
  std::span<const Index> members(Index group) const { return members_[group]; }

  // The groups of a stratum are consecutive. Any stratum has them: an unseen one's are empty.
  Index first_group(Index stratum) const;
  Index offset_of(Index label) const { return class_conditional_ ? label : 0; }
  Index group_of(Index stratum, Index label) const {
    return first_group(stratum) + offset_of(label);
  }

  Index least_to_keep(Index group, double confidence_level) const {
    return least_reaching(std::ssize(members_[group]), confidence_level);
  }
  double p_value(Index group, Index n_reaching) const {
    return p_value_of(std::ssize(members_[group]), n_reaching);
  }

  // The scored rows of `unknown_classes` are those that score +∞.
  SetCounts counts(double confidence_level, Index stratum,
                   std::span<const Index> unknown_classes = {}) const;

 private:
  Index n_classes_ = 0;
  bool class_conditional_ = false;
  std::vector<Index> labels_;
  std::map<Index, Index> first_groups_;
  std::vector<std::vector<Index>> members_;
};

// Checks the request, and returns empty sets of its shape.
LabelSets empty_sets(const SetRequest& request, Index n_test, Index n_classes);

// Whether the row has one at any level.
bool has_empty_set(const LabelSets& sets, Index row);
// Puts `predicted` into each of the row's sets that is empty. Threads may fill different rows.
void fill_empty_sets(LabelSets& sets, Index row, Index predicted);

}  // namespace leaveout::conformal
