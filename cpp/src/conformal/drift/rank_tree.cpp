#include "conformal/drift/rank_tree.hpp"

#include <algorithm>
#include <utility>

#include "core/random.hpp"

namespace leaveout::conformal::drift {

RankTree::RankTree(Vector scores) : sorted_(std::move(scores)) {
  std::sort(sorted_.begin(), sorted_.end());
}

Standing RankTree::add(double score) {
  const auto equals = std::equal_range(sorted_.begin(), sorted_.end(), score);
  Standing standing{.lower = equals.first - sorted_.begin(), .equal = equals.second - equals.first};
  root_ = insert(root_, score, standing);
  standing.higher = std::ssize(sorted_) + nodes_[root_].total - standing.lower - standing.equal;
  return standing;
}

RankTree::Place RankTree::insert(Place place, double score, Standing& standing) {
  if (place == 0) {
    place = static_cast<Place>(nodes_.size());
    nodes_.push_back({.score = score});
  }
  ++nodes_[place].total;
  const Node node = nodes_[place];
  if (score >= node.score) standing.lower += nodes_[node.children[0]].total;
  if (score == node.score) {
    standing.equal += ++nodes_[place].copies;
    return place;
  }
  const int side = score > node.score ? 1 : 0;
  if (side == 1) standing.lower += node.copies;
  const Place child = insert(node.children[side], score, standing);
  nodes_[place].children[side] = child;
  if (core::scramble(child) < core::scramble(place)) return place;
  // The child has the higher priority, so it rotates above its parent.
  const Place inner = nodes_[child].children[1 - side];
  nodes_[place].children[side] = inner;
  nodes_[place].total += nodes_[inner].total - nodes_[child].total;
  nodes_[child].children[1 - side] = place;
  nodes_[child].total = node.total;
  return child;
}

}  // namespace leaveout::conformal::drift
