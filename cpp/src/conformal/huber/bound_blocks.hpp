// The stability bounds of a Huber fit a block at a time, for a caller that asks again and again.
// Nearly all of the work is on the training rows, and does not depend on the test rows.
#pragma once

#include <functional>
#include <memory>

#include "conformal/huber/problem.hpp"

namespace leaveout::conformal {

// What the calls for one fit, bound and weight share.
struct KeptBounds;
std::shared_ptr<const KeptBounds> keep_bounds(Index most_bytes);

// Works out a block's training factors on demand.
struct TrainFactors {
  std::function<Vector()> all;
  // Both are empty where `all` is cheap. The second gives every row a number that its factor is not
  // above, and reads no features.
  std::function<Vector(std::span<const Index> rows)> of = {};
  std::function<Vector()> at_most = {};
};

// Takes a block that lacks its training factors. Blocks of the same number have the same ones.
using BlockSink =
    std::function<void(Index number, StabilityBound block, const TrainFactors& train)>;

// As huber_bounds.
void visit_bounds(const HuberProblem& problem, const HuberSolution& solution, HuberBound bound,
                  const PanelSource& source, Index n_test, double weight,
                  const Execution& execution, const Bystanders& bystanders, const KeptBounds& kept,
                  const BlockSink& sink);
// As stability_bounds. If `predictions` has a place for each row of x, a block's are written before
// the sink gets it.
void visit_bounds(const HuberFit& fit, MatrixView x, HuberBound bound, const Execution& execution,
                  const KeptBounds& kept, const BlockSink& sink,
                  std::span<double> predictions = {});

// A sink that completes each block and adds it to `bounds`.
inline BlockSink collect_in(std::vector<StabilityBound>& bounds) {
  return [&bounds](Index, StabilityBound block, const TrainFactors& train) {
    block.train = train.all();
    bounds.push_back(std::move(block));
  };
}

}  // namespace leaveout::conformal
