// A selection for each test row would take n·m steps. But no line falls, so the radius never falls
// as the factor grows, and that allows divide and conquer.
//
// A bracket is a range of factors together with the range that their radii lie in. A line that
// stays below the radii throughout the bracket only lowers k, and one that stays above them does
// not matter, so both are dropped. The radius is then found at a pivot near the median factor,
// which cuts the bracket into two narrower ones. Once a single line is left, it answers every query
// in its bracket, so the queries never need to be sorted.
#include "conformal/stability/kth_line.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "core/parallel.hpp"
#include "core/random.hpp"
#include "core/statistics.hpp"

namespace leaveout::conformal {
namespace {

// The k-th smallest value of the lines at one factor, counting repeats. With few repeats it lies
// near position k − 1, so the lines are cut there, but each round drops at least a quarter of them.
double select_line(std::span<Line> lines, Index k, double factor) {
  Index rank = k - 1;
  lines = core::near_rank(
      lines, rank, [&](const Line& line) { return line.at(factor); }, std::mem_fn(&Line::count));
  if (std::ranges::all_of(lines, [](const Line& line) { return line.count == 1; })) {
    Vector values(lines.size());
    std::ranges::transform(lines, values.begin(),
                           [&](const Line& line) { return line.at(factor); });
    return core::select(values, rank);
  }
  k = rank + 1;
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

// No bracket is narrow enough to separate identical lines, so they are replaced by one.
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

// Returns the lines that cross the bracket, and lowers k by those below it. If the k-th line is
// dropped, every radius lies on that edge of the bracket: none are returned, and k is then at most
// 0 for the lower edge.
std::span<Line> drop_outside(std::span<Line> lines, Index& k, const Bracket& range) {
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
  return lines.first(k <= 0 || k > total ? 0 : dropped - lines.begin());
}

// `merge` is set only for the first bracket, since merging once is enough.
void solve_bracket(std::span<Line> lines, Index k, std::span<LineQuery> queries, Bracket range,
                   bool merge, const Execution& execution) {
  if (queries.empty()) return;
  if (lines.size() + queries.size() > 10'000) core::checkpoint(execution);
  lines = drop_outside(lines, k, range);
  if (lines.empty()) {
    for (LineQuery& query : queries) query.radius = k <= 0 ? range.low : range.high;
    return;
  }
  if (merge) lines = merge_repeats(lines);
  if (lines.size() == 1) {
    for (LineQuery& query : queries) {
      query.radius = std::clamp(lines[0].at(query.factor), range.low, range.high);
    }
    return;
  }
  // The pivot is the median of five scattered factors.
  std::array<double, 5> sample{};
  for (std::size_t s = 0; s < sample.size(); ++s) {
    sample[s] = queries[core::scramble(queries.size() + s) % queries.size()].factor;
  }
  const double pivot = core::select(sample, 2);
  const double value = std::clamp(select_line(lines, k, pivot), range.low, range.high);
  const auto equal = std::partition(queries.begin(), queries.end(),
                                    [&](const LineQuery& query) { return query.factor < pivot; });
  const auto above = std::partition(equal, queries.end(),
                                    [&](const LineQuery& query) { return query.factor == pivot; });
  std::for_each(equal, above, [&](LineQuery& query) { query.radius = value; });
  solve_bracket(lines, k, {queries.begin(), equal}, {range.first, pivot, range.low, value}, false,
                execution);
  solve_bracket(lines, k, {above, queries.end()}, {pivot, range.last, value, range.high}, false,
                execution);
}

// The line that is the k-th at every factor from `first` to `last`, unless another comes near it.
std::optional<Line> sole_line(std::span<Line> lines, Index k, double first, double last) {
  const double value = select_line(lines, k, last);
  const auto kth = std::ranges::find(lines, value, [&](const Line& line) { return line.at(last); });
  if (kth == lines.end()) return std::nullopt;
  const auto size_of = [&](const Line& line) { return std::abs(line.score) + line.slope * last; };
  const bool is_alone = std::ranges::all_of(lines, [&](const Line& line) {
    const double margin = 1e-12 * (size_of(line) + size_of(*kth));
    const auto [least, most] =
        std::minmax({line.at(first) - kth->at(first), line.at(last) - value});
    return &line == &*kth || least > margin || most < -margin;
  });
  return is_alone ? std::optional(*kth) : std::nullopt;
}

// Cuts the band's factors into equal cells, and answers the queries in those that have a sole line.
// Moves the other queries to the front, and returns them.
std::span<LineQuery> solve_by_cells(const LineBand& band, std::span<LineQuery> queries) {
  constexpr Index kCells = 256;
  const Bracket& range = band.range;
  const double width = (range.last - range.first) / kCells;
  if (kCells * std::ssize(band.lines) > 8 * std::ssize(queries) || band.lines.size() < 2 ||
      !std::isnormal(width)) {
    return queries;
  }
  const auto edge = [&](Index cell) { return range.first + width * static_cast<double>(cell); };
  std::vector<Line> lines = band.lines;
  std::vector<std::optional<Line>> cells(kCells);
  for (Index cell = 0; cell < kCells; ++cell)
    cells[cell] = sole_line(lines, band.k, edge(cell), edge(cell + 1));
  const double per_width = 1 / width;
  std::size_t unsolved = 0;
  for (LineQuery& query : queries) {
    const Index cell =
        std::min(static_cast<Index>((query.factor - range.first) * per_width), kCells - 1);
    const std::optional<Line>& line = cells[cell];
    if (line && edge(cell) <= query.factor && query.factor <= edge(cell + 1)) {
      query.radius = std::clamp(line->at(query.factor), range.low, range.high);
    } else {
      std::swap(query, queries[unsolved++]);
    }
  }
  return queries.first(unsolved);
}

}  // namespace

std::pair<double, double> range_of_factors(std::span<const LineQuery> queries) {
  double least = queries[0].factor;
  double most = least;
  for (const LineQuery& query : queries) {
    least = std::min(least, query.factor);
    most = std::max(most, query.factor);
  }
  return {least, most};
}

LineBand band_between(std::span<Line> lines, Index k, double first, double last) {
  constexpr double kUnbounded = std::numeric_limits<double>::infinity();
  if (k > std::ssize(lines)) return {{}, k, {first, last, kUnbounded, kUnbounded}};
  const Bracket range{first, last, select_line(lines, k, first), select_line(lines, k, last)};
  lines = merge_repeats(drop_outside(lines, k, range));
  return {{lines.begin(), lines.end()}, k, range};
}

void find_radii(const LineBand& band, std::span<LineQuery> queries, const Execution& execution) {
  std::vector<Line> lines = band.lines;
  solve_bracket(lines, band.k, solve_by_cells(band, queries), band.range, false, execution);
}

void find_radii(std::span<Line> lines, Index k, std::span<LineQuery> queries,
                const Execution& execution) {
  const auto [least, most] = range_of_factors(queries);
  const double low = select_line(lines, k, least);
  const double high = least == most ? low : select_line(lines, k, most);
  solve_bracket(lines, k, queries, {least, most, low, high}, true, execution);
}

}  // namespace leaveout::conformal
