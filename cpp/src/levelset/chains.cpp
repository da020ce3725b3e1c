#include "levelset/chains.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/linalg.hpp"
#include "core/statistics.hpp"
#include "kernels/tiles.hpp"

namespace leaveout::levelset {
namespace {

constexpr Index kChainRows = 96;
constexpr int kWarmUp = 60;
constexpr int kSettling = 12;
// A trajectory lasts about a quarter of the period of a Gaussian target, or the most steps allowed.
constexpr double kDuration = 1.5;
constexpr double kMostSteps = 48;
constexpr double kWantedAcceptance = 0.8;

}  // namespace

Chains::Chains(const Ball& ball, double excess, core::Random random, const Execution& execution)
    : ball_(&ball),
      random_(random),
      now_{Matrix(ball.dimension() + 2, kChains), Matrix(ball.dimension() + 2, kChains)},
      velocity_(ball.dimension() + 2, kChains),
      margins_(kChainRows, kChains),
      partial_(ball.dimension(), kChains) {
  const Index d = ball.dimension();
  for (Index j = 0; j < d; ++j) std::ranges::fill(now_.position.row(j), ball.center[j]);
  const double slack = ball.radius * ball.radius - core::dot(ball.center, ball.center);
  std::ranges::fill(now_.position.row(d), std::sqrt(std::max(slack, 0.0)));
  evaluate(now_, execution);
  // If L were quadratic, the mean of L − min L would be d/(2β). The warm-up corrects this guess.
  set_beta(0.5 * d / excess);
  for (int round = 0; round < kWarmUp; ++round) {
    const double rate = 1 / (1 + 0.1 * round);
    tune_step(advance(execution), rate);
    if (round < 8) continue;
    const double ratio = (core::mean(now_.losses) - ball.least_loss) / excess;
    set_beta(beta_ * std::pow(std::clamp(ratio, 0.3, 3.0), 0.7 * rate));
  }
}

Chains Chains::branch(Index skipped, core::Random random, const Execution& execution) const {
  Chains copy = *this;
  copy.random_ = random;
  copy.skipped_ = skipped;
  if (skipped == kNoRow) return copy;
  copy.evaluate(copy.now_, execution);
  for (int round = 0; round < kSettling; ++round) copy.tune_step(copy.advance(execution), 0.3);
  return copy;
}

void Chains::set_beta(double beta) {
  beta_ = beta;
  const Index d = ball_->dimension();
  variances_.resize(d + 2);
  for (Index j = 0; j < d + 2; ++j) {
    const double curvature = ball_->multiplier + (j < d ? ball_->curvatures[j] : 0);
    variances_[j] = 1 / (beta * curvature + (d + 2) / (ball_->radius * ball_->radius));
  }
}

void Chains::tune_step(double acceptance, double rate) {
  step_ = std::min(step_ * std::exp(1.5 * rate * (acceptance - kWantedAcceptance)), 0.8);
}

void Chains::evaluate(State& state, const Execution& execution) {
  const Index rows = ball_->rows.rows();
  const Index d = ball_->dimension();
  const auto product = kernels::tiles().product;
  state.losses.fill(0);
  std::fill_n(state.pull.data(), d * kChains, 0.0);
  for (Index first = 0; first < rows; first += kChainRows) {
    if (first % (256 * kChainRows) == 0) core::checkpoint(execution);
    const Index count = std::min(kChainRows, rows - first);
    product(ball_->rows.row(first).data(), d, count, d, false, state.position.data(), kChains,
            margins_.data());
    // The skipped row gets a vast margin, which gives it no loss and no slope.
    if (first <= skipped_ && skipped_ < first + count) {
      std::ranges::fill(margins_.row(skipped_ - first), 1e3);
    }
    kernels::logistic().add_losses(margins_.data(), count, state.losses.data());
    product(ball_->columns.data() + first, rows, d, count, false, margins_.data(), kChains,
            partial_.data());
    for (Index k = 0; k < d * kChains; ++k) state.pull.data()[k] += partial_.data()[k];
  }
}

// Applies the force for half of each duration, and then removes the part of the velocity that would
// leave the sphere. With durations of 0 it does only the latter.
void Chains::kick(const State& state, const PerChain& durations) {
  PerChain outward{};
  PerChain normal{};
  for (Index j = 0; j < velocity_.rows(); ++j) {
    const double variance = variances_[j];
    const double push = 0.5 * beta_ * variance;
    for (Index c = 0; c < kChains; ++c) {
      const double position = state.position(j, c);
      velocity_(j, c) += push * durations[c] * state.pull(j, c);
      outward[c] += position * velocity_(j, c);
      normal[c] += variance * position * position;
    }
  }
  for (Index c = 0; c < kChains; ++c) outward[c] /= normal[c];
  for (Index j = 0; j < velocity_.rows(); ++j) {
    const double variance = variances_[j];
    for (Index c = 0; c < kChains; ++c)
      velocity_(j, c) -= outward[c] * variance * state.position(j, c);
  }
}

// Moves in a straight line, and then returns to the sphere along the starting point's normal,
// scaled by the inverse masses. That line crosses the sphere twice, and the crossing whose normal
// agrees with the old one makes the step reversible. If it misses the sphere, the chain gets an
// infinite penalty, so that its transition is refused.
void Chains::drift(State& state, const PerChain& durations, PerChain& penalties) {
  PerChain a{};
  PerChain b{};
  PerChain squares{};
  for (Index j = 0; j < velocity_.rows(); ++j) {
    for (Index c = 0; c < kChains; ++c) {
      const double normal = variances_[j] * state.position(j, c);
      const double free = state.position(j, c) + durations[c] * velocity_(j, c);
      a[c] += normal * normal;
      b[c] += normal * free;
      squares[c] += free * free;
    }
  }
  PerChain correction{};
  PerChain moving{};
  for (Index c = 0; c < kChains; ++c) {
    const double overshoot = squares[c] - ball_->radius * ball_->radius;
    const double discriminant = b[c] * b[c] - a[c] * overshoot;
    if (discriminant > 0) {
      correction[c] = -overshoot / (b[c] + std::sqrt(discriminant)) / durations[c];
      moving[c] = 1;
    } else {
      penalties[c] = std::numeric_limits<double>::infinity();
    }
  }
  for (Index j = 0; j < velocity_.rows(); ++j) {
    const double variance = variances_[j];
    for (Index c = 0; c < kChains; ++c) {
      velocity_(j, c) =
          moving[c] * (velocity_(j, c) + correction[c] * variance * state.position(j, c));
      state.position(j, c) += durations[c] * velocity_(j, c);
    }
  }
}

// Kinetic energy plus β·L. With unequal masses the motion would favour some parts of the sphere
// over others, and the logarithm cancels that.
PerChain Chains::energies(const State& state) {
  PerChain energy{};
  PerChain normal{};
  for (Index j = 0; j < velocity_.rows(); ++j) {
    for (Index c = 0; c < kChains; ++c) {
      energy[c] += 0.5 * velocity_(j, c) * velocity_(j, c) / variances_[j];
      normal[c] += variances_[j] * state.position(j, c) * state.position(j, c);
    }
  }
  for (Index c = 0; c < kChains; ++c) {
    energy[c] += beta_ * state.losses[c] + 0.5 * std::log(normal[c]);
  }
  return energy;
}

double Chains::advance(const Execution& execution) {
  for (Index j = 0; j < velocity_.rows(); ++j) {
    for (double& speed : velocity_.row(j)) speed = std::sqrt(variances_[j]) * random_.normal();
  }
  kick(now_, {});
  const PerChain before = energies(now_);
  PerChain durations;
  for (double& duration : durations) duration = step_ * (0.7 + 0.6 * random_.uniform());
  PerChain penalties{};
  next_ = now_;
  const int steps = static_cast<int>(std::min(std::ceil(kDuration / step_), kMostSteps));
  for (int step = 0; step < steps; ++step) {
    kick(next_, durations);
    drift(next_, durations, penalties);
    evaluate(next_, execution);
    kick(next_, durations);
  }
  const PerChain after = energies(next_);
  double acceptance = 0;
  for (Index c = 0; c < kChains; ++c) {
    const double rise = after[c] + penalties[c] - before[c];
    const double chance = std::isnan(rise) ? 0 : std::exp(-std::max(rise, 0.0));
    acceptance += chance / kChains;
    if (random_.uniform() >= chance) continue;
    now_.losses[c] = next_.losses[c];
    for (Index j = 0; j < velocity_.rows(); ++j) {
      now_.position(j, c) = next_.position(j, c);
      now_.pull(j, c) = next_.pull(j, c);
    }
  }
  return acceptance;
}

}  // namespace leaveout::levelset
