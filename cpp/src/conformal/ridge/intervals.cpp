// Cuts a call for exact ridge intervals into batches, each of one stratum and band of weights.
//
// Threads share the steps of a batch. Where there are many narrow rows, those steps are too short
// for that, so after the first batch each thread takes whole batches that fit its cache.
#include <algorithm>
#include <utility>

#include "conformal/features/scaling.hpp"
#include "conformal/ridge/batch.hpp"
#include "core/checks.hpp"

namespace leaveout::conformal {
namespace {

using RowsByBand = std::map<std::pair<Index, int>, std::vector<Index>>;

// Leaves out the rows of strata that have no scores.
RowsByBand split_by_band(const PreparedRidge::Kept& kept, const IntervalRequest& request,
                         Index n_rows) {
  RowsByBand bands;
  for (auto& [stratum, rows] : rows_by_stratum("test_strata", request.test_strata, n_rows)) {
    if (!kept.scored.contains(stratum)) continue;
    if (!kept.weights.are_given()) {
      bands[{stratum, 0}] = std::move(rows);
      continue;
    }
    for (const Index j : rows)
      bands[{stratum, kept.weights.band_of(stratum, request.test_weights, j)}].push_back(j);
  }
  return bands;
}

// Scaling a row checks its values. Rows that no batch will solve must be checked too.
void check_all_rows(const RidgeFit& fit, MatrixView x) {
  Vector row(x.cols);
  for (Index j = 0; j < x.rows; ++j) scale_row(fit.options.scaling, fit.column_offsets, x, j, row);
}

void solve_side_by_side(const RidgeCall& call, std::span<const Index> rows, Index batch,
                        CandidateFinder& finder, const Execution& execution) {
  std::vector<BatchSolver> solvers(core::worker_count(execution), BatchSolver(call));
  const auto solve = [&](Index task, int worker, const Execution& inner) {
    const std::span<const Index> rest = rows.subspan(task * batch);
    solvers[worker].solve(rest.first(std::min(batch, std::ssize(rest))), finder, inner);
  };
  try {
    core::parallel_polling(execution, core::ceil_div(std::ssize(rows), batch), solve, "intervals");
  } catch (const InvalidArgument&) {
    check_all_rows(call.kept.fit,
                   call.x);  // This names the first bad row, whichever thread met one.
    throw;
  }
}

Matrix find_intervals(const PreparedRidge::Kept& kept, MatrixView x, const IntervalRequest& request,
                      const Execution& execution) {
  constexpr Index kMostNarrowSize = 128;
  constexpr Index kNarrowBatch = 1024;
  const RidgeFit& fit = kept.fit;
  require_ridge(fit, x);
  require_prepared_request(request, x.rows, kept.weights.are_given());
  const RidgeForm* form = takes_rows_alone(fit, x.rows)
                              ? nullptr
                              : kept.form.get([&] { return checked_form(fit, x); }).get();
  const RowsByBand bands = split_by_band(kept, request, x.rows);
  Matrix intervals = infinite_intervals(request, x.rows);
  if (bands.empty() || !request.test_strata.empty()) check_all_rows(fit, x);
  const RidgeCall call{kept, form, x, request, intervals};
  const Index size = fit.whitener.rows();
  BatchSolver solver(call);
  Index done = 0;
  for (const auto& [pool, rows] : bands) {
    CandidateFinder finder(kept, form, request, pool.first, pool.second);
    const bool is_narrow = size <= kMostNarrowSize &&
                           std::ssize(rows) >= 2 * kNarrowBatch * core::worker_count(execution);
    const Index batch = is_narrow ? 8 * kPanel : std::clamp<Index>(500'000 / size, 512, 16'384);
    for (std::span<const Index> rest = rows; !rest.empty();) {
      const Index count = std::min(batch, std::ssize(rest));
      solver.solve(rest.first(count), finder, execution);
      rest = rest.subspan(count);
      if (is_narrow) {
        solve_side_by_side(call, std::exchange(rest, {}), kNarrowBatch, finder, execution);
        done += std::ssize(rows) - count;
      }
      core::checkpoint(execution, "intervals", done += count, x.rows);
    }
  }
  return intervals;
}

}  // namespace

PreparedRidge::PreparedRidge(const RidgeFit& fit, Strata training_strata, Index most_bytes)
    : PreparedRidge(fit, training_strata, {}, most_bytes) {}

PreparedRidge::PreparedRidge(const RidgeFit& fit, Strata training_strata,
                             VectorView training_weights, Index most_bytes) {
  require_ridge(fit, fit.rows);
  core::require_count("most_bytes", most_bytes, 0, Index{1} << 50);
  kept_ = std::make_shared<const Kept>(fit, training_strata, training_weights, most_bytes);
}

Matrix PreparedRidge::predict_interval(MatrixView x, const IntervalRequest& request,
                                       const Execution& execution) const {
  return find_intervals(core::held_by("PreparedRidge", kept_), x, request, execution);
}

Matrix predict_interval(const RidgeFit& fit, MatrixView x, const IntervalRequest& request,
                        const Execution& execution) {
  IntervalRequest rest = request;
  rest.training_strata = {};
  rest.training_weights = {};
  return PreparedRidge(fit, request.training_strata, request.training_weights, 0)
      .predict_interval(x, rest, execution);
}

}  // namespace leaveout::conformal
