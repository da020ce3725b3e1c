#include "core/order/ranked_series.hpp"

#include <algorithm>
#include <cmath>

namespace leaveout::core {
namespace {

constexpr Index kLongWindow = 16;
// It gives the drift about the same upper tail as the dependence has on shuffled scores.
constexpr double kDriftWeight = 1.6;

struct PlacedScore {
  double score;
  Index row;
};

std::vector<PlacedScore> in_rising_order(VectorView scores) {
  std::vector<PlacedScore> placed(scores.size());
  if (scores.empty()) return placed;
  // With the lowest scores first, a series of zeros and ones needs no sort.
  const double lowest = std::ranges::min(scores);
  auto rest = placed.begin();
  auto back = placed.end();
  for (Index row = 0; row < std::ssize(scores); ++row) {
    *(scores[row] == lowest ? rest++ : --back) = {scores[row], row};
  }
  const auto lower = [](const PlacedScore& a, const PlacedScore& b) { return a.score < b.score; };
  if (!std::is_sorted(rest, placed.end(), lower)) std::sort(rest, placed.end(), lower);
  return placed;
}

}  // namespace

double largest(const OrderStatistics& statistics) {
  return std::max({statistics.level_drift, statistics.spread_drift, statistics.level_dependence,
                   statistics.spread_dependence});
}

RankedSeries::RankedSeries(VectorView scores) : rows_(scores.size()) {
  const Index n = std::ssize(scores);
  const std::vector<PlacedScore> placed = in_rising_order(scores);
  // The size of a level is a whole number below n, so counting ranks the sizes without a sort.
  std::vector<Index> smaller(n + 1);
  for (Index begin = 0, end = 0; begin < n; begin = end) {
    while (end < n && placed[end].score == placed[begin].score) ++end;
    const Index level = begin - (n - end);
    for (Index i = begin; i < end; ++i) rows_[placed[i].row][0] = static_cast<double>(level);
    smaller[std::abs(level) + 1] += end - begin;
  }
  for (Index size = 0; size < n; ++size) smaller[size + 1] += smaller[size];
  Row squares{};
  for (Row& row : rows_) {
    const auto size = static_cast<Index>(std::abs(row[0]));
    row[1] = static_cast<double>(smaller[size] - (n - smaller[size + 1]));
    for (int k = 0; k < 2; ++k) squares[k] += row[k] * row[k];
  }
  for (int k = 0; k < 2 && n > 0; ++k) variance_[k] = squares[k] / static_cast<double>(n);
}

double RankedSeries::shuffled_statistic(Random random, std::vector<Row>& scratch) const {
  // Shuffling the observed order, and not a sorted one, keeps an unlucky seed from being unlucky
  // for every series of this length.
  scratch = rows_;
  random.shuffle(std::span(scratch));
  return largest(statistics_of(scratch));
}

Vector RankedSeries::shares() const {
  Vector result;
  result.reserve(rows_.size());
  for (const Row& row : rows_) result.push_back(0.5 + row[0] / (2.0 * std::ssize(rows_)));
  return result;
}

OrderStatistics RankedSeries::statistics_of(const std::vector<Row>& rows) const {
  const Index n = std::ssize(rows);
  Row drift{};
  Row dependence{};
  for (int k = 0; k < 2; ++k) {
    if (variance_[k] == 0) continue;
    double sum = 0;
    double sum_before_window = 0;
    double farthest = 0;
    double previous = 0;
    double near_products = 0;
    double window_products = 0;
    for (Index t = 0; t < n; ++t) {
      const double rank = rows[t][k];
      near_products += rank * previous;
      window_products += rank * (sum - sum_before_window);
      if (t >= kLongWindow) sum_before_window += rows[t - kLongWindow][k];
      sum += rank;
      farthest = std::max(farthest, std::abs(sum));
      previous = rank;
    }
    const double products =
        std::max(std::abs(near_products), std::abs(window_products) / std::sqrt(kLongWindow));
    drift[k] = kDriftWeight * farthest / std::sqrt(variance_[k] * n);
    dependence[k] = products / (variance_[k] * std::sqrt(n));
  }
  return {drift[0], drift[1], dependence[0], dependence[1]};
}

}  // namespace leaveout::core
