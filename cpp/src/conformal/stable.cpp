#include "leaveout/conformal/stable.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "conformal/strata.hpp"
#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "leaveout/conformal/quantile.hpp"

namespace leaveout::conformal {
namespace {

// The bounded score of `count` identical training rows, as a function of a test row's factor.
struct Line {
  double score;
  double slope;
  Index count;

  double at(double factor) const { return score + slope * factor; }
};

// The k-th smallest value of the lines, from 1, counting repeats. Reorders them.
double select_line(std::span<Line> lines, Index k, double factor) {
  while (true) {
    const Index middle = std::clamp<Index>(k - 1, std::ssize(lines) / 4, 3 * std::ssize(lines) / 4);
    std::ranges::nth_element(lines, lines.begin() + middle, {},
                             [&](const Line& line) { return line.at(factor); });
    Index below = 0;
    for (const Line& line : lines.first(middle)) below += line.count;
    if (k <= below) {
      lines = lines.first(middle);
    } else if (k <= below + lines[middle].count) {
      return lines[middle].at(factor);
    } else {
      k -= below + lines[middle].count;
      lines = lines.subspan(middle + 1);
    }
  }
}

// Tied rows can never be told apart, so they would otherwise survive every halving.
std::span<Line> merge_repeats(std::span<Line> lines) {
  std::ranges::sort(lines, {}, [](const Line& line) { return std::pair(line.score, line.slope); });
  std::size_t kept = 0;
  for (const Line line : lines) {
    if (kept > 0 && lines[kept - 1].score == line.score && lines[kept - 1].slope == line.slope) {
      lines[kept - 1].count += line.count;
    } else {
      lines[kept++] = line;
    }
  }
  return lines.first(kept);
}

// Writes the k-th smallest value at each of the ascending `factors`, known to lie in [low, high].
// It rises with the factor, so solving the middle one narrows the range of both halves.
void sweep(std::span<Line> lines, Index k, VectorView factors, std::span<double> out, double low,
           double high, bool merge, const Execution& execution) {
  if (factors.empty()) return;
  if (lines.size() > 10'000) core::checkpoint(execution);
  Index total = 0;
  const auto dropped = std::partition(lines.begin(), lines.end(), [&](const Line& line) {
    if (line.at(factors.back()) <= low) {
      k -= line.count;
      return false;
    }
    const bool crosses = line.at(factors.front()) < high;
    total += crosses ? line.count : 0;
    return crosses;
  });
  if (k <= 0 || k > total) {
    std::ranges::fill(out, k <= 0 ? low : high);
    return;
  }
  lines = lines.first(dropped - lines.begin());
  if (merge) lines = merge_repeats(lines);
  const std::size_t middle = factors.size() / 2;
  const double value = out[middle] = std::clamp(select_line(lines, k, factors[middle]), low, high);
  sweep(lines, k, factors.first(middle), out.first(middle), low, value, false, execution);
  sweep(lines, k, factors.subspan(middle + 1), out.subspan(middle + 1), value, high, false,
        execution);
}

Vector quantiles(std::vector<Line> lines, Index k, VectorView factors, const Execution& execution) {
  const double low = select_line(lines, k, factors.front());
  Vector out(factors.size(), low);
  if (factors.front() == factors.back()) return out;
  const double high = select_line(lines, k, factors.back());
  sweep(lines, k, factors, out, low, high, true, execution);
  return out;
}

void require_factors(std::string_view name, VectorView values, Index size, std::string_view per) {
  core::require(std::ssize(values) == size, "StabilityBound.", name, " has ", values.size(),
                " values; give one for each of the ", size, " ", per);
  for (Index i = 0; i < size; ++i) {
    core::require(values[i] >= 0, "StabilityBound.", name, " holds ", values[i], " at position ", i,
                  "; it must be at least 0, or infinity where there is no bound");
  }
}

// A test row and its place in the bounds.
struct Member {
  Index block;
  double factor;
  double own;
  Index row;
};

}  // namespace

void require_bounds(std::span<const StabilityBound> bounds, Index n_training, Index n_test) {
  core::require_count("the number of test rows", n_test, 0, Index{1} << 36);
  std::vector<bool> seen(n_test);
  for (const StabilityBound& bound : bounds) {
    require_factors("train", bound.train, n_training, "training rows");
    require_factors("test", bound.test, std::ssize(bound.rows), "rows of its block");
    require_factors("own", bound.own, std::ssize(bound.rows), "rows of its block");
    for (const Index row : bound.rows) {
      core::require(row >= 0 && row < n_test && !seen[row], "StabilityBound.rows holds ", row,
                    "; the blocks must name each of the ", n_test, " test rows once, from 0");
      seen[row] = true;
    }
  }
  const Index missing = std::find(seen.begin(), seen.end(), false) - seen.begin();
  core::require(missing == n_test, "no StabilityBound holds test row ", missing,
                "; give it one, with infinity if there is no bound");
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
  std::vector<Member> members(n_test);
  for (Index block = 0; block < std::ssize(bounds); ++block) {
    const StabilityBound& bound = bounds[block];
    for (Index k = 0; k < std::ssize(bound.rows); ++k) {
      members[bound.rows[k]] = {block, bound.test[k], bound.own[k], bound.rows[k]};
    }
  }
  const Index levels = std::ssize(request.confidence_levels);
  const auto strata = group_strata(request, std::ssize(residuals), n_test);
  Matrix intervals = infinite_intervals(request, n_test);

  const auto solve = [&](const Stratum& stratum, std::span<const Member> group) {
    std::vector<Line> lines;
    lines.reserve(stratum.scored.size());
    for (const Index i : stratum.scored) {
      const double scale = scale_at(training_noise_scales, i);
      const Line line{std::abs(residuals[i]) / scale, bounds[group[0].block].train[i] / scale, 1};
      if (std::isfinite(line.score) && std::isfinite(line.slope)) lines.push_back(line);
    }
    Vector factors(group.size());
    std::ranges::transform(group, factors.begin(), &Member::factor);
    for (Index level = 0; level < levels; ++level) {
      core::checkpoint(execution);
      const Index k = conformal_rank(std::ssize(stratum.scored), request.confidence_levels[level]);
      if (k > std::ssize(lines)) continue;
      const Vector radii = quantiles(lines, k, factors, execution);
      for (std::size_t g = 0; g < group.size(); ++g) {
        const Index j = group[g].row;
        const double half_width =
            (1 + 2 * kTieSlack) *
            (radii[g] * scale_at(request.test_noise_scales, j) + group[g].own);
        intervals(j, level) = predictions[j] - half_width;
        intervals(j, levels + level) = predictions[j] + half_width;
      }
    }
  };
  for (const Stratum& stratum : strata) {
    std::vector<Member> sorted;
    sorted.reserve(stratum.test.size());
    for (const Index j : stratum.test) {
      if (std::isfinite(members[j].factor)) sorted.push_back(members[j]);
    }
    std::ranges::sort(sorted, {}, [](const Member& m) { return std::pair(m.block, m.factor); });
    for (auto first = sorted.begin(); first != sorted.end();) {
      const auto last = std::ranges::upper_bound(sorted, first->block, {}, &Member::block);
      solve(stratum, {first, last});
      first = last;
    }
  }
  return intervals;
}

}  // namespace leaveout::conformal
