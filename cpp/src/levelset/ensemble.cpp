// What a fitted ensemble answers: predictions for new rows, and its candidates' weights.
#include <vector>

#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "levelset/grid.hpp"
#include "levelset/scoring.hpp"

namespace leaveout::levelset {
namespace {

// Each level set's mean of one row's values. As in means.hpp, they are summed as differences from
// a member of every set.
void average_sets(const Ensemble& ensemble, VectorView values, std::span<double> means) {
  const auto& [members, sizes] = ensemble.sets;
  const double anchor = values[members[0]];
  if (ensemble.shares.empty()) {
    double sum = 0;
    for (Index k = 0, m = 0; k < std::ssize(means); ++k) {
      for (; m < sizes[k]; ++m) sum += values[members[m]] - anchor;
      means[k] = anchor + sum / m;
    }
    return;
  }
  const double* share = ensemble.shares.data();
  for (Index k = 0; k < std::ssize(means); ++k) {
    double sum = 0;
    for (Index m = 0; m < sizes[k]; ++m) sum += *share++ * (values[members[m]] - anchor);
    means[k] = anchor + sum;
  }
}

// Calls take(tolerance, candidate, weight) for each candidate of each level set.
void for_each_weight(const Ensemble& ensemble, const auto& take) {
  const auto& [members, sizes] = ensemble.sets;
  const double* share = ensemble.shares.data();
  for (Index k = 0; k < std::ssize(sizes); ++k) {
    for (Index m = 0; m < sizes[k]; ++m) {
      take(k, members[m], ensemble.shares.empty() ? 1.0 / sizes[k] : *share++);
    }
  }
}

}  // namespace

Vector predict(const Ensemble& ensemble, MatrixView predictions, const Execution& execution) {
  core::require(ensemble.loss != Loss::zero_one, "this ensemble votes; call predict_votes");
  core::require_shape("predictions", predictions);
  require_valid(ensemble, predictions.cols);
  Vector medians(predictions.rows);
  const auto predict_block = [&](Index begin, Index end, int) {
    Vector values(predictions.cols);
    Vector means(ensemble.sets.sizes.size());
    for (Index i = begin; i < end; ++i) {
      const double offset = read_row(ensemble.loss, ensemble.smoothing, predictions, i, values);
      average_sets(ensemble, values, means);
      medians[i] = finish(ensemble.loss, take_lower_median(means), offset);
    }
  };
  const Index row_cost =
      predictions.cols + std::ssize(ensemble.sets.sizes) + std::ssize(ensemble.shares);
  core::parallel_blocks(execution, predictions.rows, core::ceil_div(Index{1} << 17, row_cost),
                        predict_block, "averaging");
  return medians;
}

Matrix level_weights(const Ensemble& ensemble) {
  require_valid(ensemble, ensemble.n_candidates);
  Matrix table(std::ssize(ensemble.sets.sizes), ensemble.n_candidates);
  for_each_weight(ensemble, [&](Index k, Index h, double weight) { table(k, h) += weight; });
  return table;
}

Vector mean_weights(const Ensemble& ensemble) {
  require_valid(ensemble, ensemble.n_candidates);
  core::require_memory(8.0 * ensemble.n_candidates, "the weights", "use fewer candidates");
  Vector means(ensemble.n_candidates);
  for_each_weight(ensemble, [&](Index, Index h, double weight) { means[h] += weight; });
  for (double& mean : means) mean /= ensemble.sets.sizes.size();
  return means;
}

}  // namespace leaveout::levelset
