// This is a k-d tree. Node 1 holds all nulls, and node k gives half of its own to node 2k and half
// to node 2k + 1. It cuts by score or by bound, whichever spreads score + bound·factor more.
//
// A factor is never negative. So if the low corner of a node's box reaches the level, all of its
// nulls do, and if the high corner does not, none do. Only the nodes in between are opened.
#include "conformal/selection/null_tree.hpp"

#include <algorithm>

#include "core/parallel.hpp"
#include "core/quickselect.hpp"
#include "core/reserve.hpp"

namespace leaveout::conformal {

// A level of the tree costs about as much as reading all nulls 30 times, and a count reads a few
// leaves. So few counts are better served by large leaves.
NullTree::NullTree(VectorView scores, VectorView bounds, double typical_factor, Index n_counts,
                   const Execution& execution)
    : leaf_(std::max<Index>(32, 16 * std::ssize(scores) / (n_counts + 1))) {
  core::reserve_large(nulls_, std::ssize(scores));
  for (Index i = 0; i < std::ssize(scores); ++i) nulls_.push_back({scores[i], bounds[i]});
  boxes_.resize(4 * nulls_.size() / leaf_ + 2);
  if (nulls_.empty()) return;
  core::parallel_halves(
      execution, std::span(nulls_), std::max<Index>(1 << 15, leaf_),
      [&](Index node, std::span<Null> part) { cut(node, part, typical_factor); },
      [&](Index node, std::span<Null> part) { build(node, part, typical_factor); });
}

Index NullTree::count(double factor, double level) const {
  return nulls_.empty() ? 0 : count(1, 0, std::ssize(nulls_), factor, level);
}

bool NullTree::cut(Index node, std::span<Null> part, double factor) {
  Box box{part[0], part[0]};
  for (const Null null : part) {
    box.low = {std::min(box.low.score, null.score), std::min(box.low.bound, null.bound)};
    box.high = {std::max(box.high.score, null.score), std::max(box.high.bound, null.bound)};
  }
  boxes_[node] = box;
  if (std::ssize(part) <= leaf_) return false;
  const Index half = std::ssize(part) / 2;
  if ((box.high.bound - box.low.bound) * factor > box.high.score - box.low.score) {
    core::place_rank(part, half, [](const Null& null) { return null.bound; });
  } else {
    core::place_rank(part, half, [](const Null& null) { return null.score; });
  }
  return true;
}

void NullTree::build(Index node, std::span<Null> part, double factor) {
  if (!cut(node, part, factor)) return;
  build(2 * node, part.first(part.size() / 2), factor);
  build(2 * node + 1, part.subspan(part.size() / 2), factor);
}

Index NullTree::count(Index node, Index begin, Index end, double factor, double level) const {
  Index reaching = 0;
  // One half is usually settled at once, and the loop goes on in the other.
  while (!boxes_[node].low.reaches(factor, level)) {
    if (!boxes_[node].high.reaches(factor, level)) return reaching;
    if (end - begin <= leaf_) {
      for (Index i = begin; i < end; ++i)
        reaching += static_cast<Index>(nulls_[i].reaches(factor, level));
      return reaching;
    }
    const Index middle = begin + (end - begin) / 2;
    node *= 2;
    if (!boxes_[node].high.reaches(factor, level)) {
      ++node;
      begin = middle;
      continue;
    }
    reaching += boxes_[node + 1].low.reaches(factor, level)
                    ? end - middle
                    : count(node + 1, middle, end, factor, level);
    end = middle;
  }
  return reaching + end - begin;
}

}  // namespace leaveout::conformal
