// What the exact intervals of one fit share between calls. form.hpp and shortlist.hpp define the
// words.
#pragma once

#include "conformal/calibration/strata.hpp"
#include "conformal/ridge/form.hpp"
#include "conformal/ridge/lone_row.hpp"
#include "conformal/ridge/shortlist.hpp"
#include "core/memo.hpp"
#include "leaveout/conformal/prepared.hpp"

namespace leaveout::conformal {

struct PreparedRidge::Kept {
  Kept(const RidgeFit& ridge, Strata training_strata, Index most_bytes)
      : fit(ridge),
        scored(rows_by_stratum("training_strata", training_strata, ridge.rows.rows())),
        shortlisters(most_bytes / 8),
        shortlists(most_bytes / 8),
        directions(most_bytes / 4 * 3) {}

  const RidgeFit& fit;
  RowsByStratum scored;
  core::Lazy<std::unique_ptr<RidgeForm>> form;
  core::Lazy<LoneRowForm> lone_row_form;
  // By stratum and rank. Each has built only its first tier.
  core::Memo<Shortlister> shortlisters;
  // By stratum, rank and tier.
  core::Memo<Shortlist> shortlists;
  // direction/√(1 − h), by training row.
  core::Memo<Vector> directions;
};

}  // namespace leaveout::conformal
