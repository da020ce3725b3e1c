#include "leaveout/conformal/stable.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <utility>

#include "conformal/calibration/strata.hpp"
#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "core/random.hpp"
#include "core/reserve.hpp"
#include "core/statistics.hpp"
#include "leaveout/conformal/quantile.hpp"

namespace leaveout::conformal {
namespace {

// The bounds hold before predictions are rounded, which counts where y dwarfs its noise.
constexpr double kRounding = 2 * std::numeric_limits<double>::epsilon();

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

// A test row, and the k-th smallest value of the lines at its factor.
struct Member {
  double factor;
  double radius;
  // Its place within its block.
  Index position;
};

// The factors lie in [first, last], and their values in [low, high].
struct Bracket {
  double first;
  double last;
  double low;
  double high;
};

// The value rises with the factor, so solving one near the median narrows the range of both sides.
// The members are never sorted: once one line is left, it serves them all.
void sweep(std::span<Line> lines, Index k, std::span<Member> members, Bracket range, bool merge,
           const Execution& execution) {
  if (members.empty()) return;
  if (lines.size() + members.size() > 10'000) core::checkpoint(execution);
  Index total = 0;
  const auto dropped = std::partition(lines.begin(), lines.end(), [&](const Line& line) {
    if (line.at(range.last) <= range.low) {
      k -= line.count;
      return false;
    }
    const bool crosses = line.at(range.first) < range.high;
    total += crosses ? line.count : 0;
    return crosses;
  });
  if (k <= 0 || k > total) {
    for (Member& member : members) member.radius = k <= 0 ? range.low : range.high;
    return;
  }
  lines = lines.first(dropped - lines.begin());
  if (merge) lines = merge_repeats(lines);
  if (lines.size() == 1) {
    for (Member& member : members) {
      member.radius = std::clamp(lines[0].at(member.factor), range.low, range.high);
    }
    return;
  }
  std::array<double, 5> sample{};
  for (std::size_t s = 0; s < sample.size(); ++s) {
    sample[s] = members[core::scramble(members.size() + s) % members.size()].factor;
  }
  const double pivot = core::select(sample, 2);
  const double value = std::clamp(select_line(lines, k, pivot), range.low, range.high);
  const auto equal = std::partition(members.begin(), members.end(),
                                    [&](const Member& member) { return member.factor < pivot; });
  const auto above = std::partition(equal, members.end(),
                                    [&](const Member& member) { return member.factor == pivot; });
  std::for_each(equal, above, [&](Member& member) { member.radius = value; });
  sweep(lines, k, {members.begin(), equal}, {range.first, pivot, range.low, value}, false,
        execution);
  sweep(lines, k, {above, members.end()}, {pivot, range.last, value, range.high}, false, execution);
}

void find_radii(std::span<Line> lines, Index k, std::span<Member> members,
                const Execution& execution) {
  const auto [least, most] = std::ranges::minmax(members, {}, &Member::factor);
  const double low = select_line(lines, k, least.factor);
  const double high = least.factor == most.factor ? low : select_line(lines, k, most.factor);
  sweep(lines, k, members, {least.factor, most.factor, low, high}, true, execution);
}

void require_factors(std::string_view name, VectorView values, Index size, std::string_view per) {
  core::require(std::ssize(values) == size, "StabilityBound.", name, " has ", values.size(),
                " values; give one for each of the ", size, " ", per);
  for (Index i = 0; i < size; ++i) {
    core::require(values[i] >= 0, "StabilityBound.", name, " holds ", values[i], " at position ", i,
                  "; it must be at least 0, or infinity where there is no bound");
  }
}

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
  const Index levels = std::ssize(request.confidence_levels);
  const auto strata = group_strata(request, std::ssize(residuals), n_test);
  Matrix intervals = infinite_intervals(request, n_test);

  std::vector<Line> lines;
  const auto solve = [&](const Stratum& stratum, const StabilityBound& bound,
                         std::span<Member> members) {
    for (Index level = 0; level < levels; ++level) {
      core::checkpoint(execution);
      lines.clear();
      double least_scale = kInfinity;
      core::reserve_large(lines, std::ssize(stratum.scored));
      for (const Index i : stratum.scored) {
        const double scale = scale_at(training_noise_scales, i);
        least_scale = std::min(least_scale, scale);
        const Line line{std::abs(residuals[i]) / scale, bound.train[i] / scale, 1};
        if (std::isfinite(line.score) && std::isfinite(line.slope)) lines.push_back(line);
      }
      const Index k = conformal_rank(std::ssize(stratum.scored), request.confidence_levels[level]);
      if (k > std::ssize(lines)) continue;
      find_radii(lines, k, members, execution);
      for (const Member& member : members) {
        const Index j = bound.rows[member.position];
        const double rounding = kRounding * std::abs(predictions[j]);
        const double radius = member.radius + rounding / least_scale;
        const double own = bound.own[member.position] + rounding;
        const double half_width =
            (1 + 2 * kTieSlack) * (radius * scale_at(request.test_noise_scales, j) + own);
        intervals(j, level) = predictions[j] - half_width;
        intervals(j, levels + level) = predictions[j] + half_width;
      }
    }
  };
  // Each test row's place among `strata`, or their count if its interval stays infinite.
  std::vector<std::uint32_t> places(n_test, strata.size());
  for (std::size_t s = 0; s < strata.size(); ++s) {
    for (const Index j : strata[s].test) places[j] = s;
  }
  for (const StabilityBound& bound : bounds) {
    std::map<std::uint32_t, std::vector<Member>> groups;
    if (strata.size() == 1) core::reserve_large(groups[0], std::ssize(bound.rows));
    for (Index k = 0; k < std::ssize(bound.rows); ++k) {
      const std::uint32_t place = places[bound.rows[k]];
      if (place < strata.size() && std::isfinite(bound.test[k])) {
        groups[place].push_back({bound.test[k], 0, k});
      }
    }
    for (auto& [place, members] : groups) {
      if (!members.empty()) solve(strata[place], bound, members);
    }
  }
  return intervals;
}

}  // namespace leaveout::conformal
