// Each stratum keeps its scores sorted three times: as they are, negated, and by size. Every tail
// is then the upper tail of one of the three, so ranks and ties are worked out in one way only.
#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "conformal/calibration/rounding.hpp"
#include "conformal/calibration/sorted_scores.hpp"
#include "conformal/calibration/strata.hpp"
#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "core/statistics.hpp"
#include "leaveout/conformal/quantile.hpp"
#include "leaveout/conformal/score_calibration.hpp"

namespace leaveout::conformal {
namespace {

struct Tails {
  SortedScores both;
  SortedScores upper;
  SortedScores lower;
};

// The score as the tail sees it: the higher, the more unusual.
double oriented(double score, Tail tail) {
  if (tail == Tail::both) return std::abs(score);
  return tail == Tail::upper ? score : -score;
}

Tails sort_stratum(const CalibrationScores& given, std::vector<Index> rows) {
  Vector weights;
  if (!given.weights.empty()) {
    std::erase_if(rows, [&](Index row) { return given.weights[row] == 0; });
    weights = core::gather<double>(given.weights, rows);
  }
  for (const Index row : rows) {
    const double score = given.scores[row];
    core::require(!std::isnan(score), "scores holds NaN at row ", row,
                  "; give a number, or infinity for a row that the model cannot score");
    core::require(given.is_signed || score >= 0, "scores holds ", score, " at row ", row,
                  "; scores without a sign must be at least 0");
  }
  Tails tails;
  tails.upper = SortedScores(core::gather<double>(given.scores, rows), weights);
  tails.both = tails.upper.sizes();
  if (given.is_signed) tails.lower = tails.upper.negated();
  return tails;
}

}  // namespace

struct Calibration::State {
  CalibrationScores given;
  std::map<Index, Tails> strata;
  // Stands for any stratum that has no scores.
  SortedScores no_scores;

  const SortedScores& scores_for(const TestRows& rows, Index row, Tail tail) const {
    const auto found = strata.find(rows.strata.empty() ? 0 : rows.strata[row]);
    if (found == strata.end()) return no_scores;
    if (tail == Tail::both) return found->second.both;
    return tail == Tail::upper ? found->second.upper : found->second.lower;
  }

  void require_tail(Tail tail) const {
    core::require(given.is_signed || tail == Tail::both,
                  "only the size of each score was kept, so one tail cannot be told from the "
                  "other; calibrate again with signed scores");
  }

  void require_question(Tail tail, const TestRows& rows, Index n_rows) const {
    require_tail(tail);
    require_strata("test_strata", rows.strata, n_rows);
    // No rows have no weights either, and answer any question.
    const bool has_weights =
        !(given.scores.empty() ? rows.weights : VectorView(given.weights)).empty();
    require_test_weights(has_weights, rows.weights, n_rows);
  }

  // Checks the test scores and the ties, and returns the typical size that the ties need.
  double typical_size_with(VectorView test_scores, const Ties& ties) const {
    core::require_no_nan("test_scores", test_scores);
    core::require(ties.tolerance >= 0, "tolerance=", ties.tolerance, " must be at least 0");
    require_epsilon(ties.epsilon);
    if (ties.epsilon == 0) return 0;
    std::vector<VectorView> parts = {test_scores};
    for (const auto& [stratum, tails] : strata) parts.push_back(tails.both.values());
    return typical_size_of_parts(parts);
  }

  double p_value(double score, Tail tail, const TestRows& rows, Index row, const Ties& ties,
                 double typical) const {
    // Two answers are compared: the test row's own, and a calibration row's of typical size.
    const double allowance =
        rounding_allowance(score, ties.epsilon, 0) + rounding_allowance(0, ties.epsilon, typical);
    const double level = lowest_tie(oriented(score, tail), ties.tolerance, allowance);
    return scores_for(rows, row, tail).share_reaching(level, weight_at(rows.weights, row));
  }
};

Calibration::Calibration(CalibrationScores scores) {
  const Index n_rows = std::ssize(scores.scores);
  if (!scores.weights.empty()) require_weights("weights", scores.weights, n_rows);
  auto state = std::make_shared<State>();
  for (auto& [stratum, rows] : rows_by_stratum("training_strata", scores.strata, n_rows)) {
    state->strata[stratum] = sort_stratum(scores, std::move(rows));
  }
  state->given = std::move(scores);
  state_ = std::move(state);
}

const Calibration::State& Calibration::state() const {
  return core::held_by("Calibration", state_);
}

const CalibrationScores& Calibration::given() const { return state().given; }

VectorView Calibration::sorted_scores(Index stratum, Tail tail) const {
  state().require_tail(tail);
  require_stratum(stratum);
  return state_->scores_for({.strata = {&stratum, 1}}, 0, tail).values();
}

double Calibration::quantile(double confidence_level, Index stratum, Tail tail,
                             double test_weight) const {
  state().require_tail(tail);
  require_stratum(stratum);
  core::require_fraction("confidence_level", confidence_level);
  require_weights("test_weight", {&test_weight, 1}, 1);
  return state_->scores_for({.strata = {&stratum, 1}}, 0, tail)
      .quantile(confidence_level, test_weight)
      .value_or(kInfinity);
}

Matrix Calibration::thresholds(VectorView confidence_levels, Tail tail, Index n_rows,
                               const TestRows& rows) const {
  require_levels(confidence_levels);
  state().require_question(tail, rows, n_rows);
  const Index levels = std::ssize(confidence_levels);
  core::require_memory(8.0 * n_rows * levels, "the thresholds", "use fewer rows or levels");
  Matrix result = Matrix::uninitialized(n_rows, levels);
  const bool rows_differ = !rows.strata.empty() || !rows.weights.empty();
  for (Index j = 0; j < n_rows; ++j) {
    for (Index k = 0; k < levels; ++k) {
      if (j > 0 && !rows_differ) {
        result(j, k) = result(0, k);
        continue;
      }
      const double quantile = state_->scores_for(rows, j, tail)
                                  .quantile(confidence_levels[k], weight_at(rows.weights, j))
                                  .value_or(kInfinity);
      const double raised = with_tie_slack(quantile);
      result(j, k) = tail == Tail::lower ? -raised : raised;
    }
  }
  return result;
}

Vector Calibration::p_values(VectorView scores, Tail tail, const TestRows& rows, const Ties& ties,
                             const Execution& execution) const {
  state().require_question(tail, rows, std::ssize(scores));
  const double typical = state_->typical_size_with(scores, ties);
  Vector result(scores.size());
  core::parallel_blocks(execution, std::ssize(scores), 16'384, [&](Index begin, Index end, int) {
    for (Index j = begin; j < end; ++j) {
      result[j] = state_->p_value(scores[j], tail, rows, j, ties, typical);
    }
  });
  return result;
}

Vector Calibration::distribution(VectorView scores, VectorView u, const TestRows& rows,
                                 const Ties& ties) const {
  state().require_question(Tail::lower, rows, std::ssize(scores));
  core::require_same_rows("u", std::ssize(u), "test_scores", std::ssize(scores));
  const double typical = state_->typical_size_with(scores, ties);
  Vector result(scores.size());
  for (Index j = 0; j < std::ssize(scores); ++j) {
    core::require(u[j] >= 0 && u[j] <= 1, "u holds ", u[j], " at row ", j,
                  "; each must lie from 0 to 1");
    // Both p-values count the ties and the test row, and u says how much of those to keep.
    const double below = 1 - state_->p_value(scores[j], Tail::upper, rows, j, ties, typical);
    const double at_most = state_->p_value(scores[j], Tail::lower, rows, j, ties, typical);
    result[j] = std::lerp(below, at_most, u[j]);
  }
  return result;
}

WhyInfinite Calibration::why_infinite(double confidence_level, Index stratum, Tail tail,
                                      double test_weight) const {
  TestRows row{.strata = {&stratum, 1}};
  if (!given().weights.empty() || test_weight != 1) row.weights = {&test_weight, 1};
  state().require_question(tail, row, 1);
  const SortedScores& scores = state_->scores_for(row, 0, tail);
  WhyInfinite why{.n_scores = std::ssize(scores.values()),
                  .n_needed = scores_needed(confidence_level),
                  .weight = scores.pool().given_total()};
  const std::optional<double> quantile = scores.quantile(confidence_level, test_weight);
  if (stratum == kUnscored) {
    why.cause = InfiniteCause::unseen_stratum;
  } else if (!quantile) {
    const bool too_few = why.n_scores < why.n_needed;
    why.cause = too_few ? InfiniteCause::too_few_scores : InfiniteCause::heavy_test_row;
  } else if (std::isinf(*quantile)) {
    why.cause = InfiniteCause::infinite_scores;
  }
  return why;
}

}  // namespace leaveout::conformal
