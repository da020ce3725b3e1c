// What a Classifier holds: either the exact model and its groups, or the local one and its scores.
#pragma once

#include <memory>

#include "conformal/kernel_sets/exact_model.hpp"
#include "conformal/kernel_sets/local_classifier.hpp"
#include "conformal/sets/rank_groups.hpp"
#include "leaveout/conformal/classifier.hpp"
#include "leaveout/conformal/set_calibration.hpp"

namespace leaveout::conformal {

struct Classifier::State {
  Index n_classes = 0;
  bool class_conditional = false;
  bool stratified = false;

  // Checks the rows, and fits them. `strata` is in their order.
  void set_exact(ExactRows rows, std::vector<Index> strata, const Execution& execution);
  std::unique_ptr<ExactModel> exact;
  std::vector<Index> exact_strata;
  RankGroups groups;

  std::unique_ptr<LocalClassifier> local;
  std::unique_ptr<SetCalibration> local_scores;

  Index n_columns() const {
    return std::ssize((exact ? exact->rows().kernel : local->kernel).map.places);
  }
};

}  // namespace leaveout::conformal
