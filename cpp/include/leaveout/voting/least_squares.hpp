// ROVE for least squares with an intercept, with every candidate fitted in one pass over the data.
//
// A candidate needs only the Gram matrix of [x, y, 1] over its rows. These are sums of the rows
// that belong, never differences, so a wild row cannot disturb a candidate that lacks it. Where a
// subsample does not determine the coefficients, they have the least norm after its columns are
// standardised. Directions in which standardised columns vary by less than about 1e-6 count as
// undetermined.
#pragma once

#include "leaveout/linear_model.hpp"
#include "leaveout/voting/refit.hpp"
#include "leaveout/voting/rove.hpp"

namespace leaveout::voting {

inline constexpr Index kMostFeatures = 2'000;

enum class RegressionLoss { squared_error, absolute_error };

// The subsamples and the winner are those of rove() with the same options and sizes. A candidate
// whose sums overflow abstains. `discrete` and `maximize` must be false.
RoveResult<LinearModel> rove_least_squares(MatrixView x, VectorView y,
                                           RegressionLoss loss = RegressionLoss::squared_error,
                                           const RoveOptions& options = {},
                                           const Execution& execution = {});

// That vote, and then the refit of refit.hpp from its winner. In each round a kept row with the
// leverage h and g = h/(1 − h) gets the weight min(1, 5·median(g)/g), so that rows far out in x
// cannot hold the fit. The vote takes options_before_refit.
RefittedRove<LinearModel> rove_least_squares_with_refit(
    MatrixView x, VectorView y, RegressionLoss loss = RegressionLoss::squared_error,
    const RoveOptions& options = {}, const RefitOptions& refit_options = {},
    const Execution& execution = {});

// Fills in the sizes that the options leave open, for a vote that need only find a clean start.
// Votes have at most 4 rows, so that most hold no wild row. The ladder goes on below n/64 to its
// floor, so that some candidates hold none however many rows there are.
RoveOptions options_before_refit(Index n_rows, Index n_features, RoveOptions options = {});

// The refit alone, from a winner that was fitted on `winner_size` rows.
Refit<LinearModel> refit_least_squares(MatrixView x, VectorView y, const LinearModel& winner,
                                       Index winner_size, const RefitOptions& options = {},
                                       const Execution& execution = {});

// The fits alone, one for each subsample, to vote on with a loss of one's own. Those whose sums
// overflow are empty.
std::vector<std::optional<LinearModel>> fit_least_squares(MatrixView x, VectorView y,
                                                          const Subsamples& subsamples,
                                                          const Execution& execution = {});

Vector predict(const LinearModel& fit, MatrixView x, const Execution& execution = {});

}  // namespace leaveout::voting
