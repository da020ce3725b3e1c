// Ranks each arriving score among all earlier ones, in O(log n) expected time.
//
// The first scores stay in a sorted array. Later ones go into a treap: a search tree on the scores
// that is also a heap on pseudo-random priorities, which keeps it shallow whatever their order.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "leaveout/matrix.hpp"

namespace leaveout::conformal::drift {

// How many scores are lower than one, equal to it with itself included, and higher.
struct Standing {
  Index lower = 0;
  Index equal = 0;
  Index higher = 0;
};

class RankTree {
 public:
  // No score may be NaN.
  explicit RankTree(Vector scores);

  Standing add(double score);

 private:
  using Place = std::int32_t;

  struct Node {
    double score = 0;
    // The lower and the higher subtree. Place 0 is the empty tree.
    std::array<Place, 2> children{};
    // The scores that equal this one, and those in its whole subtree.
    std::int32_t copies = 0;
    std::int32_t total = 0;
  };

  // Returns the subtree's new root, and counts its lower and equal scores into `standing`.
  Place insert(Place place, double score, Standing& standing);

  Vector sorted_;
  std::vector<Node> nodes_{Node{}};
  Place root_ = 0;
};

}  // namespace leaveout::conformal::drift
