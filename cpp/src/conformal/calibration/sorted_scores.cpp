// Without weights, a quantile is the score of one rank and a p-value is a count. With weights, both
// come from running sums of the copies that whole_weights.hpp turns them into.
#include "conformal/calibration/sorted_scores.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "conformal/calibration/strata.hpp"

namespace leaveout::conformal {
namespace {

constexpr double kRelativeTie = 1e-13;

}  // namespace

SortedScores::SortedScores(Vector scores, VectorView weights)
    : values_(std::move(scores)),
      pool_(weights.empty() ? WholeWeights(std::ssize(values_)) : WholeWeights(weights)) {
  if (weights.empty()) {
    std::ranges::sort(values_);
    return;
  }
  std::vector<std::pair<double, Index>> rows(values_.size());
  for (Index i = 0; i < std::ssize(rows); ++i) rows[i] = {values_[i], pool_.copies(weights[i])};
  std::ranges::sort(rows);
  copies_.resize(rows.size());
  for (Index i = 0; i < std::ssize(rows); ++i) {
    values_[i] = rows[i].first;
    copies_[i] = rows[i].second;
  }
  add_up_copies();
}

SortedScores SortedScores::negated() const {
  SortedScores result;
  result.pool_ = pool_;
  result.values_.reserve(values_.size());
  for (Index i = std::ssize(values_) - 1; i >= 0; --i) result.append(-values_[i], *this, i);
  result.add_up_copies();
  return result;
}

SortedScores SortedScores::sizes() const {
  SortedScores result;
  result.pool_ = pool_;
  result.values_.reserve(values_.size());
  // Sizes grow in both directions from 0, so the two sides are merged.
  Index right = std::ranges::lower_bound(values_, 0.0) - values_.begin();
  Index left = right - 1;
  const Index count = std::ssize(values_);
  while (left >= 0 || right < count) {
    const bool from_left = right == count || (left >= 0 && -values_[left] < values_[right]);
    const Index next = from_left ? left-- : right++;
    result.append(std::abs(values_[next]), *this, next);
  }
  result.add_up_copies();
  return result;
}

void SortedScores::append(double score, const SortedScores& source, Index position) {
  values_.push_back(score);
  if (!source.copies_.empty()) copies_.push_back(source.copies_[position]);
}

void SortedScores::add_up_copies() {
  if (copies_.empty()) return;
  lowest_.resize(copies_.size() + 1);
  std::partial_sum(copies_.begin(), copies_.end(), lowest_.begin() + 1);
}

std::optional<double> SortedScores::quantile(double confidence_level, double test_weight) const {
  const Index rank = pool_.rank(confidence_level, test_weight);
  if (rank > pool_.total()) return std::nullopt;
  if (copies_.empty()) return values_[rank - 1];
  return values_[std::ranges::lower_bound(lowest_, rank) - lowest_.begin() - 1];
}

Index SortedScores::count_reaching(double level) const {
  return values_.end() - std::ranges::lower_bound(values_, level);
}

double SortedScores::share_reaching(double level, double test_weight) const {
  const Index below = std::ssize(values_) - count_reaching(level);
  return pool_.p_value(pool_.total() - (copies_.empty() ? below : lowest_[below]), test_weight);
}

double lowest_tie(double score, double tolerance, double rounding_allowance) {
  if (std::isinf(score)) return score;
  const double lowered = score - rounding_allowance;
  return std::max(lowered - tolerance - kRelativeTie * std::abs(lowered),
                  std::numeric_limits<double>::lowest());
}

}  // namespace leaveout::conformal
