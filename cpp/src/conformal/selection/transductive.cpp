// P-values from one ridge fit on the training and test rows together.
#include <algorithm>
#include <bit>
#include <cmath>

#include "conformal/selection/p_values.hpp"
#include "core/random.hpp"
#include "core/statistics.hpp"
#include "leaveout/conformal/selection.hpp"

namespace leaveout::conformal {
namespace {

Vector with_null_test_rows(MatrixView x, VectorView training_labels) {
  core::require_shape("X", x);
  core::require(std::ssize(training_labels) <= x.rows, "training_labels has ",
                training_labels.size(), " rows but X has only ", x.rows,
                "; X must hold the training rows and then the test rows");
  for (Index i = 0; i < std::ssize(training_labels); ++i) {
    core::require(training_labels[i] == 0 || training_labels[i] == 1, "training_labels holds ",
                  training_labels[i], " at row ", i, "; each must be 0 or 1");
  }
  Vector labels(training_labels.begin(), training_labels.end());
  labels.resize(x.rows);
  return labels;
}

std::uint64_t hash_in(std::uint64_t hash, double value) {
  // Adding 0 merges −0 with 0.
  return core::scramble(hash + (std::isnan(value) ? 1 : std::bit_cast<std::uint64_t>(value + 0.0)));
}

}  // namespace

std::vector<Index> symmetric_sample(MatrixView x, VectorView y, std::uint64_t seed) {
  core::require_shape("X", x);
  core::require_same_rows("y", std::ssize(y), "X", x.rows);
  const std::uint64_t start = core::Random(seed).bits();
  std::vector<std::pair<std::uint64_t, Index>> hashed(x.rows);
  for (Index i = 0; i < x.rows; ++i) {
    hashed[i] = {hash_in(start, y[i]), i};
    for (const double value : x.row(i)) hashed[i].first = hash_in(hashed[i].first, value);
  }
  // Copies of a row are told apart by their count, or one row could fill the whole sample.
  std::ranges::sort(hashed);
  std::uint64_t previous = 0;
  std::uint64_t copies = 0;
  for (auto& [hash, row] : hashed) {
    copies = hash == previous ? copies + 1 : 0;
    previous = hash;
    hash = core::scramble(hash + copies);
  }
  const Index count = std::min(kMostTuningRows, x.rows);
  std::ranges::partial_sort(hashed, hashed.begin() + count);
  std::vector<Index> rows(count);
  for (Index k = 0; k < count; ++k) rows[k] = hashed[k].second;
  return rows;
}

Vector transductive_p_values(MatrixView x, VectorView training_labels, const RidgeOptions& options,
                             const Execution& execution) {
  const Vector labels = with_null_test_rows(x, training_labels);
  const Index n = std::ssize(training_labels);
  const RidgeFit fit = fit_ridge(x, labels, options, {}, execution);
  const Vector scores = leave_one_out_predictions(fit, labels);
  Vector null_scores;
  for (Index i = 0; i < n; ++i) {
    if (labels[i] == 0) null_scores.push_back(scores[i]);
  }
  return conformal_p_values(null_scores, n, VectorView(scores).subspan(n),
                            kTieTolerance + 1e-15 * fit.condition, execution);
}

Vector tuned_transductive_p_values(MatrixView x, VectorView training_labels,
                                   const TuningOptions& options, std::uint64_t seed,
                                   const Execution& execution) {
  const Vector labels = with_null_test_rows(x, training_labels);
  core::require_no_infinity("X", x);
  const std::vector<Index> rows = symmetric_sample(x, labels, seed);
  const RidgeOptions tuned = tune_ridge(
      core::gather_rows(x, rows), core::gather<double>(labels, rows), x.rows, options, execution);
  return transductive_p_values(x, training_labels, tuned, execution);
}

}  // namespace leaveout::conformal
