// P-values from scores, with or without a stability bound.
#include "conformal/selection/p_values.hpp"

#include <algorithm>
#include <cmath>

#include "conformal/calibration/sorted_scores.hpp"
#include "core/parallel.hpp"
#include "core/statistics.hpp"
#include "leaveout/conformal/selection.hpp"

namespace leaveout::conformal {
namespace {

// Counts the nulls with score + bound·factor ≥ level in about √n steps, by a k-d tree.
class NullTree {
 public:
  NullTree(VectorView scores, VectorView bounds, double typical_factor) {
    for (Index i = 0; i < std::ssize(scores); ++i) nulls_.push_back({scores[i], bounds[i]});
    boxes_.resize(4 * nulls_.size() / kLeaf + 2);
    if (!nulls_.empty()) build(1, 0, std::ssize(nulls_), typical_factor);
  }

  Index count(double factor, double level) const {
    return nulls_.empty() ? 0 : count(1, 0, std::ssize(nulls_), factor, level);
  }

 private:
  static constexpr Index kLeaf = 16;
  struct Null {
    double score;
    double bound;
    // Infinity times zero is NaN, which then counts as reaching.
    bool reaches(double factor, double level) const { return !(score + bound * factor < level); }
  };
  struct Box {
    Null low;
    Null high;
  };

  void build(Index node, Index begin, Index end, double factor) {
    const std::span<Null> part(nulls_.begin() + begin, nulls_.begin() + end);
    const auto scores = std::ranges::minmax(part, {}, &Null::score);
    const auto bounds = std::ranges::minmax(part, {}, &Null::bound);
    const Box box =
        boxes_[node] = {{scores.min.score, bounds.min.bound}, {scores.max.score, bounds.max.bound}};
    if (end - begin <= kLeaf) return;
    const bool by_bound =
        (box.high.bound - box.low.bound) * factor > box.high.score - box.low.score;
    const Index half = (end - begin) / 2;
    std::ranges::nth_element(part, part.begin() + half, {}, by_bound ? &Null::bound : &Null::score);
    build(2 * node, begin, begin + half, factor);
    build(2 * node + 1, begin + half, end, factor);
  }

  Index count(Index node, Index begin, Index end, double factor, double level) const {
    if (boxes_[node].low.reaches(factor, level)) return end - begin;
    if (!boxes_[node].high.reaches(factor, level)) return 0;
    if (end - begin <= kLeaf) {
      return std::count_if(nulls_.begin() + begin, nulls_.begin() + end,
                           [&](const Null& null) { return null.reaches(factor, level); });
    }
    const Index middle = begin + (end - begin) / 2;
    return count(2 * node, begin, middle, factor, level) +
           count(2 * node + 1, middle, end, factor, level);
  }

  std::vector<Null> nulls_;
  std::vector<Box> boxes_;
};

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
  const NullTree tree(scores.null_scores, scores.null_bounds, core::median(scores.test_bounds));
  Vector p_values(scores.test_scores.size());
  core::parallel_blocks(execution, std::ssize(p_values), 2048, [&](Index begin, Index end, int) {
    for (Index j = begin; j < end; ++j) {
      const double level = scores.test_scores[j] - scores.own_bounds[j] - kTieTolerance;
      p_values[j] = p_value(tree.count(scores.test_bounds[j], level), n_scored);
    }
  });
  return p_values;
}

}  // namespace leaveout::conformal
