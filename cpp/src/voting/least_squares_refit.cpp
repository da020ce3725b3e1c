// The refit of native least squares: the rounds of refit.cpp around the fits of trimmed_fit.cpp.
#include "core/checks.hpp"
#include "leaveout/voting/least_squares.hpp"
#include "voting/rules.hpp"
#include "voting/trimmed_fit.hpp"

namespace leaveout::voting {

Refit<LinearModel> refit_least_squares(MatrixView x, VectorView y, const LinearModel& winner,
                                       Index winner_size, const RefitOptions& options,
                                       const Execution& execution) {
  const Design design(x, y);
  core::require(x.cols == std::ssize(winner.coefficients), "X has ", x.cols,
                " columns but the winner has ", winner.coefficients.size(),
                "; they must be the same");
  core::require(is_finite(winner), "the winner's coefficients and intercept must be finite");

  TrimmedFit trimmed(design, execution);
  LinearModel fit = winner;
  Vector weights = design.to_weights(winner);
  Index n_down_weighted = 0;
  const auto write_residuals = [&](std::span<double> residuals) {
    trimmed.write_residuals(weights, residuals);
  };
  const auto fit_without = [&](Rows dropped) {
    Vector next = trimmed.without(dropped);
    if (next.empty() || !is_finite(design.to_fit(next))) return false;
    weights = std::move(next);
    fit = design.to_fit(weights);
    n_down_weighted = trimmed.n_down_weighted();
    return true;
  };
  RefitReport report =
      run_refit(y, winner_size, {write_residuals, fit_without, x.cols + 1}, options, execution);

  if (auto warning = lost_category_warning(x, report.dropped_rows, options.column_names)) {
    report.warnings.push_back(std::move(*warning));
  }
  if (n_down_weighted > 0) {
    report.guarantee.assumptions.push_back(
        core::join("y is linear in X, or else it matters that ", n_down_weighted,
                   " of the kept rows, which lie far out in X, got less weight"));
  }
  return {std::move(report), std::move(fit)};
}

RefittedRove<LinearModel> rove_least_squares_with_refit(MatrixView x, VectorView y,
                                                        RegressionLoss loss,
                                                        const RoveOptions& options,
                                                        const RefitOptions& refit_options,
                                                        const Execution& execution) {
  require_cut(refit_options.cut);
  RoveResult<LinearModel> vote =
      rove_least_squares(x, y, loss, options_before_refit(x.rows, x.cols, options), execution);
  Refit<LinearModel> refit = refit_least_squares(
      x, y, vote.winner(), vote.candidate_sizes[vote.winner_index], refit_options, execution);
  return {std::move(vote), std::move(refit)};
}

}  // namespace leaveout::voting
