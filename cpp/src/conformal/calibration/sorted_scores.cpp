// Without weights, a quantile is the score of one rank and a p-value is a count. With weights, both
// are binary searches in running sums of the weights.
//
// A level often falls exactly on such a sum, as 0.8 does on 0.4 + 0.3 + 0.1, and rounding must not
// decide the answer. So the sums are compensated, which keeps their error near one rounding however
// many terms they have, and a sum that misses its target by a few roundings still reaches it.
#include "conformal/calibration/sorted_scores.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

#include "conformal/calibration/strata.hpp"
#include "leaveout/conformal/quantile.hpp"

namespace leaveout::conformal {
namespace {

// It covers the rounding of the level, the weights, their sums and the product.
constexpr double kSumAllowance = 0x1p-49;
constexpr double kRelativeTie = 1e-13;

// 0, and then the sum after each term, by Kahan's compensated summation.
Vector running_sums(VectorView terms) {
  Vector sums = {0};
  sums.reserve(terms.size() + 1);
  double sum = 0;
  double excess = 0;
  for (const double term : terms) {
    const double corrected = term - excess;
    const double next = sum + corrected;
    excess = (next - sum) - corrected;
    sum = next;
    // A binary search needs sums that never fall.
    sums.push_back(std::max(sum, sums.back()));
  }
  return sums;
}

}  // namespace

SortedScores::SortedScores(Vector scores, VectorView weights) : values_(std::move(scores)) {
  if (!weights.empty()) unit_ = std::ranges::max(weights);
  if (std::ranges::adjacent_find(weights, std::not_equal_to{}) == weights.end()) {
    std::ranges::sort(values_);
    return;
  }
  // Tied scores are ordered by weight, so that no sum depends on the order of the rows.
  std::vector<std::pair<double, double>> rows(values_.size());
  for (Index i = 0; i < std::ssize(rows); ++i) rows[i] = {values_[i], weights[i] / unit_};
  std::ranges::sort(rows);
  weights_.resize(rows.size());
  for (Index i = 0; i < std::ssize(rows); ++i) {
    values_[i] = rows[i].first;
    weights_[i] = rows[i].second;
  }
  add_up_weights();
}

SortedScores SortedScores::negated() const {
  SortedScores result;
  result.unit_ = unit_;
  result.values_.reserve(values_.size());
  for (Index i = std::ssize(values_) - 1; i >= 0; --i) result.append(-values_[i], *this, i);
  result.add_up_weights();
  return result;
}

SortedScores SortedScores::sizes() const {
  SortedScores result;
  result.unit_ = unit_;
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
  result.add_up_weights();
  return result;
}

void SortedScores::append(double score, const SortedScores& source, Index position) {
  values_.push_back(score);
  if (!source.weights_.empty()) weights_.push_back(source.weights_[position]);
}

void SortedScores::add_up_weights() {
  if (weights_.empty()) return;
  lowest_ = running_sums(weights_);
  highest_ = running_sums(Vector(weights_.rbegin(), weights_.rend()));
}

std::optional<double> SortedScores::quantile(double confidence_level, double test_weight) const {
  const Index count = std::ssize(values_);
  const double own = test_weight / unit_;
  const double total = weights_.empty() ? static_cast<double>(count) : lowest_.back();
  const double needed = confidence_level * (total + own) * (1 - kSumAllowance);
  Index rank = 0;
  if (!weights_.empty()) {
    rank = std::ranges::lower_bound(lowest_, needed) - lowest_.begin();
  } else if (own == 1) {
    rank = conformal_rank(count, confidence_level);
  } else {
    rank = static_cast<Index>(std::ceil(std::min(needed, total + 1)));
  }
  rank = std::max<Index>(rank, 1);
  if (rank > count) return std::nullopt;
  return values_[rank - 1];
}

Index SortedScores::count_reaching(double level) const {
  return values_.end() - std::ranges::lower_bound(values_, level);
}

double SortedScores::share_reaching(double level, double test_weight) const {
  const double own = test_weight / unit_;
  if (values_.empty() || std::isinf(own)) return 1;
  const auto weight_of_highest = [&](Index count) {
    return weights_.empty() ? static_cast<double>(count) : highest_[count];
  };
  return (own + weight_of_highest(count_reaching(level))) /
         (own + weight_of_highest(std::ssize(values_)));
}

double with_tie_slack(double threshold) {
  return threshold * (1 + std::copysign(2 * kTieSlack, threshold));
}

double lowest_tie(double score, double tolerance, double rounding_allowance) {
  if (std::isinf(score)) return score;
  const double lowered = score - rounding_allowance;
  return std::max(lowered - tolerance - kRelativeTie * std::abs(lowered),
                  std::numeric_limits<double>::lowest());
}

}  // namespace leaveout::conformal
