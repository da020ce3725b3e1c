// Finds the rows that lie nearest to a point, in a k-d tree whose leaves are panels.
//
// The tree is implied by the order of the rows. Node 0 holds all the leaves, and each node gives
// the first half of its own to its first child. So the rows alone, in that order, give it back.
#pragma once

#include <utility>
#include <vector>

#include "core/parallel.hpp"

namespace leaveout::conformal {

// A squared distance and a row.
using Neighbor = std::pair<double, Index>;

// The order in which these rows make a good tree, once each column is multiplied by its `stretch`.
std::vector<Index> tree_order(MatrixView rows, VectorView stretch, const Execution& execution);

class RowTree {
 public:
  // Memory that one thread reuses from search to search.
  struct Scratch {
    std::vector<Neighbor> found;
    std::vector<std::pair<double, Index>> pending;
  };

  RowTree() = default;
  // Row k of the tree is rows.row(order[k]), stretched.
  RowTree(MatrixView rows, VectorView stretch, std::span<const Index> order,
          const Execution& execution);

  Index size() const { return size_; }
  Index cols() const { return boxes_.cols() / 2; }
  void copy_row(Index row, std::span<double> out) const;

  // Up to `count` rows, nearest first. The search opens the nearest `most_leaves` leaves at most,
  // so with many columns it may miss some. Its result depends on nothing but the tree and the
  // point.
  std::span<const Neighbor> nearest(VectorView point, Index count, Index most_leaves,
                                    Scratch& scratch) const;

 private:
  // A node's first child follows it directly. Its second follows the first child's descendants.
  struct Node {
    Index first_leaf;
    Index leaves;
  };

  void add_nodes(Index first_leaf, Index leaves);
  Index second_child(Index node) const;
  void set_box(Index node);
  double distance_to_box(VectorView point, Index node) const;

  Index size_ = 0;
  // One line for each leaf.
  Matrix panels_;
  std::vector<Node> nodes_;
  // For each node, the least value of each column and then the greatest.
  Matrix boxes_;
};

}  // namespace leaveout::conformal
