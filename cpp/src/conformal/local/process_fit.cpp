// A kernel that was tuned on a random sample knows only how far-off rows relate. The process meets
// near ones, so its kernel is tuned again, on blocks that are each the neighbourhood of a random
// row. Each set of twins gives one label to that, so alpha is all that sets a row apart from its
// neighbours. The scatter within the sets then shows how much of alpha twins do not share.
#include "conformal/local/process_fit.hpp"

#include <algorithm>
#include <cmath>

#include "conformal/features/scaling.hpp"
#include "conformal/tuning/likelihood.hpp"
#include "core/statistics.hpp"

namespace leaveout::conformal {
namespace {

// Returns the rows of all neighbourhoods one after another, and lists the places of each.
std::vector<Index> draw_neighborhoods(MatrixView x, const Kernel& kernel, core::Random& random,
                                      RowLists& blocks, const Execution& execution) {
  constexpr Index kMostBlocks = 32;
  const Index size = kNeighbors + 1;
  const Vector stretch = stretch_of(kernel);
  const std::vector<Index> order = tree_order(x, stretch, execution);
  const RowTree tree(x, stretch, order, execution);
  RowTree::Scratch scratch;
  Vector point(x.cols);
  std::vector<Index> members;
  for (const Index center :
       random.subset(x.rows, std::min(kMostBlocks, core::ceil_div(x.rows, size)))) {
    tree.copy_row(center, point);
    std::vector<Index>& block = blocks.emplace_back();
    for (const auto& [distance, row] : tree.nearest(point, size, 256, scratch)) {
      block.push_back(std::ssize(members));
      members.push_back(order[row]);
    }
  }
  return members;
}

Covariance tune_covariance(const DistinctRows& rows, const Kernel& start,
                           std::span<const Index> variables, core::Random& random,
                           const Execution& execution) {
  constexpr double kImpatience = 4;
  RowLists blocks;
  const std::vector<Index> members = draw_neighborhoods(rows.x, start, random, blocks, execution);
  Vector residuals;
  double variance = 0;
  for (const Index row : members) {
    residuals.push_back(rows.first_labels[row] - rows.trends[row]);
    variance += std::pow(residuals.back(), 2) / std::ssize(members);
  }
  const TuningOptions options{.variables = {variables.begin(), variables.end()}};
  KernelLikelihood likelihood(core::gather_rows(rows.x, members), std::move(blocks), options, 1,
                              execution);
  likelihood.center_on_residuals_of(start);
  Covariance covariance = likelihood.covariance_at(
      likelihood.maximize(residuals, likelihood.prior_centers(), kImpatience));
  // The floor is for labels that the trend fits exactly.
  covariance.amplitude *= std::max(variance, 1e-24);
  return covariance;
}

// The mean square within the sets, with a few more labels that scatter as all of alpha would.
double twin_alpha_of(const DistinctRows& rows, const Covariance& covariance) {
  double freedom = 2;
  double scatter = freedom * covariance.alpha;
  for (const TwinLabels& labels : rows.labels) {
    freedom += labels.count - 1;
    scatter += labels.scatter / covariance.amplitude;
  }
  return std::max(scatter / freedom, 1e-4 * covariance.alpha);
}

}  // namespace

Vector stretch_of(const Kernel& kernel) {
  Vector stretch = kernel.length_scales;
  for (double& value : stretch) value = 1 / value;
  return stretch;
}

Process fit_process(DistinctRows rows, const Kernel& global, std::span<const Index> variables,
                    core::Random& random, std::vector<Index>& order, const Execution& execution) {
  Process process;
  Kernel start = global;
  for (double& length : start.length_scales) length /= 2;
  // The first round's length scales draw better neighbourhoods for the second.
  start = tune_covariance(rows, start, variables, random, execution).kernel;
  process.covariance = tune_covariance(rows, start, variables, random, execution);
  process.twin_alpha = twin_alpha_of(rows, process.covariance);
  process.covariance.alpha = std::max(process.covariance.alpha, process.twin_alpha);
  const Vector stretch = stretch_of(process.covariance.kernel);
  order = tree_order(rows.x, stretch, execution);
  process.trends = core::gather<double>(rows.trends, order);
  for (Vector* part : {&process.counts, &process.means, &process.scatters})
    part->reserve(order.size());
  for (const Index row : order) {
    process.counts.push_back(rows.labels[row].count);
    process.means.push_back(rows.labels[row].mean);
    process.scatters.push_back(rows.labels[row].scatter);
  }
  // The tree is the peak of the fit's memory, so all that it does not need goes first.
  rows = {rows.x};
  process.tree = RowTree(rows.x, stretch, order, execution);
  return process;
}

}  // namespace leaveout::conformal
