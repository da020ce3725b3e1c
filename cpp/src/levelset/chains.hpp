// Hamiltonian Monte Carlo for the density ∝ exp(−β·L) on a ball, in several chains at once.
//
// Each transition gives a chain a random velocity, simulates its motion under the force −β·∇L, and
// accepts the end point with a probability that corrects for the simulation's error in energy.
//
// On the ball itself, a chain would keep hitting the wall whenever the minimum lies on it. But a
// uniform point on a sphere in d + 2 coordinates is uniform on the ball in its first d. So the
// chains move on that sphere, which has no wall, and the loss ignores the last two coordinates. The
// simulation is the RATTLE scheme, which alternates kicks (changes of velocity) with drifts
// (changes of position), and keeps both on the sphere.
#pragma once

#include <array>

#include "core/random.hpp"
#include "kernels/logistic.hpp"
#include "levelset/ball.hpp"

namespace leaveout::levelset {

inline constexpr Index kChains = kernels::kLogisticWidth;
using PerChain = std::array<double, kChains>;

class Chains {
 public:
  // Starts at the minimum and warms up, tuning β until L − min L is about `excess` on average.
  Chains(const Ball& ball, double excess, core::Random random, const Execution& execution);

  // A copy with its own random numbers. Unless `skipped` is kNoRow, it samples the loss without
  // that row, and first takes a few transitions to adjust to it.
  Chains branch(Index skipped, core::Random random, const Execution& execution) const;

  // One transition of every chain. Returns their mean probability of acceptance.
  double advance(const Execution& execution);

  double beta() const { return beta_; }
  // One chain a column.
  MatrixView thetas() const { return now_.position.view().middle_rows(0, ball_->dimension()); }
  const PerChain& losses() const { return now_.losses; }

 private:
  struct State {
    Matrix position;
    // The gradient of −L.
    Matrix pull;
    PerChain losses{};
  };

  void set_beta(double beta);
  void tune_step(double acceptance, double rate);
  void evaluate(State& state, const Execution& execution);
  void kick(const State& state, const PerChain& durations);
  void drift(State& state, const PerChain& durations, PerChain& penalties);
  PerChain energies(const State& state);

  const Ball* ball_;
  Index skipped_ = kNoRow;
  core::Random random_;
  double beta_ = 0;
  double step_ = 0.3;
  // The inverse mass of each coordinate. It approximates the target's variance there, so that one
  // step size suits all coordinates.
  Vector variances_;
  State now_, next_;
  Matrix velocity_, margins_, partial_;
};

}  // namespace leaveout::levelset
