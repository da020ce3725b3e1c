// What a Classifier holds: either the exact model and its groups, or the local one and its scores.
#pragma once

#include <memory>

#include "conformal/kernel_sets/exact_model.hpp"
#include "conformal/kernel_sets/local_classifier.hpp"
#include "conformal/sets/state.hpp"
#include "leaveout/conformal/classifier.hpp"
#include "leaveout/conformal/set_calibration.hpp"

namespace leaveout::conformal {

struct Classifier::State {
  Index n_classes = 0;
  bool class_conditional = false;
  bool stratified = false;

  // Checks the rows, and fits them. The strata and any weights are in their order.
  void set_exact(ExactRows rows, std::vector<Index> strata, Vector weights,
                 const Execution& execution);
  std::unique_ptr<ExactModel> exact;
  std::vector<Index> exact_strata;
  Vector exact_weights;
  RankGroups groups;

  std::unique_ptr<LocalClassifier> local;
  std::unique_ptr<SetCalibration> local_scores;

  bool has_weights() const { return (exact ? groups : local_scores->state().groups).has_weights(); }
  Index n_columns() const {
    return std::ssize((exact ? exact->rows().kernel : local->kernel).map.places);
  }
};

}  // namespace leaveout::conformal
