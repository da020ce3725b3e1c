// What the exact intervals of one fit share between calls. form.hpp and shortlist.hpp define the
// words.
#pragma once

#include "conformal/calibration/whole_weights.hpp"
#include "conformal/ridge/form.hpp"
#include "conformal/ridge/lone_row.hpp"
#include "conformal/ridge/rounded_list.hpp"
#include "core/memo.hpp"
#include "leaveout/conformal/prepared.hpp"

namespace leaveout::conformal {

struct PreparedRidge::Kept {
  Kept(const RidgeFit& ridge, Strata training_strata, VectorView training_weights, Index most_bytes)
      : fit(ridge),
        scored(rows_by_stratum("training_strata", training_strata, ridge.rows.rows())),
        weights(scored, training_weights, ridge.rows.rows()),
        shortlisters(most_bytes / 8),
        shortlists(most_bytes / 8),
        rounded_lists(most_bytes / 8),
        directions(most_bytes / 8 * 5) {}

  const RidgeFit& fit;
  RowsByStratum scored;
  TrainingWeights weights;
  core::Lazy<std::unique_ptr<RidgeForm>> form;
  core::Lazy<LoneRowForm> lone_row_form;
  // By stratum, first and last rank, and side. Each has built only its first tier.
  core::Memo<Shortlister> shortlisters;
  // By the same and the tier.
  core::Memo<Shortlist> shortlists;
  core::Memo<RoundedList> rounded_lists;
  // direction/√(1 − h), by training row.
  core::Memo<Vector> directions;
};

// s/f: the test row's signed score at which it meets that of a training row.
inline double meeting_score(double score, double rho) {
  const double factor = std::sqrt(1 + rho * rho) + std::abs(rho);
  return rho > 0 ? score / factor : score * factor;
}

// How far to move an end of the mapped y outward, so that rounding loses no label that lies on it.
// `width` is the size of what is added to the prediction, and `moved` that of the shift.
inline double ridge_slack(const RidgeFit& fit, double width, double prediction, double moved = 0) {
  const double size = width + std::abs(prediction) + fit.target_size + std::abs(moved);
  return kTieSlack * width + 1e-15 * fit.condition * size;
}

}  // namespace leaveout::conformal
