#include "conformal/ridge/batch.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "conformal/features/far_rows.hpp"
#include "conformal/features/scaling.hpp"
#include "conformal/features/target_map.hpp"

namespace leaveout::conformal {

void BatchSolver::solve(std::span<const Index> rows, CandidateFinder& finder,
                        const Execution& execution) {
  batch_ = rows;
  finder_ = &finder;
  if (z_.rows() < std::ssize(rows)) z_ = Matrix::uninitialized(std::ssize(rows), size_);
  while (std::ssize(scratch_) < core::worker_count(execution))
    scratch_.push_back({.selector = {fit_, call_.request.side, call_.form == nullptr}});
  tiers_.resize(rows.size());
  centers_.resize(rows.size());
  leverages_.resize(rows.size());
  stretches_.resize(rows.size());
  if (call_.form == nullptr) {
    project_rows_alone(execution);
  } else {
    project(execution);
  }
  const std::vector<Group> groups = group_by_tier();
  for (Index level = 0; level < std::ssize(call_.request.confidence_levels); ++level) {
    core::checkpoint(execution);
    solve_level(groups, level, execution);
  }
}

// Notes the predictions, σ, h and tiers of consecutive rows, given their leverages at σ = 1. Writes
// what z is multiplied by to take σ into account and divide by √(1 + h).
void BatchSolver::note_rows(Index first, VectorView predictions, VectorView leverages,
                            double* shrink) {
  const Scaling& scaling = fit_.options.scaling;
  const Index count = std::ssize(predictions);
  std::ranges::copy(predictions, &centers_[first]);
  std::ranges::copy(leverages, &leverages_[first]);
  double* stretches = &stretches_[first];
  std::fill_n(stretches, count, 1.0);
  if (!scaling.reach.empty() || !call_.request.test_noise_scales.empty()) {
    for (Index j = first; j < first + count; ++j) {
      const double far = distance_scale(scaling, call_.x.row(batch_[j]));
      const double scale = stretches_[j] =
          far < kMostDistanceScale ? far * scale_at(call_.request.test_noise_scales, batch_[j])
                                   : kInfinity;
      leverages_[j] /= scale * scale;
    }
  }
  for (Index k = 0; k < count; ++k) {
    stretches[k] *= std::sqrt(1 + leverages_[first + k]);
    shrink[k] = 1 / stretches[k];
  }
  // A row that overflowed keeps its infinite interval.
  for (Index j = first; j < first + count; ++j) {
    const bool is_finite = std::isfinite(stretches_[j]) && std::isfinite(centers_[j]);
    tiers_[j] = is_finite ? Shortlister::tier_for(leverages_[j]) : kNoTier;
  }
}

void BatchSolver::project_rows_alone(const Execution& execution) {
  const LoneRowForm& form = call_.kept.lone_row_form.get([&] { return LoneRowForm(fit_); });
  Vector scaled(call_.x.cols);
  for (Index j = 0; j < std::ssize(batch_); ++j) {
    scale_row(fit_.options.scaling, fit_.column_offsets, call_.x, batch_[j], scaled);
    const auto [prediction, leverage] = form.project(scaled, z_.row(j), execution);
    double shrink = 0;
    note_rows(j, {&prediction, 1}, {&leverage, 1}, &shrink);
    for (double& value : z_.row(j)) value *= shrink;
  }
}

// The rounded list of this level and tier, or null if it has none.
const Candidates* BatchSolver::rounded_candidates(Index level, int tier) {
  const auto [place, is_new] = rounded_.try_emplace({level, tier});
  if (is_new) {
    finder_->find(level, tier, place->second, core::serial());
    if (place->second.rounded == nullptr) place->second = {};
  }
  return place->second.rounded != nullptr ? &place->second : nullptr;
}

// Solves the rows in the first worker's panel with the lists of their widest tier, if that is
// cheaper than sorting them into groups. The values are the same if all of their lists are rounded.
bool BatchSolver::solve_panel(Index first, Index count, const double* shrink) {
  const std::span<int> tiers = std::span(tiers_).subspan(first, count);
  const auto [widest, narrowest] = std::ranges::minmax(tiers);
  const Index excess = std::accumulate(tiers.begin(), tiers.end(), Index{0}) - widest * count;
  if (widest == kNoTier || 2 * excess > 3 * count) return false;
  const Index levels = std::ssize(call_.request.confidence_levels);
  for (Index level = 0; level < levels; ++level) {
    for (int tier = widest; tier <= narrowest; ++tier) {
      if (rounded_candidates(level, tier) == nullptr) return false;
    }
  }
  std::array<Index, kPanel> members{};
  std::iota(members.begin(), members.end(), first);
  Scratch& scratch = scratch_[0];
  for (Index level = 0; level < levels; ++level) {
    const RankedGroup group{batch_.subspan(first, count), *rounded_candidates(level, widest),
                            *finder_, level};
    write(std::span(members).first(count), level,
          scratch.selector.select(group, scratch.panel.z, shrink));
  }
  std::ranges::fill(tiers, kNoTier);
  return true;
}

void BatchSolver::project(const Execution& execution) {
  constexpr Index kMostLevelsAtOnce = 3;
  const bool solves_at_once = execution.threads == 1 && std::ssize(batch_) > 8 * kPanel &&
                              std::ssize(call_.request.confidence_levels) <= kMostLevelsAtOnce;
  rounded_.clear();
  const auto pass = [&](Index begin, Index end, int worker) {
    RidgePanel& panel = scratch_[worker].panel;
    if (panel.z.rows() == 0) panel = call_.form->make_panel();
    std::array<double, kPanel> shrink{};
    for (Index first = begin; first < end; first += kPanel) {
      const Index count = std::min(kPanel, end - first);
      const Index next = batch_[first + count - 1] + 1;
      panel.next_rows = call_.x.middle_rows(next, std::min(kPanel, call_.x.rows - next));
      call_.form->scale_and_project(call_.x, batch_.subspan(first, count), panel);
      note_rows(first, std::span(panel.predictions).first(count),
                std::span(panel.leverages).first(count), shrink.data());
      if (solves_at_once && solve_panel(first, count, shrink.data())) continue;
      unload_panel(panel.z.data(), z_.view().middle_rows(first, count), shrink.data());
    }
  };
  const Index n_rows = std::ssize(batch_);
  core::parallel_blocks(sized_for_whitening(execution, n_rows, size_), n_rows,
                        std::min(rows_per_task(size_), 8 * kPanel), pass);
}

std::vector<BatchSolver::Group> BatchSolver::group_by_tier() {
  for (std::vector<Index>& members : in_tier_) members.clear();
  for (Index j = 0; j < std::ssize(batch_); ++j) {
    if (tiers_[j] != kNoTier) in_tier_[tiers_[j]].push_back(j);
  }
  std::vector<Group> groups;
  for (int tier = 0; tier < Shortlister::kTiers; ++tier) {
    for (std::span<const Index> rest = in_tier_[tier]; !rest.empty();) {
      groups.push_back({tier, rest.first(std::min(kPanel, std::ssize(rest)))});
      rest = rest.subspan(groups.back().members.size());
    }
  }
  return groups;
}

void BatchSolver::solve_level(const std::vector<Group>& groups, Index level,
                              const Execution& execution) {
  std::array<Candidates, Shortlister::kTiers> by_tier;
  double pairs = 0;
  for (int tier = 0; tier < Shortlister::kTiers; ++tier) {
    if (in_tier_[tier].empty()) continue;
    finder_->find(level, tier, by_tier[tier], execution);
    pairs += 1.0 * std::ssize(in_tier_[tier]) * std::ssize(by_tier[tier].shortlist->rows);
  }
  // Each pair takes a dot product, and its share of a selection.
  const double operations = pairs * ((call_.form == nullptr ? 0 : 2 * size_) + 50);
  core::parallel_for(
      core::sized_for(execution, operations), std::ssize(groups), [&](Index task, int worker) {
        solve_group(groups[task], by_tier[groups[task].tier], level, scratch_[worker].selector);
      });
}

void BatchSolver::solve_group(const Group& group, const Candidates& candidates, Index level,
                              EndSelector& selector) {
  const Index count = std::ssize(group.members);
  std::array<Index, kPanel> rows{};
  std::array<const double*, kPanel> z{};
  for (Index lane = 0; lane < kPanel; ++lane) {
    const Index member = group.members[std::min(lane, count - 1)];
    rows[lane] = batch_[member];
    z[lane] = z_.row(member).data();
  }
  write(group.members, level,
        selector.select({std::span(rows).first(count), candidates, *finder_, level}, z));
}

// Turns the two selected values into an interval in the units of y. One side has only one value.
void BatchSolver::write(std::span<const Index> members, Index level, const EndValues& values) {
  const Side side = call_.request.side;
  const double shift = side == Side::both ? fit_.options.score_offset : 0;
  const TargetMap map = fit_.options.target;
  const double offset = fit_.target_offset;
  for (Index lane = 0; lane < std::ssize(members); ++lane) {
    const Index j = members[lane];
    const double below = stretches_[j] * values.below[lane];
    const double above = stretches_[j] * values.above[lane];
    const double moved = stretches_[j] * shift;
    const double center = centers_[j] + moved;
    const double slack = ridge_slack(fit_, std::abs(below + above), centers_[j], moved);
    if (!std::isfinite(slack)) continue;
    const std::span<double> ends = call_.intervals.row(batch_[j]);
    if (side != Side::upper) ends[level] = unmap_end(map, offset, center - below - slack, -1);
    if (side != Side::lower)
      ends[ends.size() / 2 + level] = unmap_end(map, offset, center + above + slack, 1);
  }
}

}  // namespace leaveout::conformal
