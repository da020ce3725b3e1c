// Counts the nulls that could reach a test row's score if the fit moved as far as its bound allows.
//
// A null reaches a level if score + bound·factor ≥ level, where the factor belongs to the test row.
// In the plane of (score, bound) that is a half-plane, and the count takes about √n steps.
#pragma once

#include <vector>

#include "leaveout/execution.hpp"
#include "leaveout/matrix.hpp"

namespace leaveout::conformal {

class NullTree {
 public:
  // The typical factor and the number of counts to come affect only the speed.
  NullTree(VectorView scores, VectorView bounds, double typical_factor, Index n_counts,
           const Execution& execution);

  Index count(double factor, double level) const;

 private:
  struct Null {
    double score;
    double bound;
    // Infinity times zero is NaN, which then counts as reaching.
    bool reaches(double factor, double level) const { return !(score + bound * factor < level); }
  };
  // The least and the greatest score and bound among a node's nulls.
  struct Box {
    Null low;
    Null high;
  };

  // Sets the node's box. Unless it is a leaf, it also moves the lower half of its nulls to the
  // front, and returns true.
  bool cut(Index node, std::span<Null> part, double factor);
  void build(Index node, std::span<Null> part, double factor);
  Index count(Index node, Index begin, Index end, double factor, double level) const;

  // A node with at most this many nulls is not cut.
  Index leaf_;
  std::vector<Null> nulls_;
  std::vector<Box> boxes_;
};

}  // namespace leaveout::conformal
