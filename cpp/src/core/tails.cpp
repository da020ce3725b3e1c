// Each bound and critical value here is the point at which a tail probability, or its exponent,
// reaches a target. These functions are monotone, so bisection finds the point, and it returns the
// upper end of its last bracket. For the bounds, the target is also moved slightly to the safe
// side, to cover rounding. Binomial and Student tails are both values of the Beta distribution
// function.
#include "core/tails.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace leaveout::core {
namespace {

// Tail probabilities are trusted to this relative accuracy, far coarser than their rounding.
double tolerance(double rows) { return 1e-10 + 4e-15 * rows; }

// mass·ln(mass/reference), given their difference, which the caller knows more exactly.
double entropy_term(double mass, double reference, double difference) {
  if (mass <= 0) return 0;
  const double change = difference / reference;
  return mass * (std::abs(change) < 0.5 ? std::log1p(change) : std::log(mass / reference));
}

double kl(double q, double p) {
  return entropy_term(q, p, q - p) + entropy_term(1 - q, 1 - p, p - q);
}

// ln Γ(z) less Stirling's formula. Differences of lgamma would cancel for large counts.
double stirling_error(double z) {
  double sum = 0;
  while (z < 20) {
    sum += (z + 0.5) * std::log1p(1 / z) - 1;
    z += 1;
  }
  const double w = 1 / (z * z);
  return sum + (1.0 / 12 - w * (1.0 / 360 - w * (1.0 / 1260 - w / 1680))) / z;
}

// The distribution function of Beta(a, b) at x = 1 − y, for x below about the mean.
double beta_lower_tail(double a, double b, double x, double y) {
  if (x <= 0) return 0;
  const double n = a + b;
  const double excess = a * y - b * x;
  const double density = std::sqrt(a * b / (2 * std::numbers::pi * n)) *
                         std::exp(stirling_error(n) - stirling_error(a) - stirling_error(b) -
                                  entropy_term(a, n * x, excess) - entropy_term(b, n * y, -excess));
  // The continued fraction 1/(1 + c₁/(1 + c₂/(1 + …))), by Lentz's method.
  const auto nonzero = [](double value) { return std::abs(value) < 1e-300 ? 1e-300 : value; };
  double value = 1;
  double upper = 1;
  double lower = 0;
  const auto absorb = [&](double coefficient) {
    lower = 1 / nonzero(1 + coefficient * lower);
    upper = nonzero(1 + coefficient / upper);
    value *= upper * lower;
    return std::abs(upper * lower - 1);
  };
  for (int step = 0; step < 1'000'000; ++step) {
    const double m = step;
    const double odd = absorb(-(a + m) * (n + m) * x / ((a + 2 * m) * (a + 2 * m + 1)));
    const double even = absorb((m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2)));
    if (odd + even < 1e-15) break;
  }
  return density / (a * value);
}

double beta_distribution(double a, double b, double x, double y) {
  if (x < (a + 1) / (a + b + 2)) return beta_lower_tail(a, b, x, y);
  return 1 - beta_lower_tail(b, a, y, x);
}

// I(x, μ): a two-state chain with this mean and spectral gap shows a share x of errors in n steps
// with probability about exp(−n·I). The likeliest way for it to do so switches from right to wrong
// in a share `flow` of its steps, and back equally often. I is the Kullback-Leibler divergence of
// those transition rates from the chain's own, averaged over the two states.
double chain_rate(double x, double mean, double gap) {
  const double spread = x * (1 - x);
  const double stickiness = (1 - gap) / (gap * gap * mean * (1 - mean));
  const double flow = spread > 0 ? 2 * spread / (1 + std::sqrt(1 + 4 * stickiness * spread)) : 0;
  const double while_right = (1 - x) * kl(flow / (1 - x), gap * mean);
  return x > 0 ? while_right + x * kl(flow / x, gap * (1 - mean)) : while_right;
}

}  // namespace

double kl_upper(double q, double limit) {
  if (q >= 1) return 1;
  return bisect(q, 1, [&](double p) { return kl(q, p) > limit * (1 + 1e-10) + 1e-15; });
}

double clopper_pearson_upper(double errors, double rows, double delta) {
  if (errors >= rows) return 1;
  const double target = delta / (1 + tolerance(rows));
  return bisect(0, 1, [&](double p) {
    return beta_distribution(rows - errors, errors + 1, 1 - p, p) < target;
  });
}

double spectral_upper(double rate, double rows, double gap, double delta) {
  if (rate >= 1) return 1;
  const double limit = (tolerance(rows) - std::log(delta)) / rows;
  return bisect(rate, 1, [&](double mean) { return chain_rate(rate, mean, gap) > limit; });
}

double binomial_at_most(double errors, double rows, double p) {
  if (errors >= rows) return 1;
  return beta_distribution(rows - errors, errors + 1, 1 - p, p) * (1 + tolerance(rows));
}

double hoeffding_bentkus(double total, double rows, double p) {
  if (total >= rows * p) return 1;
  const double hoeffding = std::exp(-rows * kl(total / rows, p)) * (1 + tolerance(rows));
  return std::min(hoeffding, std::numbers::e * binomial_at_most(std::ceil(total), rows, p));
}

double normal_critical_value(double delta) {
  return bisect(0, 40, [&](double z) { return std::erfc(z / std::numbers::sqrt2) <= delta; });
}

double student_critical_value(double degrees, double delta) {
  return bisect(0, 1e17, [&](double t) {
    const double total = degrees + t * t;
    return beta_distribution(degrees / 2, 0.5, degrees / total, t * t / total) <= delta;
  });
}

}  // namespace leaveout::core
