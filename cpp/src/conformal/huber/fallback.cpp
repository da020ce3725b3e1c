#include "conformal/huber/fallback.hpp"

#include <limits>

#include "conformal/calibration/strata.hpp"
#include "core/linalg.hpp"
#include "core/statistics.hpp"
#include "leaveout/conformal/stable.hpp"

namespace leaveout::conformal {
namespace {

struct BoundedRows {
  Vector residuals;
  Vector scales;
};

BoundedRows bounded_rows(const WalkStart& start, Side side) {
  const Index n = std::ssize(start.places);
  Vector residuals(n, kInfinity);
  Vector scales(n, 1.0);
  for (Index i = 0; i < n; ++i) {
    const double stretch = stretch_of(start.variances[i]);
    const double size = std::max(toward(side, start.solver_residuals[i]), 0.0) + start.slack;
    const double scale = 1 / (stretch * start.factors[i]);
    // After an overflow nothing is known, and the score stays infinite.
    if (std::isnan(size) || !(scale > 0)) continue;
    residuals[start.places[i]] = signed_score(size, start.problem.epsilon, 1, 1 / stretch);
    scales[start.places[i]] = std::min(scale, std::numeric_limits<double>::max());
  }
  return {std::move(residuals), std::move(scales)};
}

// p_j·σ_j for each of these rows.
Vector test_scales(const WalkStart& start, const FeatureMap& map, MatrixView x,
                   std::span<const Index> rows, VectorView noise_scales,
                   const Execution& execution) {
  Vector scales(rows.size());
  core::parallel_blocks(execution, std::ssize(rows), kPanel, [&](Index begin, Index end, int) {
    const auto some = rows.subspan(begin, end - begin);
    for (const TestRow& row : describe_test_rows(start, map, x, some, noise_scales).rows) {
      scales[begin++] = row.label_per_score();
    }
  });
  return scales;
}

}  // namespace

Matrix Fallback::bound(MatrixView x, IntervalRequest request, Side side,
                       const Execution& execution) const {
  const HuberFit& fit = start_.fit;
  if (!start_.ranking.are_given()) {
    const auto prepare = [&] {
      const BoundedRows rows = bounded_rows(start_, side);
      return PreparedLeaveOneOut(fit, rows.residuals, start_.training_strata, rows.scales);
    };
    return bounded_[static_cast<std::size_t>(side)].get(prepare).predict_interval(x, request,
                                                                                  execution);
  }
  const BoundedRows rows = bounded_rows(start_, side);
  request.training_strata = start_.training_strata;
  request.training_weights = start_.shift_weights;
  return stable_intervals(rows.residuals, predict(fit, x, execution),
                          stability_bounds(fit, x, execution), request, rows.scales, execution);
}

void Fallback::write(const FeatureMap& map, MatrixView x, std::span<const Index> rows,
                     const IntervalRequest& request, Matrix& intervals,
                     const Execution& execution) const {
  const Vector all_scales = test_scales(start_, map, x, rows, request.test_noise_scales, execution);
  std::vector<Index> usable;
  std::vector<Index> strata;
  Vector scales;
  for (Index k = 0; k < std::ssize(rows); ++k) {
    if (!(all_scales[k] > 0 && std::isfinite(all_scales[k]))) continue;
    usable.push_back(rows[k]);
    strata.push_back(stratum_at(request.test_strata, rows[k]));
    scales.push_back(all_scales[k]);
  }
  if (usable.empty()) return;
  IntervalRequest own{request.confidence_levels, {}, strata, scales};
  const Vector weights =
      request.test_weights.empty() ? Vector() : core::gather<double>(request.test_weights, usable);
  own.test_weights = weights;
  const Matrix ends = bound(core::gather_rows(x, usable), own, request.side, execution);
  for (Index k = 0; k < ends.rows(); ++k) {
    std::ranges::copy(ends.row(k), intervals.row(usable[k]).begin());
    open_other_side(request.side, intervals.row(usable[k]));
  }
}

}  // namespace leaveout::conformal
