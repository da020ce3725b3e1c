// A scored row needs the score of one label, which takes no sorting. A test row needs all, but the
// scores rise with the rank, so its labels leave a heap only until one passes the limit.
// Most never enter it: the labels from y on hold at most K·π_y, so those before y hold the rest.
#include "conformal/sets/label_scores.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>

#include "conformal/calibration/rounding.hpp"
#include "conformal/calibration/strata.hpp"
#include "core/checks.hpp"

namespace leaveout::conformal {
namespace {

constexpr double kRoundingErrors = 32;
constexpr double kDoubleEpsilon = 0x1p-52;
// How far rounding in half precision can carry a probability past 0 or 1.
constexpr double kProbabilitySlack = 1e-3;

double rounding_tolerance(const ClassOutputs& outputs) {
  return kRoundingErrors * std::max(outputs.epsilon, kDoubleEpsilon);
}

double draw_at(const SetOptions& options, const ClassOutputs& outputs, Index row) {
  return needs_draws(options.score) ? outputs.draws[row] : 0;
}

// `mass` is that of the labels before this one, and its own share of the draw.
double score_at_rank(const SetOptions& options, Index rank, double mass) {
  if (options.score == SetScore::top_k) return static_cast<double>(rank);
  if (options.score == SetScore::aps) return mass;
  const Index excess = std::max<Index>(0, rank - options.raps_free_ranks);
  return mass + options.raps_penalty * static_cast<double>(excess);
}

double mass_above(VectorView probabilities, double bar) {
  const double least = std::max(bar, 0.0);
  return std::transform_reduce(probabilities.begin(), probabilities.end(), 0.0, std::plus(),
                               [least](double value) { return value > least ? value : 0.0; });
}

Index count_above(VectorView probabilities, double bar) {
  return std::ranges::count_if(probabilities, [bar](double value) { return value > bar; });
}

// Scored rows add their probabilities up in another order, which costs a rounding error for each.
double rank_tolerance(const SetOptions& options, const ClassOutputs& outputs, double total) {
  if (options.score == SetScore::top_k) return 0;
  const double size = std::max(1.0, total);
  const double penalty = options.score == SetScore::raps ? options.raps_penalty : 0;
  const auto n_columns = static_cast<double>(outputs.probabilities.cols);
  return rounding_tolerance(outputs) * size + kDoubleEpsilon * n_columns * (size + penalty);
}

}  // namespace

void require_class_outputs(const SetOptions& options, const ClassOutputs& outputs) {
  const MatrixView probabilities = outputs.probabilities;
  core::require_shape("probabilities", probabilities);
  core::require(probabilities.cols == std::ssize(options.model_classes), "probabilities has ",
                probabilities.cols, " columns; it needs one for each of the model's ",
                options.model_classes.size(), " classes");
  require_epsilon(outputs.epsilon);
  if (!needs_draws(options.score)) return;
  core::require_same_rows("draws", std::ssize(outputs.draws), "probabilities", probabilities.rows);
  for (Index i = 0; i < probabilities.rows; ++i) {
    core::require(outputs.draws[i] >= 0 && outputs.draws[i] <= 1, "draws holds ", outputs.draws[i],
                  " at row ", i, "; it must be from 0 to 1");
  }
}

void require_probabilities(const ClassOutputs& outputs, Index row) {
  // Sizes order as their bits do, with NaN last. So one sign bit tells, and the loop vectorises.
  const auto room_left = [](double value) {
    return std::bit_cast<std::int64_t>(0.5 + kProbabilitySlack) -
           std::bit_cast<std::int64_t>(std::abs(value - 0.5));
  };
  std::int64_t signs = 0;
  for (const double value : outputs.probabilities.row(row)) signs |= room_left(value);
  if (signs >= 0) return;
  for (const double value : outputs.probabilities.row(row)) {
    core::require(room_left(value) >= 0, "the probabilities hold ", value, " at row ", row,
                  "; the model must give numbers from 0 to 1");
  }
}

double score_of_column(const SetOptions& options, const ClassOutputs& outputs, Index row,
                       Index column) {
  const VectorView probabilities = outputs.probabilities.row(row);
  const double own = probabilities[column];
  if (options.score == SetScore::lac) return 1 - own;
  // A tie ranks first only in an earlier column, so there the bar is one step lower.
  const double early_bar = std::nextafter(own, -kInfinity);
  const VectorView early = probabilities.first(column);
  const VectorView late = probabilities.subspan(column);
  const double before = mass_above(early, early_bar) + mass_above(late, own);
  const bool needs_rank = options.score != SetScore::aps;
  const Index rank = needs_rank ? 1 + count_above(early, early_bar) + count_above(late, own) : 0;
  return score_at_rank(options, rank, before + draw_at(options, outputs, row) * std::max(own, 0.0));
}

VectorView TrialScorer::score(const SetOptions& options, const ClassOutputs& outputs, Index row,
                              double limit) {
  require_probabilities(outputs, row);
  const VectorView probabilities = outputs.probabilities.row(row);
  const bool is_lac = options.score == SetScore::lac;
  if (!is_lac || std::ssize(probabilities) < options.n_classes) scores_.clear();
  scores_.resize(options.n_classes, kInfinity);
  if (!is_lac) {
    score_by_rank(options, outputs, row, limit);
    return scores_;
  }
  const double tolerance = rounding_tolerance(outputs);
  for (Index k = 0; k < std::ssize(probabilities); ++k) {
    scores_[options.model_classes[k]] = (1 - probabilities[k]) - tolerance;
  }
  return scores_;
}

void TrialScorer::score_by_rank(const SetOptions& options, const ClassOutputs& outputs, Index row,
                                double limit) {
  const VectorView probabilities = outputs.probabilities.row(row);
  const Index n_columns = std::ssize(probabilities);
  const double total = std::reduce(probabilities.begin(), probabilities.end());
  const double tolerance = rank_tolerance(options, outputs, total);
  const double spare = total - limit - 3 * tolerance;
  const bool drops_some = options.score != SetScore::top_k && spare > 0;
  const double least = drops_some ? spare / static_cast<double>(n_columns) : -kInfinity;
  candidates_.resize(n_columns);
  auto end = candidates_.begin();
  for (Index k = 0; k < n_columns; ++k) {
    *end = {probabilities[k], k};
    end += probabilities[k] >= least ? 1 : 0;
  }
  const auto ranks_later = [](const Candidate& a, const Candidate& b) {
    return a.probability != b.probability ? a.probability < b.probability : a.column > b.column;
  };
  const double draw = draw_at(options, outputs, row);
  std::make_heap(candidates_.begin(), end, ranks_later);
  double before = 0;
  for (Index rank = 1; end != candidates_.begin(); ++rank, --end) {
    const Candidate next = candidates_.front();
    const double mass = std::max(next.probability, 0.0);
    const double score = score_at_rank(options, rank, before + draw * mass) - tolerance;
    if (score > limit) return;
    scores_[options.model_classes[next.column]] = score;
    before += mass;
    std::pop_heap(candidates_.begin(), end, ranks_later);
  }
}

}  // namespace leaveout::conformal
