#include "conformal/huber/tuning_steps.hpp"

#include "conformal/tuning/ridge.hpp"
#include "conformal/tuning/width.hpp"

namespace leaveout::conformal {

Pilot with_clipped_labels(Pilot pilot) {
  const double center = core::median(pilot.y);
  const double limit = kWildSpreads * label_spread(pilot.y);
  for (double& label : pilot.y) label = std::clamp(label, center - limit, center + limit);
  return pilot;
}

HuberOptions options_from_ridge(const Pilot& pilot, const HuberTuningOptions& given,
                                const Execution& execution) {
  // Huber fits y as it is, and has a score of its own.
  TuningOptions plain = given.model;
  plain.target_transform = TargetTransform::identity;
  plain.tune_score_offset = false;
  RidgeOptions ridge = tune_narrow_ridge(pilot, 0, std::move(plain), execution);
  return {.alpha = ridge.alpha,
          .fit_intercept = ridge.fit_intercept,
          .kernel = std::move(ridge.kernel),
          .scaling = std::move(ridge.scaling),
          .bound = given.bound};
}

void add_landmarks(HuberOptions& model, MatrixView x_pilot, Index n_samples) {
  constexpr Index kMostRowsWithExactKernel = 1000;
  constexpr Index kMostLandmarks = 500;
  if (model.kernel.type == KernelType::linear || n_samples <= kMostRowsWithExactKernel) return;
  const Matrix rows = core::gather_rows(x_pilot, spaced_rows(x_pilot.rows, kMostLandmarks));
  model.kernel.landmarks = apply_scaling(model.scaling, rows);
}

std::vector<Index> spaced_rows(Index size, Index most) {
  std::vector<Index> rows(std::min(size, most));
  for (Index k = 0; k < std::ssize(rows); ++k) rows[k] = k * size / std::ssize(rows);
  return rows;
}

}  // namespace leaveout::conformal
