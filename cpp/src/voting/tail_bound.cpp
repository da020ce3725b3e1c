// Evaluates the bound of leaveout/voting/tail_bound.hpp, in logarithms since it can be far below
// the smallest double. Here `blocks` is its m and `votes` its B. Two nested searches choose s and
// t. Any s and t give a valid bound, so only the evaluation at them must be accurate, and the
// result is raised by a margin that covers its rounding.
#include "leaveout/voting/tail_bound.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/checks.hpp"

namespace leaveout::voting {
namespace {

constexpr Index kMostBlocks = 100'000;
constexpr double kInfinity = std::numeric_limits<double>::infinity();
// Terms whose logarithm lies this far below the largest are dropped. Together they are worth less
// than the margin.
constexpr double kNegligible = 45;
// Above the rounding error of the logarithms, in absolute and in relative terms.
constexpr double kMargin = 1e-9;

double log_sum(double a, double b) {
  return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

// The least value seen by a golden-section search.
template <class Function>
double minimum(const Function& f, double low, double high, int steps) {
  constexpr double kRatio = 0.6180339887498949;
  double left = high - kRatio * (high - low);
  double right = low + kRatio * (high - low);
  double at_left = f(left);
  double at_right = f(right);
  for (int step = 0; step < steps; ++step) {
    if (at_left <= at_right) {
      high = std::exchange(right, left);
      left = high - kRatio * (high - low);
      at_right = std::exchange(at_left, f(left));
    } else {
      low = std::exchange(left, right);
      right = low + kRatio * (high - low);
      at_left = std::exchange(at_right, f(right));
    }
  }
  return std::min(at_left, at_right);
}

// log U(p, s) of the header, for one p, given as log p and log(1 − p).
class ShareTail {
 public:
  ShareTail(double log_p, double log_q, Index blocks, Index votes)
      : blocks_(blocks), votes_(static_cast<double>(votes)), log_mass_(blocks + 1) {
    // The logarithms of the Binomial(m, p) probabilities, from the ratios of neighbours. Starting
    // at the mode lets rounding errors pile up only in the tails, where the probabilities are tiny.
    const Index mode = std::min(blocks, static_cast<Index>((blocks + 1) * std::exp(log_p)));
    const auto step = [&](Index j) {
      return std::log(static_cast<double>(blocks - j) / (j + 1)) + log_p - log_q;
    };
    for (Index j = mode; j < blocks; ++j) log_mass_[j + 1] = log_mass_[j] + step(j);
    for (Index j = mode; j > 0; --j) log_mass_[j - 1] = log_mass_[j] - step(j - 1);
    double total = 0;
    for (const double mass : log_mass_) total += std::exp(mass);
    for (double& mass : log_mass_) mass -= std::log(total);
  }

  // The exponent is convex in t, and its minimum may lie anywhere from about 1/B to −log p.
  double operator()(double share) const {
    const auto exponent = [&](double log_t) { return log_moment(std::exp(log_t), share); };
    return std::min(0.0, minimum(exponent, std::log(1e-4 / votes_), std::log(2000.0), 32));
  }

 private:
  // log(exp(−tBs)·E[(1 + (J/m)(eᵗ − 1))^B]), as a sum over the values j of J.
  double log_moment(double t, double share) const {
    const double growth = std::expm1(t);
    const auto term = [&](Index j) {
      const double u = static_cast<double>(j) / static_cast<double>(blocks_);
      const double log_base = j == 0    ? 0
                              : t < 500 ? std::log1p(u * growth)
                                        : t + std::log(u + (1 - u) * std::exp(-t));
      return log_mass_[j] + votes_ * (log_base - t * share);
    };
    // The terms' logarithms are concave in j. So bisection finds the largest, and the sum can stop
    // on each side at the first negligible term.
    Index peak = 0;
    for (Index high = blocks_; peak < high;) {
      const Index middle = (peak + high) / 2;
      if (term(middle + 1) > term(middle)) {
        peak = middle + 1;
      } else {
        high = middle;
      }
    }
    const double top = term(peak);
    double sum = 1;
    for (const Index direction : {-1, 1}) {
      for (Index j = peak + direction; j >= 0 && j <= blocks_; j += direction) {
        const double relative = term(j) - top;
        if (relative < -kNegligible) break;
        sum += std::exp(relative);
      }
    }
    return top + std::log(sum) + 1e-14 * votes_ * t;  // The last term covers cancellation.
  }

  Index blocks_;
  double votes_;
  Vector log_mass_;
};

}  // namespace

double log_vote_tail_bound(double p_best, double p_bad, const VoteSizes& sizes) {
  core::require(p_best >= 0 && p_best <= 1, "p_best=", p_best, " must be from 0 to 1");
  core::require(p_bad >= 0 && p_bad <= 1, "p_bad=", p_bad, " must be from 0 to 1");
  core::require_count("n_samples", sizes.n_samples, 1, kMostTailBoundSize);
  core::require_count("n_subsamples", sizes.n_subsamples, 1, kMostTailBoundSize);
  core::require(sizes.subsample_size >= 1 && sizes.subsample_size <= sizes.n_samples,
                "subsample_size=", sizes.subsample_size,
                " must be from 1 to n_samples=", sizes.n_samples);
  if (p_best <= p_bad) return 0;
  core::require(p_best + p_bad <= 1 + 1e-12, "p_best=", p_best, " and p_bad=", p_bad,
                " must sum to at most 1, since the likeliest answer is not among the bad ones");
  if (p_bad == 0) return -kInfinity;

  const Index blocks = std::min(kMostBlocks, sizes.n_samples / sizes.subsample_size);
  const ShareTail bad(std::log(p_bad), std::log1p(-p_bad), blocks, sizes.n_subsamples);
  // 1 − p_best is at least p_bad, even where the subtraction rounds to 0.
  const double p_other = std::max(1 - p_best, p_bad);
  const ShareTail other(std::log(p_other), p_other == p_bad ? std::log1p(-p_bad) : std::log(p_best),
                        blocks, sizes.n_subsamples);
  const auto bound_at = [&](double share) { return log_sum(bad(share), other(1 - share)); };

  // The sum can have several local minima in s, so a coarse grid picks the one to refine.
  constexpr int kGrid = 16;
  const double spacing = (p_best - p_bad) / kGrid;
  double best = kInfinity;
  double centre = p_bad;
  for (int point = 1; point < kGrid; ++point) {
    if (const double value = bound_at(p_bad + point * spacing); value < best) {
      best = value;
      centre = p_bad + point * spacing;
    }
  }
  best = std::min(best, minimum(bound_at, centre - spacing, centre + spacing, 28));
  return std::min(0.0, best * (1 - kMargin) + kMargin);
}

double vote_tail_bound(double p_best, double p_bad, const VoteSizes& sizes) {
  const double logarithm = log_vote_tail_bound(p_best, p_bad, sizes);
  if (logarithm == -kInfinity) return 0;
  return std::max(std::exp(logarithm), std::numeric_limits<double>::min());
}

}  // namespace leaveout::voting
