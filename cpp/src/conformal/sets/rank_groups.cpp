// Sorts scored rows into groups, and counts what decides the sets of a stratum in advance.
#include "conformal/sets/rank_groups.hpp"

#include <algorithm>

#include "conformal/calibration/strata.hpp"
#include "core/checks.hpp"
#include "core/statistics.hpp"
#include "leaveout/conformal/quantile.hpp"

namespace leaveout::conformal {

void require_class_labels(std::span<const Index> labels, Index n_classes) {
  core::require_count("the number of classes", n_classes, 1, kMostClasses);
  for (Index i = 0; i < std::ssize(labels); ++i) {
    core::require(labels[i] >= 0 && labels[i] < n_classes, "labels holds ", labels[i], " at row ",
                  i, "; number the classes from 0 to ", n_classes - 1);
  }
}

SetCounts counts_of_groups(std::span<const GroupSize> groups, Index n_classes,
                           bool class_conditional, double confidence_level, double test_weight) {
  require_weights("test_weight", {&test_weight, 1}, 1);
  SetCounts counts{.n_needed = scores_needed(confidence_level)};
  for (const GroupSize& group : groups) counts.n_unknown += group.n_infinite;
  for (Index label = 0; label < n_classes; ++label) {
    const GroupSize& group = groups[class_conditional ? label : 0];
    counts.n_scores.push_back(group.n_scores);
    counts.weights.push_back(group.pool.given_total());
    if (group.infinite_copies >= least_reaching(group.pool, confidence_level, test_weight)) {
      counts.always_in.push_back(label);
    }
  }
  counts.any_label = !class_conditional && !counts.always_in.empty();
  return counts;
}

RankGroups::RankGroups(std::span<const Index> labels, Index n_classes, Strata strata,
                       bool class_conditional, VectorView weights)
    : n_classes_(n_classes),
      class_conditional_(class_conditional),
      labels_(labels.begin(), labels.end()),
      copies_(weights.size()) {
  if (has_weights()) require_weights("weights", weights, std::ssize(labels));
  require_class_labels(labels, n_classes);
  const RowsByStratum scored = rows_by_stratum("strata", strata, std::ssize(labels));
  const Index per_stratum = class_conditional ? n_classes : 1;
  const Index n_groups = (std::ssize(scored) + 1) * per_stratum;
  core::require_memory(128.0 * n_groups, "a group for each stratum and class", "use fewer strata");
  members_.resize(n_groups);
  // The first groups stay empty, for unseen strata.
  Index first = 0;
  for (const auto& [stratum, rows] : scored) {
    first += per_stratum;
    first_groups_[stratum] = first;
    for (const Index row : rows) members_[first + offset_of(labels[row])].push_back(row);
  }
  for (const std::vector<Index>& rows : members_) {
    pools_.push_back(has_weights() ? WholeWeights(core::gather(weights, rows))
                                   : WholeWeights(std::ssize(rows)));
    if (!has_weights()) continue;
    for (const Index row : rows) copies_[row] = pools_.back().copies(weights[row]);
  }
}

void RankGroups::require_test_rows(const TestRows& rows, Index n_test) const {
  require_strata("test_strata", rows.strata, n_test);
  // No rows have no weights either, and answer any question.
  require_test_weights(labels_.empty() ? !rows.weights.empty() : has_weights(), rows.weights,
                       n_test);
}

Index RankGroups::first_group(Index stratum) const {
  const auto found = first_groups_.find(stratum);
  return found == first_groups_.end() ? 0 : found->second;
}

SetCounts RankGroups::counts(double confidence_level, Index stratum, double test_weight,
                             std::span<const Index> unknown_classes) const {
  require_stratum(stratum);
  std::vector<bool> is_unknown(n_classes_);
  for (const Index label : unknown_classes) is_unknown.at(label) = true;
  std::vector<GroupSize> sizes(class_conditional_ ? n_classes_ : 1);
  const Index first = first_group(stratum);
  for (Index k = 0; k < std::ssize(sizes); ++k) {
    sizes[k].n_scores = std::ssize(members_[first + k]);
    sizes[k].pool = pools_[first + k];
    for (const Index row : members_[first + k]) {
      if (!is_unknown[labels_[row]]) continue;
      ++sizes[k].n_infinite;
      sizes[k].infinite_copies += copies(row);
    }
  }
  return counts_of_groups(sizes, n_classes_, class_conditional_, confidence_level, test_weight);
}

}  // namespace leaveout::conformal
