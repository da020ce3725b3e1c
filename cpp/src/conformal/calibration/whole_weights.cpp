// A level often falls exactly on a sum of weights, as 0.8 does on 0.4 + 0.3 + 0.1, and rounding
// must not decide the answer. So a sum that misses its target by a few roundings still reaches it.
#include "conformal/calibration/whole_weights.hpp"

#include <algorithm>
#include <cmath>

#include "core/checks.hpp"
#include "core/statistics.hpp"
#include "leaveout/conformal/quantile.hpp"

namespace leaveout::conformal {
namespace {

// It covers the rounding of the level, the given weights and the product.
constexpr double kSumAllowance = 0x1p-49;
constexpr int kLastBand = 16;

}  // namespace

void require_weights(std::string_view name, VectorView weights, Index n_rows) {
  core::require_same_rows(name, std::ssize(weights), "X", n_rows);
  for (Index i = 0; i < n_rows; ++i) {
    core::require(weights[i] >= 0 && std::isfinite(weights[i]), name, " holds ", weights[i],
                  " at row ", i, "; it must be finite and at least 0");
  }
}

void require_test_weights(bool scored_have_weights, VectorView test_weights, Index n_test) {
  core::require(scored_have_weights || test_weights.empty(),
                "the test rows have weights but the calibration rows had none; give weights to "
                "both or to neither");
  if (!scored_have_weights) return;
  core::require(!test_weights.empty() || n_test == 0,
                "the calibration rows had weights but the test rows have none; give weights to "
                "both or to neither");
  require_weights("test_weights", test_weights, n_test);
}

WholeWeights::WholeWeights(VectorView weights)
    : n_rows_(std::ranges::count_if(weights, [](double weight) { return weight > 0; })),
      total_(n_rows_) {
  if (n_rows_ == 0) return;
  largest_ = std::ranges::max(weights);
  if (std::ranges::count(weights, largest_) == n_rows_) return;
  double sum = 0;
  for (const double weight : weights) sum += weight / largest_;
  per_largest_ = std::ldexp(1.0, 60 - std::ilogb(sum));
  total_ = 0;
  for (const double weight : weights) total_ += copies(weight);
}

Index WholeWeights::copies(double weight) const {
  // The quotient may underflow.
  return weight > 0 ? std::max<Index>(1, static_cast<Index>(std::ceil(own_copies(weight)))) : 0;
}

Index WholeWeights::rank(double confidence_level, double test_weight) const {
  const double own = own_copies(test_weight);
  const bool are_equal = per_largest_ == 1;
  if (are_equal && own == 1) return conformal_rank(total_, confidence_level);
  const auto total = static_cast<double>(total_);
  // The target takes in the rounding of every weight, and a sum below it that of only some.
  const double target = confidence_level * (total + own) * (1 - kSumAllowance) -
                        (are_equal ? 0 : static_cast<double>(n_rows_));
  if (!(target <= total)) return total_ + 1;
  return std::clamp<Index>(static_cast<Index>(std::ceil(target)), 1, total_ + 1);
}

double WholeWeights::p_value(Index reaching, double test_weight) const {
  const double own = own_copies(test_weight);
  if (total_ == 0 || std::isinf(own)) return 1;
  return (own + static_cast<double>(reaching)) / (own + static_cast<double>(total_));
}

// A band reaches up to 4, 16, 64 and so on times the mean weight.
double WholeWeights::heaviest_in(int band) const {
  if (band == kLastBand || total_ == 0) return kInfinity;
  const double share = static_cast<double>(total_) / per_largest_ / static_cast<double>(n_rows_);
  return std::ldexp(share * largest_, 2 * band + 2);
}

int WholeWeights::band_of(double test_weight) const {
  int band = 0;
  while (test_weight > heaviest_in(band)) ++band;
  return band;
}

RankRange WholeWeights::ranks(double confidence_level, int band) const {
  return {rank(confidence_level, 0), rank(confidence_level, heaviest_in(band))};
}

TrainingWeights::TrainingWeights(const RowsByStratum& scored, VectorView weights, Index n_rows)
    : copies_(weights.size()) {
  if (are_given()) require_weights("training_weights", weights, n_rows);
  for (const auto& [stratum, rows] : scored) {
    if (!are_given()) {
      pools_[stratum] = WholeWeights(std::ssize(rows));
      continue;
    }
    const WholeWeights& own = pools_[stratum] = WholeWeights(core::gather(weights, rows));
    for (const Index row : rows) copies_[row] = own.copies(weights[row]);
  }
}

RankRange TrainingWeights::ranks(Index stratum, double confidence_level, int band) const {
  if (are_given()) return pool(stratum).ranks(confidence_level, band);
  const Index rank = pool(stratum).rank(confidence_level, 1);
  return {rank, rank};
}

Index TrainingWeights::beyond_first(Index stratum, double confidence_level, VectorView test_weights,
                                    Index row) const {
  if (!are_given()) return 0;
  const WholeWeights& own = pool(stratum);
  return own.rank(confidence_level, test_weights[row]) - own.rank(confidence_level, 0);
}

// Quickselect: partition around one position, count the copies before it, and go on in the part
// that holds the rank.
double select_weighted(std::span<Weighted> values, Index rank) {
  values =
      core::near_rank(values, rank, std::mem_fn(&Weighted::value), std::mem_fn(&Weighted::copies));
  const auto is_single = [](const Weighted& item) { return item.copies == 1; };
  if (rank >= 0 && rank < std::ssize(values) && std::ranges::all_of(values, is_single)) {
    Vector plain(values.size());
    std::ranges::transform(values, plain.begin(), &Weighted::value);
    return core::select(plain, rank);
  }
  for (bool first_try = true; values.size() > 1; first_try = false) {
    // With few copies the rank is near the position.
    const Index middle =
        first_try ? std::min(rank, std::ssize(values) - 1) : std::ssize(values) / 2;
    std::ranges::nth_element(values, values.begin() + middle, {}, &Weighted::value);
    Index below = 0;
    for (const Weighted& item : values.first(middle)) below += item.copies;
    if (rank < below) {
      values = values.first(middle);
      continue;
    }
    rank -= below + values[middle].copies;
    if (rank < 0) return values[middle].value;
    values = values.subspan(middle + 1);
  }
  return values.empty() || rank >= values[0].copies ? kInfinity : values[0].value;
}

}  // namespace leaveout::conformal
