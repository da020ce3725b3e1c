// P-values from scores, with or without a stability bound. A null is a scored training row that
// is not wanted, and a p-value counts the nulls that score at least as high as the test row.
#include "conformal/selection/p_values.hpp"

#include "conformal/calibration/sorted_scores.hpp"
#include "conformal/selection/null_tree.hpp"
#include "conformal/selection/search_order.hpp"
#include "core/parallel.hpp"
#include "core/reserve.hpp"
#include "core/statistics.hpp"
#include "leaveout/conformal/selection.hpp"

namespace leaveout::conformal {
namespace {

void require_bounds(std::string_view name, VectorView bounds, VectorView scores) {
  core::require_same_rows(name, std::ssize(bounds), "its scores", std::ssize(scores));
  for (Index i = 0; i < std::ssize(bounds); ++i) {
    core::require(bounds[i] >= 0, name, " holds ", bounds[i], " at row ", i,
                  "; a bound must be at least 0");
  }
}

}  // namespace

Vector conformal_p_values(VectorView null_scores, Index n_scored, VectorView test_scores,
                          double tolerance, const Execution& execution) {
  require_nulls(std::ssize(null_scores), n_scored);
  core::require_finite("null_scores", null_scores);
  core::require_finite("test_scores", test_scores);
  core::require(tolerance >= 0, "tolerance=", tolerance, " must be at least 0");
  const SortedScores nulls(Vector(null_scores.begin(), null_scores.end()));
  Vector p_values(test_scores.size());
  core::parallel_blocks(execution, std::ssize(p_values), 16'384, [&](Index begin, Index end, int) {
    for (Index j = begin; j < end; ++j) {
      p_values[j] = p_value(nulls.count_reaching(lowest_tie(test_scores[j], tolerance)), n_scored);
    }
  });
  return p_values;
}

Vector stable_p_values(const StableScores& scores, Index n_scored, const Execution& execution) {
  require_nulls(std::ssize(scores.null_scores), n_scored);
  core::require_finite("null_scores", scores.null_scores);
  core::require_finite("test_scores", scores.test_scores);
  require_bounds("null_bounds", scores.null_bounds, scores.null_scores);
  require_bounds("test_bounds", scores.test_bounds, scores.test_scores);
  require_bounds("own_bounds", scores.own_bounds, scores.test_scores);
  const Index n_test = std::ssize(scores.test_scores);
  const NullTree tree(scores.null_scores, scores.null_bounds, core::median(scores.test_bounds),
                      n_test, execution);
  const std::vector<Index> order = ordering_pays(n_test, std::ssize(scores.null_scores))
                                       ? nearly_ascending(scores.test_scores, execution)
                                       : std::vector<Index>();
  Vector p_values = core::large_vector<double>(n_test);
  core::parallel_blocks(execution, n_test, 2048, [&](Index begin, Index end, int) {
    const auto row = [&](Index k) { return order.empty() ? begin + k : order[begin + k]; };
    // Rows that are read or written out of order take less time in loops that do nothing else.
    Vector levels(end - begin);
    Vector factors(end - begin);
    for (Index k = 0; k < end - begin; ++k) {
      levels[k] = scores.test_scores[row(k)] - scores.own_bounds[row(k)] - kTieTolerance;
      factors[k] = scores.test_bounds[row(k)];
    }
    std::vector<Index> counts(end - begin);
    for (Index k = 0; k < end - begin; ++k) counts[k] = tree.count(factors[k], levels[k]);
    for (Index k = 0; k < end - begin; ++k) p_values[row(k)] = p_value(counts[k], n_scored);
  });
  return p_values;
}

}  // namespace leaveout::conformal
