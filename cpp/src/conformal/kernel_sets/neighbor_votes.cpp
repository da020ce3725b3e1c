// Equal points are merged, so that a row's neighbours are never all the same point. A merged point
// stands for the mean of its one-hot labels, with its noise divided by their number. The ridge vote
// weighs those means by C⁻¹k, so its cost hardly depends on the number of classes.
#include "conformal/kernel_sets/neighbor_votes.hpp"

#include <algorithm>
#include <numeric>

#include "core/checks.hpp"
#include "kernels/tiles.hpp"

namespace leaveout::conformal {

LabelledPoints index_points(View<double> points, std::span<const Index> labels, VectorView stretch,
                            std::vector<Index>& places, const Execution& execution) {
  places = merge_twins(points);
  const MatrixView distinct = points.middle_rows(0, std::ranges::max(places) + 1);
  const std::vector<Index> order = tree_order(distinct, stretch, execution);
  std::vector<Index> rows(order.size());
  for (Index k = 0; k < distinct.rows; ++k) rows[order[k]] = k;
  std::vector<std::pair<Index, Index>> pairs(places.size());
  for (Index i = 0; i < std::ssize(places); ++i)
    pairs[i] = {places[i] = rows[places[i]], labels[i]};
  std::ranges::sort(pairs);
  LabelledPoints result{RowTree(distinct, stretch, order, execution)};
  for (Index i = 0; i < std::ssize(pairs); ++i) {
    if (i > 0 && pairs[i] == pairs[i - 1]) {
      ++result.counts.back();
      continue;
    }
    if (pairs[i].first == std::ssize(result.starts)) {
      result.starts.push_back(std::ssize(result.classes));
    }
    result.classes.push_back(pairs[i].second);
    result.counts.push_back(1);
  }
  result.starts.push_back(std::ssize(result.classes));
  return result;
}

void require_labelled_points(const LabelledPoints& points, Index n_classes) {
  const auto& starts = points.starts;
  const auto is_class = [&](Index label) { return label >= 0 && label < n_classes; };
  const auto is_count = [](double count) { return count >= 1 && count < 1e15; };
  core::require(std::ssize(starts) == points.tree.size() + 1 && starts.front() == 0 &&
                    std::ranges::is_sorted(starts) && starts.back() == std::ssize(points.classes) &&
                    points.counts.size() == points.classes.size() &&
                    std::ranges::all_of(points.classes, is_class) &&
                    std::ranges::all_of(points.counts, is_count),
                "the classifier is damaged in its labels; fit it again");
}

Voter::Voter(const LabelledPoints& points, const Covariance& covariance)
    : points_(points),
      covariance_(covariance),
      near_(points.tree.cols()),
      system_(kNeighbors + 1, kNeighbors + 1) {}

void Voter::gather(VectorView point, std::optional<HiddenClass> hidden) {
  constexpr Index kMostLeaves = 64;
  found_.clear();
  for (const Neighbor& neighbor :
       points_.tree.nearest(point, kNeighbors + 1, kMostLeaves, search_)) {
    const Index row = neighbor.second;
    const double count = std::accumulate(points_.counts.begin() + points_.starts[row],
                                         points_.counts.begin() + points_.starts[row + 1],
                                         hidden && hidden->row == row ? -1.0 : 0.0);
    if (count <= 0 || std::ssize(found_) == kNeighbors) continue;
    points_.tree.copy_row(row, near_.points.row(std::ssize(found_)));
    found_.push_back({row, count});
  }
  std::ranges::copy(point, near_.points.row(kNeighbors).begin());
}

// With the point itself last, the factor's last column is L⁻¹k.
void Voter::find_weights() {
  const Index size = std::ssize(found_);
  near_.fill(covariance_, system_);
  for (Index i = 0; i < size; ++i) system_(i, i) += covariance_.alpha / found_[i].count + 1e-8;
  // A line without a neighbour becomes one of an identity matrix, which changes nothing.
  for (Index i = size; i < kNeighbors; ++i) {
    for (Index j = 0; j <= kNeighbors; ++j) system_(i, j) = system_(j, i) = j == i ? 1 : 0;
  }
  system_(kNeighbors, kNeighbors) += 1;
  weights_.assign(size, 0.0);
  if (!kernels::tiles().factor(system_.data(), system_.rows(), system_.cols())) return;
  for (Index i = size - 1; i >= 0; --i) {
    double rest = system_(i, kNeighbors);
    for (Index j = i + 1; j < size; ++j) rest -= system_(i, j) * weights_[j];
    weights_[i] = rest / system_(i, i);
  }
}

void Voter::vote(VectorView point, std::optional<HiddenClass> hidden, View<double> votes) {
  constexpr double kNearRows = 8;
  gather(point, hidden);
  find_weights();
  for (Index kind = 0; kind < kVotes; ++kind) std::ranges::fill(votes.row(kind), 0.0);
  double seen = 0;
  for (Index rank = 0; rank < std::ssize(found_); ++rank) {
    const auto [row, count] = found_[rank];
    // The shares count rows, of which one point may hold many.
    const double near = std::clamp(kNearRows - seen, 0.0, count) / kNearRows;
    const double wide = std::clamp(kNeighbors - seen, 0.0, count) / kNeighbors;
    seen += count;
    for (Index entry = points_.starts[row]; entry < points_.starts[row + 1]; ++entry) {
      const Index label = points_.classes[entry];
      const bool is_hidden = hidden && hidden->row == row && hidden->label == label;
      const double share = (points_.counts[entry] - (is_hidden ? 1 : 0)) / count;
      votes(kRidgeVote, label) += weights_[rank] * share;
      votes(kNearVote, label) += near * share;
      votes(kWideVote, label) += wide * share;
    }
  }
}

}  // namespace leaveout::conformal
