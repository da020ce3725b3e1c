// P-values from one ridge fit on the training and test rows together.
//
// Every test row is given the label 0, which is its true label if it is a null. The fit then cannot
// tell a null test row from a null training row, so their leave-one-out predictions are
// exchangeable scores.
#include "conformal/selection/p_values.hpp"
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

}  // namespace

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
