// Intervals from a stability bound, by the formula in stable.hpp.
//
// A block is one StabilityBound: test rows that share their training factors. Within a block and a
// stratum, all test rows are ranked among the same lines, so kth_line.hpp solves them together.
// Every interval starts infinite, and stays so if its stratum has too few finite lines.
#include "conformal/stability/intervals.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "conformal/calibration/sorted_scores.hpp"
#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "core/reserve.hpp"

namespace leaveout::conformal {
namespace {

// The bounds hold for exact predictions. Their rounding matters where y is far larger than its
// noise, so this share of each prediction is added to the bounds.
constexpr double kRounding = 2 * std::numeric_limits<double>::epsilon();

}  // namespace

void gather_lines(VectorView residuals, VectorView noise_scales, VectorView train,
                  std::span<const Index> scored, Side side, std::vector<Line>& lines,
                  std::span<const Index> copies) {
  lines.clear();
  core::reserve_large(lines, std::ssize(scored));
  for (const Index i : scored) {
    Line line = line_of(residuals, noise_scales, i, train[i], side);
    line.count = copies_at(copies, i);
    // An infinite line ranks above all others, so it need not be kept.
    if (std::isfinite(line.score) && std::isfinite(line.slope) && line.count > 0)
      lines.push_back(line);
  }
}

double least_scale(VectorView noise_scales, std::span<const Index> scored) {
  if (noise_scales.empty()) return 1;
  double least = kInfinity;
  for (const Index i : scored) least = std::min(least, noise_scales[i]);
  return least;
}

std::map<Index, std::vector<LineQuery>> queries_by_stratum(const StabilityBound& block,
                                                           Strata test_strata) {
  std::map<Index, std::vector<LineQuery>> groups;
  std::vector<LineQuery>& unstratified = groups[0];
  if (test_strata.empty()) core::reserve_large(unstratified, std::ssize(block.rows));
  for (Index k = 0; k < std::ssize(block.rows); ++k) {
    if (!std::isfinite(block.test[k])) continue;
    LineQuery& query =
        (test_strata.empty() ? unstratified : groups[test_strata[block.rows[k]]]).emplace_back();
    query.factor = block.test[k];
    query.position = k;
  }
  std::erase_if(groups, [](const auto& group) { return group.second.empty(); });
  return groups;
}

void write_intervals(const StabilityBound& block, std::span<const LineQuery> queries,
                     VectorView predictions, double least_training_scale,
                     const IntervalRequest& request, Index level, Matrix& intervals) {
  for (const LineQuery& query : queries) {
    const Index j = block.rows[query.position];
    const double rounding = kRounding * std::abs(predictions[j]);
    const double radius = with_tie_slack(query.radius + rounding / least_training_scale);
    const double own = block.own[query.position] + rounding;
    const double half_width = radius * scale_at(request.test_noise_scales, j) + with_tie_slack(own);
    if (request.side != Side::upper) intervals(j, level) = predictions[j] - half_width;
    if (request.side != Side::lower) {
      intervals(j, intervals.cols() / 2 + level) = predictions[j] + half_width;
    }
  }
}

bool are_tight(MatrixView intervals, Index level, double confidence_level, VectorView scores) {
  core::require_count("level", level, 0, intervals.cols / 2 - 1);
  double widest = 0;
  for (Index j = 0; j < intervals.rows; ++j)
    widest = std::max(widest, intervals(j, intervals.cols / 2 + level) - intervals(j, level));
  const auto is_small = [&](double score) { return std::abs(score) < widest / 4; };
  return std::ranges::count_if(scores, is_small) < confidence_level * std::ssize(scores);
}

Vector residuals_of(VectorView y, VectorView predictions) {
  core::require_same_rows("y", std::ssize(y), "X", std::ssize(predictions));
  core::require_finite("y", y);
  Vector residuals(y.size());
  std::ranges::transform(y, predictions, residuals.begin(), std::minus{});
  return residuals;
}

Matrix stable_intervals(VectorView residuals, VectorView predictions,
                        std::span<const StabilityBound> bounds, const IntervalRequest& request,
                        VectorView training_noise_scales, const Execution& execution) {
  const Index n_test = std::ssize(predictions);
  core::require_no_nan("residuals", residuals);
  core::require_finite("predictions", predictions);
  require_noise_scales("training_noise_scales", training_noise_scales, std::ssize(residuals));
  require_bounds(bounds, std::ssize(residuals), n_test);
  const Index levels = std::ssize(request.confidence_levels);
  const RowsByStratum scored =
      rows_by_stratum("training_strata", request.training_strata, std::ssize(residuals));
  const TrainingWeights weights(scored, request.training_weights, std::ssize(residuals));
  require_test_rows(request, n_test, weights.are_given());
  Matrix intervals = infinite_intervals(request, n_test);

  std::vector<Line> lines;
  for (const StabilityBound& block : bounds) {
    for (auto& [stratum, queries] : queries_by_stratum(block, request.test_strata)) {
      if (!scored.contains(stratum)) continue;
      const std::vector<Index>& rows = scored.at(stratum);
      const WholeWeights& pool = weights.pool(stratum);
      const double least = least_scale(training_noise_scales, rows);
      // These test rows have one rank, and this weight.
      const auto solve = [&](std::span<LineQuery> some, Index level, double weight) {
        core::checkpoint(execution);
        gather_lines(residuals, training_noise_scales, block.train, rows, request.side, lines,
                     weights.copies());
        const Index k = pool.rank(request.confidence_levels[level], weight);
        Index finite = 0;
        for (const Line& line : lines) finite += line.count;
        if (k > finite) return;
        find_radii(lines, k, some, execution);
        write_intervals(block, some, predictions, least, request, level, intervals);
      };
      for (Index level = 0; level < levels; ++level) {
        if (!weights.are_given()) solve(queries, level, 1);
        for (Index q = 0; q < std::ssize(queries) && weights.are_given(); ++q) {
          solve({&queries[q], 1}, level, request.test_weights[block.rows[queries[q].position]]);
        }
      }
    }
  }
  return intervals;
}

}  // namespace leaveout::conformal
