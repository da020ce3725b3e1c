// The exact mixing coefficients of a small Markov chain, from powers of its transition matrix P.
//
// β(a) is the mean, over starting states drawn from the stationary law π, of the total variation
// distance between a row of Pᵃ and π. Subtracting π from Pᵃ would leave only rounding error once
// the chain has nearly forgotten its start. But with A = P − 𝟙πᵀ, the power Aᵃ is that very
// difference, and keeps its relative accuracy. Powers are built from the squares A, A², A⁴, …,
// which are kept.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <deque>
#include <map>
#include <utility>

#include "certify/transitions.hpp"
#include "core/checks.hpp"
#include "core/linalg.hpp"

namespace leaveout::certify {

class ChainPowers {
 public:
  ChainPowers(const Sparse& transitions, VectorView stationary, Execution execution)
      : stationary_(stationary), execution_(std::move(execution)) {
    Matrix& first = squares_.emplace_back(expand(transitions));
    for (Index i = 0; i < first.rows(); ++i) {
      for (Index j = 0; j < first.cols(); ++j) first(i, j) -= stationary[j];
    }
  }

  // β(lag), raised a little to cover rounding. β never rises with the lag, so once a square is
  // negligible, its value bounds all later ones.
  double operator()(Index lag) {
    const int top = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(lag))) - 1;
    if (!make_square(top)) return distance(squares_.back());
    if (const auto found = known_.find(lag); found != known_.end()) return found->second;
    const double rounding = 1e-15 * static_cast<double>(lag) * std::ssize(stationary_);
    const double value = distance(power(lag, top)) * (1 + rounding);
    return known_[lag] = value < 1 ? value : 1;
  }

  // Σₐ Aᵃ·x, as Π (I + A^(2^j))·x.
  Vector sum_of_powers(Vector x) {
    for (int j = 0; make_square(j); ++j) {
      core::require(j < 50, "the chain mixes too slowly to sum its correlations; check P");
      const Vector later = core::times(squares_[j], x);
      for (Index i = 0; i < std::ssize(x); ++i) x[i] += later[i];
    }
    return x;
  }

 private:
  double distance(const Matrix& power) const {
    double total = 0;
    for (Index i = 0; i < power.rows(); ++i) {
      double row = 0;
      for (const double value : power.row(i)) row += std::abs(value);
      total += stationary_[i] * row;
    }
    return total / 2;
  }

  // Makes sure that A^(2^j) exists. Returns false instead if an earlier square is already too small
  // to matter to any bound.
  bool make_square(int j) {
    while (std::ssize(squares_) <= j) {
      if (distance(squares_.back()) < 1e-60) return false;
      squares_.push_back(multiply(squares_.back(), squares_.back()));
    }
    return true;
  }

  // Multiplies the squares from the highest binary digit down. Searches ask for nearby lags, so
  // the products for the leading digits of the last lag are kept.
  const Matrix& power(Index lag, int top) {
    const Matrix* result = &squares_[top];
    Index depth = 0;
    for (int j = top - 1; j >= 0; --j) {
      if ((lag >> j & 1) == 0) continue;
      const Index leading = lag >> j << j;
      if (depth == std::ssize(partial_) || partial_[depth].first != leading) {
        partial_.resize(depth);
        partial_.emplace_back(leading, multiply(*result, squares_[j]));
      }
      result = &partial_[depth++].second;
    }
    return *result;
  }

  Matrix multiply(const Matrix& a, const Matrix& b) const {
    return core::product(core::Product::ab, a, b, execution_);
  }

  VectorView stationary_;
  Execution execution_;
  std::deque<Matrix> squares_;
  std::deque<std::pair<Index, Matrix>> partial_;
  std::map<Index, double> known_;
};

}  // namespace leaveout::certify
