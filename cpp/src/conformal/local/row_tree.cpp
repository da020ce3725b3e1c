#include "conformal/local/row_tree.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "conformal/calibration/strata.hpp"
#include "kernels/panels.hpp"

namespace leaveout::conformal {
namespace {

using kernels::kPanel;

// The column that varies most among a few evenly spaced rows.
Index widest_column(MatrixView rows, VectorView stretch, std::span<const Index> members) {
  const Index count = std::min<Index>(std::ssize(members), 64);
  const VectorView origin = rows.row(members.front());
  Vector sums(rows.cols);
  Vector squares(rows.cols);
  for (Index k = 0; k < count; ++k) {
    const VectorView row = rows.row(members[k * std::ssize(members) / count]);
    for (Index j = 0; j < rows.cols; ++j) {
      const double offset = (row[j] - origin[j]) * stretch[j];
      sums[j] += offset;
      squares[j] += offset * offset;
    }
  }
  for (Index j = 0; j < rows.cols; ++j) squares[j] -= sums[j] * sums[j] / count;
  return std::ranges::max_element(squares) - squares.begin();
}

Index rows_of_first_child(Index rows) { return core::ceil_div(rows, kPanel) / 2 * kPanel; }

// Moves the rows of the first child to the front.
void split(MatrixView rows, VectorView stretch, std::span<Index> members) {
  const Index column = widest_column(rows, stretch, members);
  std::vector<std::pair<double, Index>> keyed(members.size());
  for (Index k = 0; k < std::ssize(members); ++k) keyed[k] = {rows(members[k], column), members[k]};
  std::ranges::nth_element(keyed, keyed.begin() + rows_of_first_child(std::ssize(members)));
  for (Index k = 0; k < std::ssize(members); ++k) members[k] = keyed[k].second;
}

void split_down_to_leaves(MatrixView rows, VectorView stretch, std::span<Index> members) {
  if (std::ssize(members) <= kPanel) return;
  split(rows, stretch, members);
  const Index half = rows_of_first_child(std::ssize(members));
  split_down_to_leaves(rows, stretch, members.first(half));
  split_down_to_leaves(rows, stretch, members.subspan(half));
}

// Keeps the nearest `count`, and returns the distance of the furthest of those.
double keep_nearest(std::vector<Neighbor>& found, Index count) {
  if (std::ssize(found) < count) return kInfinity;
  std::ranges::nth_element(found, found.begin() + count - 1);
  found.resize(count);
  return found.back().first;
}

}  // namespace

// Large nodes are split level by level, and one task finishes each node that fits in the cache.
std::vector<Index> tree_order(MatrixView rows, VectorView stretch, const Execution& execution) {
  constexpr Index kRowsPerTask = 4096;
  std::vector<Index> order(rows.rows);
  std::iota(order.begin(), order.end(), 0);
  std::vector<std::span<Index>> level = {order};
  while (!level.empty()) {
    core::parallel_for(execution, std::ssize(level), [&](Index k, int) {
      (std::ssize(level[k]) > kRowsPerTask ? split : split_down_to_leaves)(rows, stretch, level[k]);
    });
    std::vector<std::span<Index>> children;
    for (const std::span<Index> members : level) {
      if (std::ssize(members) <= kRowsPerTask) continue;
      const Index half = rows_of_first_child(std::ssize(members));
      children.insert(children.end(), {members.first(half), members.subspan(half)});
    }
    level = std::move(children);
  }
  return order;
}

RowTree::RowTree(MatrixView rows, VectorView stretch, std::span<const Index> order,
                 const Execution& execution)
    : size_(std::ssize(order)),
      panels_(Matrix::uninitialized(core::ceil_div(size_, kPanel), rows.cols * kPanel)) {
  core::parallel_blocks(execution, panels_.rows() * kPanel, 128 * kPanel,
                        [&](Index begin, Index end, int) {
                          for (Index k = begin; k < end; ++k) {
                            // The last row fills the last panel.
                            const VectorView row = rows.row(order[std::min(k, size_ - 1)]);
                            double* lane = &panels_(k / kPanel, k % kPanel);
                            for (Index j = 0; j < rows.cols; ++j)
                              lane[j * kPanel] = row[j] * stretch[j];
                          }
                        });
  add_nodes(0, panels_.rows());
  boxes_ = Matrix::uninitialized(std::ssize(nodes_), 2 * rows.cols);
  for (Index node = std::ssize(nodes_) - 1; node >= 0; --node) set_box(node);
}

void RowTree::add_nodes(Index first_leaf, Index leaves) {
  nodes_.push_back({first_leaf, leaves});
  if (leaves <= 1) return;
  add_nodes(first_leaf, leaves / 2);
  add_nodes(first_leaf + leaves / 2, leaves - leaves / 2);
}

Index RowTree::second_child(Index node) const { return node + nodes_[node].leaves / 2 * 2; }

void RowTree::set_box(Index node) {
  const Index d = cols();
  for (Index j = 0; j < d; ++j) {
    if (nodes_[node].leaves == 1) {
      const auto values = panels_.row(nodes_[node].first_leaf).subspan(j * kPanel, kPanel);
      boxes_(node, j) = std::ranges::min(values);
      boxes_(node, d + j) = std::ranges::max(values);
    } else {
      boxes_(node, j) = std::min(boxes_(node + 1, j), boxes_(second_child(node), j));
      boxes_(node, d + j) = std::max(boxes_(node + 1, d + j), boxes_(second_child(node), d + j));
    }
  }
}

void RowTree::copy_row(Index row, std::span<double> out) const {
  const double* lane = &panels_.row(row / kPanel)[row % kPanel];
  for (Index j = 0; j < std::ssize(out); ++j) out[j] = lane[j * kPanel];
}

double RowTree::distance_to_box(VectorView point, Index node) const {
  return kernels::panels().box_distance(point.data(), boxes_.row(node).data(), cols());
}

// Nodes are opened in the order of their boxes' distances. Rows that are nearer than `furthest`
// collect in `found`, which is cut down now and then to tighten that bound.
std::span<const Neighbor> RowTree::nearest(VectorView point, Index count, Index most_leaves,
                                           Scratch& scratch) const {
  auto& [found, pending] = scratch;
  found.clear();
  pending.assign(1, {0.0, 0});
  double furthest = kInfinity;
  for (Index opened = 0; opened < most_leaves && !pending.empty(); ++opened) {
    std::ranges::pop_heap(pending, std::greater{});
    auto [distance, node] = pending.back();
    pending.pop_back();
    if (distance >= furthest) break;
    while (nodes_[node].leaves > 1) {
      std::pair near(distance_to_box(point, node + 1), node + 1);
      std::pair far(distance_to_box(point, second_child(node)), second_child(node));
      if (far < near) std::swap(near, far);
      node = near.second;
      if (far.first >= furthest) continue;
      pending.push_back(far);
      std::ranges::push_heap(pending, std::greater{});
    }
    const Index leaf = nodes_[node].first_leaf;
    std::array<double, kPanel> distances{};
    kernels::panels().squared_distances(point.data(), 1, cols(), panels_.row(leaf).data(),
                                        distances.data());
    // Every row is written, and only the near ones are kept, so that no branch is mispredicted.
    Index kept = std::ssize(found);
    found.resize(kept + kPanel);
    for (Index lane = 0; lane < std::min(kPanel, size_ - leaf * kPanel); ++lane) {
      found[kept] = {distances[lane], leaf * kPanel + lane};
      kept += distances[lane] < furthest ? 1 : 0;
    }
    found.resize(kept);
    if (kept >= 2 * count) furthest = keep_nearest(found, count);
  }
  keep_nearest(found, count);
  std::ranges::sort(found);
  return found;
}

}  // namespace leaveout::conformal
