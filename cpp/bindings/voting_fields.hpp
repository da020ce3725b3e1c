// The members and names under which the structs of voting cross to Python.
#pragma once

#include "leaveout/voting/least_squares.hpp"
#include "leaveout/voting/move.hpp"
#include "leaveout/voting/tail_bound.hpp"
#include "saving/fields.hpp"

namespace leaveout::bindings {

// What another process needs to draw the same subsamples.
struct SubsamplesArguments {
  Index n_rows = 0;
  std::vector<Index> sizes;
  std::uint64_t seed = 0;
  voting::Pool pool = voting::Pool::all_rows;
  std::uint16_t series = 0;
};

}  // namespace leaveout::bindings

namespace leaveout::saving {

LEAVEOUT_NAMES(voting::Pool, "all_rows", "first_half", "second_half");
LEAVEOUT_NAMES(voting::SizeRule, "auto", "halves", "ladder");
LEAVEOUT_NAMES(voting::RegressionLoss, "squared_error", "absolute_error");

LEAVEOUT_FIELDS(bindings::SubsamplesArguments, LEAVEOUT_FIELD(n_rows), LEAVEOUT_FIELD(sizes),
                LEAVEOUT_FIELD(seed), LEAVEOUT_FIELD(pool), LEAVEOUT_FIELD(series));

LEAVEOUT_FIELDS(voting::Nominations, LEAVEOUT_FIELD(subsamples), LEAVEOUT_FIELD(counts),
                LEAVEOUT_FIELD(n_abstentions));

LEAVEOUT_FIELDS(voting::MoveOptions, LEAVEOUT_FIELD(n_subsamples), LEAVEOUT_FIELD(subsample_size),
                LEAVEOUT_FIELD(seed));

LEAVEOUT_FIELDS(voting::MoveVote, LEAVEOUT_FIELD(winner_index), LEAVEOUT_FIELD(vote_shares),
                LEAVEOUT_FIELD(nominations), LEAVEOUT_FIELD(warnings), LEAVEOUT_FIELD(guarantee));

LEAVEOUT_FIELDS(voting::VoteSizes, LEAVEOUT_FIELD(n_samples), LEAVEOUT_FIELD(subsample_size),
                LEAVEOUT_FIELD(n_subsamples));

LEAVEOUT_FIELDS(voting::RoveOptions, LEAVEOUT_FIELD(split), LEAVEOUT_FIELD(discrete),
                LEAVEOUT_FIELD(maximize), LEAVEOUT_FIELD(epsilon), LEAVEOUT_FIELD(n_candidates),
                LEAVEOUT_FIELD(candidate_sizes), LEAVEOUT_FIELD(size_rule),
                LEAVEOUT_FIELD(n_features), LEAVEOUT_FIELD(n_votes), LEAVEOUT_FIELD(vote_size),
                LEAVEOUT_FIELD(seed));

LEAVEOUT_FIELDS(voting::RoveVote, LEAVEOUT_FIELD(winner_index), LEAVEOUT_FIELD(vote_shares),
                LEAVEOUT_FIELD(median_gaps), LEAVEOUT_FIELD(candidate_sizes),
                LEAVEOUT_FIELD(epsilon), LEAVEOUT_FIELD(nominations), LEAVEOUT_FIELD(warnings),
                LEAVEOUT_FIELD(guarantee));

LEAVEOUT_FIELDS(voting::RefitOptions, LEAVEOUT_FIELD(cut), LEAVEOUT_FIELD(column_names));

LEAVEOUT_FIELDS(voting::RefitReport, LEAVEOUT_FIELD(dropped_rows), LEAVEOUT_FIELD(n_refits),
                LEAVEOUT_FIELD(warnings), LEAVEOUT_FIELD(guarantee));

}  // namespace leaveout::saving
