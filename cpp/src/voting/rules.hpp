// Rules that MoVE and ROVE share.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "leaveout/guarantee.hpp"
#include "leaveout/voting/candidates.hpp"

namespace leaveout::voting {

constexpr Index default_vote_size(Index pool_size) {
  return std::max<Index>(1, std::min(pool_size / 5, std::max<Index>(30, pool_size / 200)));
}

// Whether a lead is within two standard errors of a tie, where `disputed` subsamples voted for
// just one of the two.
constexpr bool too_close(Index lead, Index disputed) { return lead * lead <= 4 * disputed; }

void require_size(std::string_view name, Index size, Index pool_size);
void require_cut(double cut);
// The nominations could have come from these subsamples.
void require_nominations(const Nominations& nominations, const Subsamples& subsamples);

// For a single fit on all rows, in place of a vote.
std::string no_vote_warning(Index n_rows);
Guarantee no_vote_guarantee();

}  // namespace leaveout::voting
