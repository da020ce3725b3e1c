// Sorts scored rows into groups, and counts what decides the sets of a stratum in advance.
#include "conformal/sets/rank_groups.hpp"

#include <algorithm>

#include "conformal/calibration/strata.hpp"
#include "core/checks.hpp"
#include "leaveout/conformal/quantile.hpp"

namespace leaveout::conformal {

RankGroups::RankGroups(std::span<const Index> labels, Index n_classes, Strata strata,
                       bool class_conditional)
    : n_classes_(n_classes),
      class_conditional_(class_conditional),
      labels_(labels.begin(), labels.end()) {
  core::require_count("the number of classes", n_classes, 1, kMostClasses);
  for (Index i = 0; i < std::ssize(labels); ++i) {
    core::require(labels[i] >= 0 && labels[i] < n_classes, "labels holds ", labels[i], " at row ",
                  i, "; number the classes from 0 to ", n_classes - 1);
  }
  const RowsByStratum scored = rows_by_stratum("strata", strata, std::ssize(labels));
  const Index per_stratum = class_conditional ? n_classes : 1;
  const Index n_groups = (std::ssize(scored) + 1) * per_stratum;
  core::require_memory(64.0 * n_groups, "a group for each stratum and class", "use fewer strata");
  members_.resize(n_groups);
  // The first groups stay empty, for unseen strata.
  Index first = 0;
  for (const auto& [stratum, rows] : scored) {
    first += per_stratum;
    first_groups_[stratum] = first;
    for (const Index row : rows) members_[first + offset_of(labels[row])].push_back(row);
  }
}

Index RankGroups::first_group(Index stratum) const {
  const auto found = first_groups_.find(stratum);
  return found == first_groups_.end() ? 0 : found->second;
}

Index RankGroups::least_to_keep(Index group, double confidence_level) const {
  const Index n = std::ssize(members_[group]);
  return n + 1 - conformal_rank(n, confidence_level);
}

SetCounts RankGroups::counts(double confidence_level, Index stratum,
                             std::span<const Index> unknown_classes) const {
  std::vector<bool> is_unknown(n_classes_);
  for (const Index label : unknown_classes) is_unknown.at(label) = true;
  SetCounts counts{.n_needed = scores_needed(confidence_level)};
  const Index first = first_group(stratum);
  Index n_infinite = 0;
  for (Index label = 0; label < n_classes_; ++label) {
    const Index group = first + offset_of(label);
    if (class_conditional_ || label == 0) {
      n_infinite = std::ranges::count_if(
          members_[group], [&](Index row) -> bool { return is_unknown[labels_[row]]; });
      counts.n_unknown += n_infinite;
    }
    counts.n_scores.push_back(std::ssize(members_[group]));
    if (n_infinite >= least_to_keep(group, confidence_level)) counts.always_in.push_back(label);
  }
  counts.any_label = !class_conditional_ && !counts.always_in.empty();
  return counts;
}

}  // namespace leaveout::conformal
