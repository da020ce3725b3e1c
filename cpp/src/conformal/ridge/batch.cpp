#include "conformal/ridge/batch.hpp"

#include <algorithm>
#include <cmath>

#include "conformal/features/far_rows.hpp"
#include "conformal/features/scaling.hpp"
#include "conformal/features/target_map.hpp"
#include "conformal/ridge/used_lanes.hpp"
#include "kernels/tiles.hpp"

namespace leaveout::conformal {

void BatchSolver::solve(std::span<const Index> rows, CandidateFinder& finder,
                        const Execution& execution) {
  batch_ = rows;
  finder_ = &finder;
  if (z_.rows() < std::ssize(rows)) z_ = Matrix::uninitialized(std::ssize(rows), size_);
  scratch_.resize(core::worker_count(execution));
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

RidgePanel& BatchSolver::panel_of(Scratch& scratch) const {
  if (scratch.panel.z.rows() == 0) scratch.panel = call_.form->make_panel();
  return scratch.panel;
}

// Notes the predictions, σ and h of consecutive rows, given their leverages at σ = 1. Writes what z
// is multiplied by to take σ into account and divide by √(1 + h).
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

void BatchSolver::project(const Execution& execution) {
  const auto pass = [&](Index begin, Index end, int worker) {
    RidgePanel& panel = panel_of(scratch_[worker]);
    std::array<double, kPanel> shrink{};
    for (Index first = begin; first < end; first += kPanel) {
      const Index count = std::min(kPanel, end - first);
      const Index next = batch_[first + count - 1] + 1;
      panel.next_rows = call_.x.middle_rows(next, std::min(kPanel, call_.x.rows - next));
      call_.form->scale_and_project(call_.x, batch_.subspan(first, count), panel);
      note_rows(first, std::span(panel.predictions).first(count),
                std::span(panel.leverages).first(count), shrink.data());
      unload_panel(panel.z.data(), z_.view().middle_rows(first, count), shrink.data());
    }
  };
  const Index n_rows = std::ssize(batch_);
  core::parallel_blocks(sized_for_whitening(execution, n_rows, size_), n_rows,
                        std::min(rows_per_task(size_), 8 * kPanel), pass);
}

// A row that overflowed joins no group, and keeps its infinite interval.
std::vector<BatchSolver::Group> BatchSolver::group_by_tier() {
  for (std::vector<Index>& members : in_tier_) members.clear();
  for (Index j = 0; j < std::ssize(batch_); ++j) {
    if (!std::isfinite(stretches_[j]) || !std::isfinite(centers_[j])) continue;
    in_tier_[Shortlister::tier_for(leverages_[j])].push_back(j);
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
        solve_group(groups[task], by_tier[groups[task].tier], level, scratch_[worker]);
      });
}

void BatchSolver::solve_group(const Group& group, const Candidates& candidates, Index level,
                              Scratch& scratch) {
  const Shortlist& shortlist = *candidates.shortlist;
  const Index count = std::ssize(group.members);
  if (shortlist.settled) {
    Ends ends;
    ends.below.fill(*shortlist.settled);
    ends.above = ends.below;
    return write(group, level, ends);
  }
  const Index listed = std::ssize(shortlist.rows);
  load_group(group, candidates, scratch);
  if (call_.request.side != Side::both) return select_one_side(group, candidates, level, scratch);

  const Shortlist::Middle& middle = shortlist.middle;
  Ends ends;
  bool is_found = middle.count > 0 && scratch.middle_credit > -4;
  if (is_found) {
    ends = select_both(group, candidates, middle.first, middle.count, level, scratch);
    for (Index lane = 0; lane < count; ++lane) {
      is_found &= middle.holds(ends.below[lane]) && middle.holds(ends.above[lane]);
    }
    scratch.middle_credit += is_found ? 1 : -2;
  }
  if (!is_found) ends = select_both(group, candidates, 0, listed, level, scratch);
  write(group, level, ends);
}

// Puts the group's z in a panel, and makes room for its values.
void BatchSolver::load_group(const Group& group, const Candidates& candidates,
                             Scratch& scratch) const {
  const auto make_room = [](auto& values, Index rows) {
    if (std::ssize(values) < rows * kPanel) values.resize(rows * kPanel);
  };
  const Index listed = std::ssize(candidates.shortlist->rows);
  std::array<const double*, kPanel> rows{};
  for (Index lane = 0; lane < kPanel; ++lane)
    rows[lane] = z_.row(group.members[std::min(lane, std::ssize(group.members) - 1)]).data();
  if (candidates.rounded != nullptr) {
    make_room(scratch.rounded_below, listed);
    make_room(scratch.rounded_above, listed);
    make_room(scratch.rounded_z, size_);
    return kernels::panels().load_rows_rounded(rows.data(), size_, scratch.rounded_z.data());
  }
  make_room(scratch.below_values, listed);
  make_room(scratch.above_values, listed);
  if (call_.form != nullptr)
    kernels::panels().load_rows(rows.data(), size_, panel_of(scratch).z.data());
}

// Writes the ρ of these listed rows and each lane to scratch.below_values.
void BatchSolver::find_rho(const Group& group, const Candidates& candidates, Index first,
                           Index count, Scratch& scratch) const {
  const Index lanes = std::ssize(group.members);
  double* rho = scratch.below_values.data();
  if (call_.form == nullptr) {
    for (const Index listed : std::span(candidates.shortlist->rows).subspan(first, count)) {
      const double weight = inverse_deviation(fit_, listed);
      for (Index lane = 0; lane < kPanel; ++lane)
        *rho++ = z_(group.members[std::min(lane, lanes - 1)], listed) * weight;
    }
    return;
  }
  const auto product = [&](const double* z, Index width, double* out) {
    kernels::tiles().picked_product(candidates.directions.data() + first, count, size_, z, width,
                                    out);
  };
  product_with_used_lanes(scratch.panel.z.data(), size_, lanes, count, rho, product);
}

// Among these listed rows, if those before them count as lower and those after them as higher.
BatchSolver::Ends BatchSolver::select_both(const Group& group, const Candidates& candidates,
                                           Index first, Index count, Index level,
                                           Scratch& scratch) const {
  if (candidates.rounded != nullptr)
    return select_rounded(group, candidates, first, count, scratch);
  const Shortlist& shortlist = *candidates.shortlist;
  find_rho(group, candidates, first, count, scratch);
  Ends ends;
  kernels::ends().select_ends(scratch.below_values.data(), shortlist.scores.data() + first,
                              fit_.options.score_offset, count,
                              std::min(shortlist.rank - first, count - 1),
                              scratch.above_values.data(), ends.below.data(), ends.above.data());
  // The vectorised selection ignores copies, and gives −1 where it fails. In both cases the general
  // selection takes over.
  const auto resolve = [&](double& found, const Vector& values, Index lane) {
    if (found >= 0 && shortlist.copies.empty()) return;
    scratch.weighted.resize(count);
    for (Index i = 0; i < count; ++i)
      scratch.weighted[i] = {values[i * kPanel + lane], copies_at(shortlist.copies, first + i)};
    found = select_weighted(
        scratch.weighted, finder_->rank_of(batch_[group.members[lane]], level, shortlist) - first);
  };
  for (Index lane = 0; lane < std::ssize(group.members); ++lane) {
    resolve(ends.below[lane], scratch.below_values, lane);
    resolve(ends.above[lane], scratch.above_values, lane);
  }
  return ends;
}

BatchSolver::Ends BatchSolver::select_rounded(const Group& group, const Candidates& candidates,
                                              Index first, Index count, Scratch& scratch) const {
  const RoundedList& list = *candidates.rounded;
  const Index rank = candidates.shortlist->rank - first;
  std::array<float, kPanel> below{};
  std::array<float, kPanel> above{};
  kernels::tiles().rounded_product(&list.directions[first * size_], count, size_,
                                   scratch.rounded_z.data(), scratch.rounded_below.data());
  kernels::ends().select_curves(scratch.rounded_below.data(), &list.curves[first], count, rank,
                                scratch.rounded_above.data(), below.data(), above.data());
  const auto resolve = [&](double found, const std::vector<float>& values, Index lane) {
    if (found == -1) {
      scratch.weighted.resize(count);
      for (Index i = 0; i < count; ++i) scratch.weighted[i] = {values[i * kPanel + lane], 1};
      found = select_weighted(scratch.weighted, rank);
    }
    return list.unit + list.unit * found;
  };
  Ends ends;
  for (Index lane = 0; lane < std::ssize(group.members); ++lane) {
    ends.below[lane] = resolve(below[lane], scratch.rounded_below, lane);
    ends.above[lane] = resolve(above[lane], scratch.rounded_above, lane);
  }
  return ends;
}

void BatchSolver::select_one_side(const Group& group, const Candidates& candidates, Index level,
                                  Scratch& scratch) {
  const Shortlist& shortlist = *candidates.shortlist;
  const Index listed = std::ssize(shortlist.rows);
  find_rho(group, candidates, 0, listed, scratch);
  scratch.weighted.resize(listed);
  Ends ends;
  for (Index lane = 0; lane < std::ssize(group.members); ++lane) {
    for (Index i = 0; i < listed; ++i) {
      const double rho = scratch.below_values[i * kPanel + lane];
      scratch.weighted[i] = {toward(call_.request.side, meeting_score(shortlist.scores[i], rho)),
                             copies_at(shortlist.copies, i)};
    }
    ends.below[lane] = ends.above[lane] = select_weighted(
        scratch.weighted, finder_->rank_of(batch_[group.members[lane]], level, shortlist));
  }
  write(group, level, ends);
}

// Turns the two selected values into an interval in the units of y. One side has only one value.
void BatchSolver::write(const Group& group, Index level, const Ends& values) {
  const Side side = call_.request.side;
  const double shift = side == Side::both ? fit_.options.score_offset : 0;
  const TargetMap map = fit_.options.target;
  const double offset = fit_.target_offset;
  for (Index lane = 0; lane < std::ssize(group.members); ++lane) {
    const Index j = group.members[lane];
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
