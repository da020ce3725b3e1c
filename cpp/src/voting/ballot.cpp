#include "voting/ballot.hpp"

#include <algorithm>
#include <cmath>

#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "kernels/tiles.hpp"
#include "kernels/voting.hpp"
#include "voting/bits.hpp"
#include "voting/rules.hpp"

namespace leaveout::voting {
namespace {

// A block is the rows that the caller scores in one call. A tile is a part of it that fits the
// second-level cache.
constexpr Index kMostBlockRows = 1 << 15;
constexpr Index kMostBlockValues = 1 << 22;
constexpr Index kTileValues = 1 << 15;

void require_no_nan(MatrixView losses, Rows rows, const Nominations& nominations) {
  for (Index j = 0; j < losses.rows; ++j) {
    for (Index i = 0; i < losses.cols; ++i) {
      core::require(!std::isnan(losses(j, i)), "the loss of candidate ", j,
                    ", fitted on subsample ", nominations.subsamples[j], ", is NaN at row ",
                    rows[i], "; return a number or infinity, or let the learner abstain");
    }
  }
}

}  // namespace

Ballot::Ballot(const RovePlan& plan, Index n_candidates, const Execution& execution)
    : width_(core::round_up(n_candidates, kernels::tiles().padding)),
      positions_(count_all_votes(plan)) {
  const Index n_rows = plan.candidates().n_rows();
  // Drawing a vote passes over one bit for each row. A task takes about a million such bits, which
  // is enough work to be worth a thread.
  const Index batch = core::ceil_div(1 << 20, n_rows);
  core::parallel_blocks(execution, std::ssize(positions_), batch, [&](Index begin, Index end, int) {
    for (Index b = begin; b < end; ++b) {
      const std::vector<Index> rows = rows_of_vote(plan, b);
      positions_[b].reserve(rows.size() + kernels::kEndMarks);
      positions_[b].assign(rows.begin(), rows.end());
    }
  });

  // List the rows that any vote drew. A row's position in that list is the number of drawn rows
  // before it, which then replaces its row number in every vote.
  Bits drawn(core::ceil_div(n_rows, kWordBits));
  for (const auto& vote : positions_) {
    core::checkpoint(execution);
    for (const Word row : vote) drawn[row / kWordBits] |= Word{1} << row % kWordBits;
  }
  std::vector<Index> drawn_before(drawn.size() + 1);
  for (Index word = 0; word < std::ssize(drawn); ++word) {
    drawn_before[word + 1] = drawn_before[word] + count_ones(drawn[word]);
  }
  rows_ = list_members(drawn, drawn_before.back());
  core::parallel_blocks(execution, std::ssize(positions_), batch, [&](Index begin, Index end, int) {
    for (Index b = begin; b < end; ++b) {
      for (std::uint32_t& row : positions_[b]) {
        const Word earlier = drawn[row / kWordBits] & ((Word{1} << row % kWordBits) - 1);
        row = static_cast<std::uint32_t>(drawn_before[row / kWordBits] + count_ones(earlier));
      }
      positions_[b].insert(positions_[b].end(), kernels::kEndMarks, UINT32_MAX);
    }
  });
}

void Ballot::add(Index begin, Index end, const std::function<void(Index, View<double>)>& fill,
                 View<double> totals) const {
  const kernels::Voting& kernel = kernels::voting();
  std::vector<const std::uint32_t*> cursors;
  cursors.reserve(positions_.size());
  for (const auto& vote : positions_) {
    cursors.push_back(vote.data() + (std::ranges::lower_bound(vote, begin) - vote.begin()));
  }
  const Index tile_rows = std::min(core::ceil_div(kTileValues, width_), end - begin);
  Matrix tile(tile_rows, width_);
  for (Index first = begin; first < end; first += tile_rows) {
    const Index size = std::min(tile_rows, end - first);
    fill(first, tile.view().middle_rows(0, size));
    for (Index b = 0; b < totals.rows; ++b) {
      if (*cursors[b] >= first + size) continue;
      cursors[b] +=
          kernel.add_rows(tile.data(), width_, cursors[b], first, first + size, &totals(b, 0));
    }
  }
}

RoveVote count_rove(const RovePlan& plan, const Nominations& nominations, const BlockLosses& losses,
                    const Execution& execution) {
  require_nominations(nominations, plan.candidates());
  core::require(static_cast<bool>(losses), "losses is empty; pass a function");
  const Index count = std::ssize(nominations.subsamples);
  if (plan.votes().count() == 0) return decide(plan, nominations, {}, execution);

  const Ballot ballot(plan, count, execution);
  const Index n_rows = std::ssize(ballot.rows());
  const Index block_rows = std::min(kMostBlockRows, kMostBlockValues / count);
  const double sign = plan.options().maximize ? -1 : 1;
  Matrix totals = ballot.blank_totals();
  for (Index begin = 0; begin < n_rows; begin += block_rows) {
    core::checkpoint(execution, "voting", begin, n_rows);
    const Rows rows = ballot.rows().subspan(begin, std::min(block_rows, n_rows - begin));
    const MatrixView block = losses(rows);
    core::require_shape("losses", block);
    core::require(block.rows == count && block.cols == std::ssize(rows), "losses has shape (",
                  block.rows, ", ", block.cols, "); it must be (", count, ", ", rows.size(),
                  "), candidates by rows");
    const auto fill = [&](Index first, View<double> tile) {
      core::checkpoint(execution);
      if (kernels::voting().transpose_losses(&block(0, first - begin), block.stride, count,
                                             tile.rows, sign, tile.cols, tile.data)) {
        require_no_nan(block, rows, nominations);
      }
      kernels::voting().subtract_row_minima(tile.data, tile.rows, tile.cols);
    };
    ballot.add(begin, begin + block.cols, fill, totals);
  }
  core::checkpoint(execution, "voting", n_rows, n_rows);
  return decide(plan, nominations, std::move(totals), execution);
}

}  // namespace leaveout::voting
