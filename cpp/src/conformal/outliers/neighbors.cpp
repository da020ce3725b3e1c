// The default detector. Distances come from differences of one row and one stored row, so a row's
// score does not depend on its batch.
#include <cmath>

#include "conformal/features/scaling.hpp"
#include "conformal/local/row_tree.hpp"
#include "core/checks.hpp"
#include "leaveout/conformal/outliers.hpp"

namespace leaveout::conformal {
namespace {

constexpr Index kNeighbors = 5;
constexpr Index kLeavesSearched = 64;
// In standard deviations. It keeps squared distances finite.
constexpr double kFurthestValue = 1e100;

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
  state->scaling = fit_scaling(x, variables);
  state->scaling.limit = kFurthestValue;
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
  require_scaling(state_->scaling, x);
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
