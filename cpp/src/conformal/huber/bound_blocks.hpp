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

// Takes a block that lacks its training factors, and a function that works them out. Blocks of the
// same number have the same training factors.
using BlockSink =
    std::function<void(Index number, StabilityBound block, const std::function<Vector()>& train)>;

// As huber_bounds.
void visit_bounds(const HuberProblem& problem, const HuberSolution& solution, HuberBound bound,
                  const PanelSource& source, Index n_test, double weight,
                  const Execution& execution, const Bystanders& bystanders, const KeptBounds& kept,
                  const BlockSink& sink);
// As stability_bounds.
void visit_bounds(const HuberFit& fit, MatrixView x, HuberBound bound, const Execution& execution,
                  const KeptBounds& kept, const BlockSink& sink);

// A sink that completes each block and adds it to `bounds`.
inline BlockSink collect_in(std::vector<StabilityBound>& bounds) {
  return [&bounds](Index, StabilityBound block, const std::function<Vector()>& train) {
    block.train = train();
    bounds.push_back(std::move(block));
  };
}

}  // namespace leaveout::conformal
