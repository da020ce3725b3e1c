// The groups of scored rows that trial labels are ranked in, and the rule that keeps a label.
// leaveout/conformal/sets.hpp defines both. Nothing here depends on how rows are scored.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "conformal/calibration/whole_weights.hpp"
#include "leaveout/conformal/score_calibration.hpp"
#include "leaveout/conformal/sets.hpp"

namespace leaveout::conformal {

inline constexpr Index kMostClasses = 100'000;

void require_class_labels(std::span<const Index> labels, Index n_classes);

// A label is kept if at least this many of the scored rows' copies reach its score: n + 1 − k.
inline Index least_reaching(const WholeWeights& pool, double confidence_level, double test_weight) {
  return pool.total() + 1 - pool.rank(confidence_level, test_weight);
}

struct GroupSize {
  Index n_scores = 0;
  Index n_infinite = 0;
  WholeWeights pool;
  Index infinite_copies = 0;
};

// From the groups of one stratum: one for each class if class-conditional, and otherwise one.
SetCounts counts_of_groups(std::span<const GroupSize> groups, Index n_classes,
                           bool class_conditional, double confidence_level, double test_weight);

class RankGroups {
 public:
  RankGroups() = default;
  // Checks its arguments, which have an entry for each training row. Rows whose stratum is
  // kUnscored join no group. `weights` may be empty.
  RankGroups(std::span<const Index> labels, Index n_classes, Strata strata, bool class_conditional,
             VectorView weights);

  Index size() const { return std::ssize(members_); }
  // The rows of a group, in increasing order. There may be none.
  std::span<const Index> members(Index group) const { return members_[group]; }

  // The groups of a stratum are consecutive. Any stratum has them: an unseen one's are empty.
  Index first_group(Index stratum) const;
  Index offset_of(Index label) const { return class_conditional_ ? label : 0; }
  Index group_of(Index stratum, Index label) const {
    return first_group(stratum) + offset_of(label);
  }

  bool has_weights() const { return !copies_.empty(); }
  // whole_weights.hpp defines both.
  Index copies(Index row) const { return copies_at(copies_, row); }
  const WholeWeights& pool(Index group) const { return pools_[group]; }
  void require_test_rows(const TestRows& rows, Index n_test) const;

  // The scored rows of `unknown_classes` are those that score +∞.
  SetCounts counts(double confidence_level, Index stratum, double test_weight,
                   std::span<const Index> unknown_classes) const;

 private:
  Index n_classes_ = 0;
  bool class_conditional_ = false;
  std::vector<Index> labels_;
  std::map<Index, Index> first_groups_;
  std::vector<std::vector<Index>> members_;
  std::vector<WholeWeights> pools_;
  std::vector<Index> copies_;
};

// Checks the request, and returns empty sets of its shape.
LabelSets empty_sets(const SetRequest& request, Index n_test, Index n_classes);

// Whether the row has one at any level.
bool has_empty_set(const LabelSets& sets, Index row);
// Puts `predicted` into each of the row's sets that is empty. Threads may fill different rows.
void fill_empty_sets(LabelSets& sets, Index row, Index predicted);

}  // namespace leaveout::conformal
