#include "leaveout/voting/candidates.hpp"

#include <unordered_map>

#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "voting/rules.hpp"

namespace leaveout::voting {

Nominations nominate(std::span<const Index> labels) {
  Nominations nominations;
  std::unordered_map<Index, Index> candidate_of;
  for (Index b = 0; b < std::ssize(labels); ++b) {
    if (labels[b] == kAbstained) {
      ++nominations.n_abstentions;
      continue;
    }
    const auto [entry, is_new] = candidate_of.try_emplace(labels[b], candidate_of.size());
    if (is_new) {
      nominations.subsamples.push_back(b);
      nominations.counts.push_back(0);
    }
    ++nominations.counts[entry->second];
  }
  core::require(!nominations.subsamples.empty(), "the learner abstained on all ", labels.size(),
                " subsamples; make them larger, or check that it returns its answer");
  return nominations;
}

void detail::for_each_task(const Execution& execution, Index tasks,
                           const std::function<void(Index)>& body, std::string_view stage) {
  core::parallel_for(execution, tasks, [&](Index task, int) { body(task); }, stage);
}

void require_size(std::string_view name, Index size, Index pool_size) {
  core::require(size >= 1 && size <= pool_size, name, "=", size, " must be from 1 to ", pool_size,
                ", the number of rows to draw from");
}

void require_nominations(const Nominations& nominations, const Subsamples& subsamples) {
  const auto all_within = [](const std::vector<Index>& values, Index low, Index high) {
    return std::ranges::all_of(values, [&](Index value) { return low <= value && value <= high; });
  };
  const Index count = subsamples.count();
  bool valid =
      !nominations.counts.empty() && nominations.counts.size() == nominations.subsamples.size() &&
      all_within(nominations.subsamples, 0, count - 1) && all_within(nominations.counts, 1, count);
  if (valid) {
    Index silent = count;
    for (const Index votes : nominations.counts) silent -= votes;
    valid = silent >= 0 && silent == nominations.n_abstentions;
  }
  core::require(valid, "the nominations do not account for the ", count,
                " subsamples; pass nominate() one label for each");
}

std::string no_vote_warning(Index n_rows) {
  return core::join("there was nothing to vote on, since each subsample would hold every row; the ",
                    "result is one ordinary fit on all ", n_rows,
                    " rows. Use smaller subsamples or more rows");
}

Guarantee no_vote_guarantee() {
  return {GuaranteeKind::heuristic, "no vote was held: this is one fit on all rows", {}};
}

}  // namespace leaveout::voting
