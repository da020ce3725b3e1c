// The default classifier for many rows, whose time and memory grow linearly with them.
//
// A point has four *clues* for each class: the trend's value, which takes what is smooth, and the
// three votes of its neighbours, which take the detail. A class's probability is the softmax of a
// weighted sum of its clues, plus its own offset. So noisy data lean on the trend, and clean data
// on the neighbours.
#pragma once

#include "conformal/kernel_sets/class_trend.hpp"
#include "conformal/kernel_sets/neighbor_votes.hpp"

namespace leaveout::conformal {

struct LocalClassifier {
  ClassKernel kernel;
  // The classes of the fitted rows, in increasing order. All other members number them by their
  // places here, so a class that only a scored row has changes nothing.
  std::vector<Index> classes;
  ClassTrend trend;
  LabelledPoints points;
  // The weight of each clue, and then the offset of each class.
  Vector blend;
};

LocalClassifier fit_local_classifier(MatrixView x, std::span<const Index> labels,
                                     std::span<const Index> variables, std::uint64_t seed,
                                     const Execution& execution);

void require_local_classifier(const LocalClassifier& model);

// A column for each of the model's classes. A row gives the same bits in any batch.
Matrix predict_proba(const LocalClassifier& model, MatrixView x, const Execution& execution);

}  // namespace leaveout::conformal
