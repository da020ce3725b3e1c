// The default detector. Distances come from differences of one row and one stored row, so a row's
// score does not depend on its batch.
#include <algorithm>
#include <cmath>

#include "conformal/features/scaling.hpp"
#include "conformal/local/row_tree.hpp"
#include "core/checks.hpp"
#include "leaveout/conformal/outliers.hpp"

namespace leaveout::conformal {
namespace {

constexpr Index kNeighbors = 5;
constexpr Index kLeavesSearched = 64;
// It keeps squared distances finite.
constexpr double kFurthestValue = 1e100;

// A column that is mostly constant has a small standard deviation, in which its rare but usual
// values would look stranger than true outliers. So no scale is below a third of the range.
Scaling scaling_for_distances(MatrixView x, std::span<const Index> variables) {
  Scaling scaling = fit_scaling(x, variables);
  scaling.limit = kFurthestValue;
  Vector low = scaling.fill;
  Vector high = scaling.fill;
  for (Index i = 0; i < x.rows; ++i) {
    for (Index j = 0; j < x.cols; ++j) {
      if (!std::isfinite(x(i, j))) continue;
      low[j] = std::min(low[j], x(i, j));
      high[j] = std::max(high[j], x(i, j));
    }
  }
  for (Index j = 0; j < x.cols; ++j) {
    scaling.scale[j] = std::max(scaling.scale[j], high[j] / 3 - low[j] / 3);
  }
  return scaling;
}

}  // namespace

struct NeighborDetector::State {
  Scaling scaling;
  Vector no_offsets;
  RowTree tree;
};

NeighborDetector::NeighborDetector(MatrixView x, std::span<const Index> variables,
                                   const Execution& execution) {
  core::require(x.rows > 0 && x.cols > 0, "X has shape (", x.rows, ", ", x.cols,
                "); the detector needs at least one row and column to learn from");
  core::require_memory(20.0 * x.rows * x.cols, "the detector", "use fewer rows or columns");
  auto state = std::make_shared<State>();
  state->scaling = scaling_for_distances(x, variables);
  state->no_offsets.resize(x.cols);
  Matrix scaled = Matrix::uninitialized(x.rows, x.cols);
  for (Index i = 0; i < x.rows; ++i) {
    scale_row(state->scaling, state->no_offsets, x, i, scaled.row(i));
  }
  const Vector stretch(x.cols, 1.0);
  state->tree = RowTree(scaled, stretch, tree_order(scaled, stretch, execution), execution);
  state_ = std::move(state);
}

Vector NeighborDetector::scores(MatrixView x, const Execution& execution) const {
  require_scaling(core::held_by("NeighborDetector", state_).scaling, x);
  Vector scores(x.rows);
  const auto score_block = [&](Index begin, Index end, int /*worker*/) {
    Vector point(x.cols);
    RowTree::Scratch scratch;
    for (Index i = begin; i < end; ++i) {
      scale_row(state_->scaling, state_->no_offsets, x, i, point);
      const auto nearest = state_->tree.nearest(point, kNeighbors, kLeavesSearched, scratch);
      for (const Neighbor& neighbor : nearest) scores[i] += std::sqrt(neighbor.first);
      scores[i] /= static_cast<double>(nearest.size());
    }
  };
  core::parallel_blocks(execution, x.rows, 64, score_block, "scoring rows");
  return scores;
}

}  // namespace leaveout::conformal
