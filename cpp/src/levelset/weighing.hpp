// From weighted draws to one row's median of level-set means, with its Monte Carlo error.
//
// Each draw is added to the shell of the first tolerance that admits it, and running sums over the
// shells give each level set's weighted mean. A set's effective size, (Σw)²/Σw², is about how many
// equally weighted draws its own are worth. Sums are kept for each chain, because the chains are
// independent and so their disagreement measures the error.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "levelset/chains.hpp"
#include "levelset/grid.hpp"

namespace leaveout::levelset {

struct Estimate {
  double probability = 0;
  // Each chain's share in the error of the probability.
  PerChain deviations{};
  // The effective size of the level set at the middle of the grid.
  double effective_size = 0;
};

inline double standard_error(const PerChain& deviations) {
  double squares = 0;
  for (const double deviation : deviations) squares += deviation * deviation;
  return std::sqrt(squares * kChains / (kChains - 1));
}

class Weighing {
 public:
  explicit Weighing(Index tolerances) : shells_(tolerances + 1) {}

  // `shell` comes from Grid::shell.
  void add(Index shell, Index chain, double weight, double probability) {
    Sums& sums = shells_[shell];
    sums.weights[chain] += weight;
    sums.products[chain] += weight * probability;
    sums.squares += weight * weight;
  }

  Estimate estimate(bool with_error) const {
    std::vector<Sums> sets = shells_;
    const Index size = std::ssize(sets) - 1;
    Vector weights(size + 1, 1);
    Vector means(size + 1);
    Vector effective(size + 1);
    for (Index k = 0; k <= size; ++k) {
      if (k > 0) sets[k].add(sets[k - 1]);
      if (sets[k].squares <= 0) continue;
      weights[k] = total(sets[k].weights);
      means[k] = total(sets[k].products) / weights[k];
      effective[k] = weights[k] * weights[k] / sets[k].squares;
    }
    const std::vector<Index> used = usable_sets(effective);
    Vector values(used.size());
    const auto median = [&](const auto& value_of) {
      std::ranges::transform(used, values.begin(), value_of);
      return take_lower_median(values);
    };
    Estimate estimate{.probability = std::min(median([&](Index k) { return means[k]; }), 1.0),
                      .effective_size = std::min(effective[(size - 1) / 2], effective[size / 2])};
    if (!with_error) return estimate;
    // A median has no useful derivative. So a chain's share in its error is a central difference:
    // each mean is moved both ways by that chain's share in it, magnified to the size of the whole
    // error.
    const double push = std::sqrt(static_cast<double>(kChains));
    for (Index c = 0; c < kChains; ++c) {
      const auto pushed = [&](double by) {
        return median([&](Index k) {
          return means[k] + by * (sets[k].products[c] - means[k] * sets[k].weights[c]) / weights[k];
        });
      };
      estimate.deviations[c] = (pushed(push) - pushed(-push)) / (2 * push);
    }
    return estimate;
  }

 private:
  struct Sums {
    PerChain weights{};
    PerChain products{};
    double squares = 0;

    void add(const Sums& other) {
      for (Index c = 0; c < kChains; ++c) {
        weights[c] += other.weights[c];
        products[c] += other.products[c];
      }
      squares += other.squares;
    }
  };

  static double total(const PerChain& values) {
    double sum = 0;
    for (const double value : values) sum += value;
    return sum;
  }

  // For each tolerance, the set whose mean stands for it. That is its own set if it has enough
  // effective draws, and otherwise the nearest that has, in the direction of the best sampled set,
  // or else that set itself. If no set holds a draw, all the draws together stand in.
  static std::vector<Index> usable_sets(VectorView effective) {
    constexpr double kUsable = 50;
    const Index size = std::ssize(effective) - 1;
    const Index best = std::ranges::max_element(effective.first(size)) - effective.begin();
    if (effective[best] == 0) return {size};
    std::vector<Index> used(size, best);
    for (Index k = best + 1; k < size; ++k) used[k] = effective[k] >= kUsable ? k : used[k - 1];
    for (Index k = best - 1; k >= 0; --k) used[k] = effective[k] >= kUsable ? k : used[k + 1];
    return used;
  }

  // The last holds the draws that lie in no level set.
  std::vector<Sums> shells_;
};

}  // namespace leaveout::levelset
