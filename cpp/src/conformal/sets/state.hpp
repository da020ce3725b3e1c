// What a SetCalibration holds.
#pragma once

#include "conformal/sets/rank_groups.hpp"
#include "leaveout/conformal/set_calibration.hpp"

namespace leaveout::conformal {

// All that is saved. The vectors have an entry for each row, though the last two may be empty.
struct ScoredLabels {
  // With `n_classes` and `model_classes` filled in.
  SetOptions options;
  std::vector<Index> labels;
  Vector scores;
  std::vector<Index> strata;
  Vector weights;
};

struct SetCalibration::State {
  // Checks all of it.
  explicit State(ScoredLabels scored);

  // How many of the group's rows score at least this.
  Index n_reaching(Index group, double score) const;
  // The same in copies.
  Index copies_reaching(Index group, double score) const {
    const Index count = n_reaching(group, score);
    return highest.empty() ? count : highest[group][count];
  }

  ScoredLabels given;
  RankGroups groups;
  // Each group's scores, ascending.
  std::vector<Vector> sorted;
  // Empty without weights. Entry k of a group is the copies of its k highest scores.
  std::vector<std::vector<Index>> highest;
};

// Checks that there are folds and that they are alike, and returns the first one's options.
const SetOptions& options_of_folds(std::span<const SetCalibration> folds);

// Rows of this many cells make a task of a millisecond or so.
inline Index rows_per_set_task(Index cells_per_row) { return 1 + 50'000 / (1 + cells_per_row); }

}  // namespace leaveout::conformal
