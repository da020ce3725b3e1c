// Bagging makes any regressor stable. The caller fits the members; the engine draws their rows.
//
// Each of B bags holds s of the n rows, without replacement and in random order. The prediction is
// the members' mean, after each is clipped to a range of width w. With the same seed, a row added
// at the end enters each bag with probability s/(n + 1), in place of one of its rows, and changes
// nothing else. If it enters N bags, no prediction moves by more than w·N/B. Coverage is an average
// over the seed.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "leaveout/conformal/stable.hpp"

namespace leaveout::conformal {

inline constexpr Index kMostBags = 100'000;

struct BaggingOptions {
  Index n_bags = 200;
  Index bag_size = 2;
  std::uint64_t seed = 0;
};

struct Bags {
  // The rows of bag b are rows[b·bag_size] and those after it.
  std::vector<Index> rows;
  // N/B, raised to at least its mean so that no seed promises a fit that cannot move.
  double moving_share = 1;
};

Bags draw_bags(Index n_rows, const BaggingOptions& options = {}, const Execution& execution = {});

struct BaggingSettings {
  Index bag_size = 2;
  // The range that members are clipped to.
  double low = 0;
  double high = 0;
};

// A bag holds a fiftieth of the `n_samples` rows, and at least 2 if there are that many. The range
// spans the middle 98% of the pilot's labels; without any, it is the point 0.
BaggingSettings tune_bagging(VectorView y_pilot, Index n_samples);

// The mean of the members' predictions for `n_rows` rows, after each is clipped to [low, high].
// member(b) gives those of bag b, and is called on the calling thread only.
Vector bagged_mean(const std::function<Vector(Index bag)>& member, Index n_bags, Index n_rows,
                   double low, double high);

// For members that are clipped to [low, high].
StabilityBound bagging_bound(double moving_share, double low, double high, Index n_training,
                             Index n_test);

}  // namespace leaveout::conformal
