// This is a k-d tree. Node 1 holds all nulls, and node k gives half of its own to node 2k and half
// to node 2k + 1. It cuts by score or by bound, whichever spreads score + bound·factor more.
//
// A factor is never negative. So if the low corner of a node's box reaches the level, all of its
// nulls do, and if the high corner does not, none do. Only the nodes in between are opened.
#include "conformal/selection/null_tree.hpp"

#include <algorithm>

#include "core/reserve.hpp"

namespace leaveout::conformal {

// A level of the tree costs about as much as reading all nulls 30 times, and a count reads a few
// leaves. So few counts are better served by large leaves.
NullTree::NullTree(VectorView scores, VectorView bounds, double typical_factor, Index n_counts)
    : leaf_(std::max<Index>(32, 16 * std::ssize(scores) / (n_counts + 1))),
      nulls_(core::large_vector<Null>(std::ssize(scores))) {
  for (Index i = 0; i < std::ssize(scores); ++i) nulls_[i] = {scores[i], bounds[i]};
  boxes_.resize(4 * nulls_.size() / leaf_ + 2);
  if (!nulls_.empty()) build(1, 0, std::ssize(nulls_), typical_factor);
}

Index NullTree::count(double factor, double level) const {
  return nulls_.empty() ? 0 : count(1, 0, std::ssize(nulls_), factor, level);
}

void NullTree::build(Index node, Index begin, Index end, double factor) {
  const std::span<Null> part(nulls_.begin() + begin, nulls_.begin() + end);
  Box box{part[0], part[0]};
  for (const Null null : part) {
    box.low = {std::min(box.low.score, null.score), std::min(box.low.bound, null.bound)};
    box.high = {std::max(box.high.score, null.score), std::max(box.high.bound, null.bound)};
  }
  boxes_[node] = box;
  if (end - begin <= leaf_) return;
  const bool by_bound = (box.high.bound - box.low.bound) * factor > box.high.score - box.low.score;
  const Index half = (end - begin) / 2;
  std::ranges::nth_element(part, part.begin() + half, {}, by_bound ? &Null::bound : &Null::score);
  build(2 * node, begin, begin + half, factor);
  build(2 * node + 1, begin + half, end, factor);
}

Index NullTree::count(Index node, Index begin, Index end, double factor, double level) const {
  if (boxes_[node].low.reaches(factor, level)) return end - begin;
  if (!boxes_[node].high.reaches(factor, level)) return 0;
  if (end - begin <= leaf_) {
    return std::count_if(nulls_.begin() + begin, nulls_.begin() + end,
                         [&](const Null& null) { return null.reaches(factor, level); });
  }
  const Index middle = begin + (end - begin) / 2;
  return count(2 * node, begin, middle, factor, level) +
         count(2 * node + 1, middle, end, factor, level);
}

}  // namespace leaveout::conformal
