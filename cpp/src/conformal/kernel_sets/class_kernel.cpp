// Chooses the classifier's kernel on the pilot, by the posterior of class_posterior.hpp.
#include "conformal/kernel_sets/class_kernel.hpp"

#include <algorithm>
#include <numeric>

#include "conformal/kernel_sets/class_posterior.hpp"
#include "conformal/tuning/lbfgs.hpp"
#include "core/checks.hpp"
#include "core/statistics.hpp"

namespace leaveout::conformal {
namespace {

Vector search(const PointMap& map, MatrixView x, std::span<const Index> labels,
              const Execution& execution) {
  constexpr int kIterations = 25;
  ClassPosterior posterior(map, x, labels, execution);
  int evaluations = 0;
  const Objective objective = [&](const Vector& parameters, Vector& gradient) {
    core::checkpoint(execution, "tuning", std::min(evaluations++, kIterations - 1), kIterations);
    return posterior.evaluate(parameters, gradient);
  };
  Vector best = minimize(objective, prior_class_parameters(map), kIterations, 0.01 + 2e-4 * x.rows);
  core::checkpoint(execution, "tuning", kIterations, kIterations);
  return best;
}

}  // namespace

std::vector<Index> close_gaps(std::span<Index> labels) {
  std::vector<Index> classes(labels.begin(), labels.end());
  std::ranges::sort(classes);
  classes.erase(std::unique(classes.begin(), classes.end()), classes.end());
  for (Index& label : labels) label = std::ranges::lower_bound(classes, label) - classes.begin();
  return classes;
}

ClassKernel tune_class_kernel(MatrixView x_pilot, std::span<const Index> labels,
                              std::span<const Index> variables, const Execution& execution) {
  Pilot pilot = prepare_pilot(x_pilot, Vector(labels.begin(), labels.end()), variables);
  std::vector<Index> codes(pilot.y.begin(), pilot.y.end());
  const Index n_classes = std::ssize(close_gaps(codes));
  pilot.y.assign(codes.begin(), codes.end());
  PointMap map = fit_point_map(pilot);
  const Vector parameters =
      n_classes < 2 ? prior_class_parameters(map) : search(map, pilot.x, codes, execution);
  map.places.resize(x_pilot.cols);
  std::iota(map.places.begin(), map.places.end(), 0);
  map.variables = core::gather<Index>(pilot.variables, pilot.places);
  map.scaling = pilot.widen(std::move(map.scaling));
  // Columns of one variable that are all 0 in the pilot narrow to one, which passes for numeric.
  if (map.whitener.rows() != std::ssize(map.numeric())) map.whitener = {};
  return kernel_at(std::move(map), parameters);
}

void require_class_kernel(const ClassKernel& kernel) {
  require_point_map(kernel.map);
  const Covariance& covariance = kernel.covariance;
  require_kernel(covariance.kernel, kernel.map.size());
  for (const double value : {covariance.alpha, covariance.constant, kernel.sharpness}) {
    core::require_positive("a parameter of the classifier", value);
  }
  core::require(covariance.kernel.type == KernelType::matern &&
                    std::ssize(covariance.kernel.length_scales) == kernel.map.size(),
                "the classifier is damaged in its kernel; fit it again");
}

}  // namespace leaveout::conformal
