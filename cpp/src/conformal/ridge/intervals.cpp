// The exact ridge intervals, by the formula in leaveout/conformal/ridge.hpp.
//
// The formula needs ρ_ij for a training row i and a test row j. That is the dot product of
// direction_i/√(1 − h_i) and z_j/√(1 + h_j), where form.hpp supplies the directions and
// z. Only the rows on the shortlist of the test row's tier need it; see shortlist.hpp. Within each
// stratum, test rows are taken a batch at a time:
//
//   1. Find each row's prediction, leverage and z.
//   2. Sort the rows into groups, each of one tier and small enough for a panel
//      (kernels/panels.hpp).
//   3. For each confidence level and group, get all the ρ_ij from one matrix product, and select
//      the value of the wanted rank for each end of each interval.
//
// A training row's direction is computed when a shortlist first names it, and is kept for the rest
// of the stratum. Its slot is the place where it is kept.
#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "conformal/calibration/strata.hpp"
#include "conformal/features/far_rows.hpp"
#include "conformal/features/scaling.hpp"
#include "conformal/ridge/form.hpp"
#include "conformal/ridge/shortlist.hpp"
#include "core/checks.hpp"
#include "kernels/tiles.hpp"
#include "leaveout/conformal/quantile.hpp"

namespace leaveout::conformal {
namespace {

// At most kPanel rows of one tier, given by their positions in the batch.
struct Group {
  int tier;
  std::span<const Index> members;
};

struct Scratch {
  RidgePanel panel;
  Vector below_values;
  Vector above_values;
  std::vector<Weighted> weighted;
};

class IntervalSolver {
 public:
  IntervalSolver(const RidgeFit& fit, MatrixView x, const IntervalRequest& request,
                 const Execution& execution)
      : fit_(fit),
        x_(x),
        request_(request),
        execution_(execution),
        form_(checked_form(fit, x)),
        size_(form_->size()),
        scratch_(core::worker_count(execution)) {}

  Matrix solve() {
    const std::vector<Stratum> strata = group_strata(request_, fit_.rows.rows(), x_.rows);
    intervals_ = infinite_intervals(request_, x_.rows);
    if (strata.empty() || !request_.test_strata.empty()) check_all_rows();
    const Index batch = std::min(x_.rows, std::clamp<Index>(500'000 / size_, 512, 16'384));
    z_ = Matrix::uninitialized(batch, size_);
    Index done = 0;
    for (const Stratum& stratum : strata) {
      std::vector<Shortlister> shortlisters;
      for (const double level : request_.confidence_levels) {
        core::checkpoint(execution_);
        const Index k = conformal_rank(std::ssize(stratum.scored), level);
        shortlisters.emplace_back(fit_, stratum.scored, k);
      }
      slots_.clear();
      directions_.clear();
      for (std::span<const Index> rest = stratum.test; !rest.empty();) {
        batch_ = rest.first(std::min(batch, std::ssize(rest)));
        rest = rest.subspan(batch_.size());
        project_batch();
        const std::vector<Group> groups = group_by_tier();
        for (Index level = 0; level < std::ssize(shortlisters); ++level) {
          solve_level(groups, shortlisters[level], level);
        }
        core::checkpoint(execution_, "intervals", done += std::ssize(batch_), x_.rows);
      }
    }
    return std::move(intervals_);
  }

 private:
  // Scaling a row checks its values. Rows that no stratum will solve must be checked too.
  void check_all_rows() const {
    Vector row(x_.cols);
    for (Index j = 0; j < x_.rows; ++j) {
      scale_row(fit_.options.scaling, fit_.column_offsets, x_, j, row);
    }
  }

  Scratch& scratch_of(int worker) {
    if (scratch_[worker].panel.z.rows() == 0) scratch_[worker].panel = form_->make_panel();
    return scratch_[worker];
  }

  double noise_scale(Index row) const {
    const double far = distance_scale(fit_.options.scaling, x_.row(row));
    return far < kMostDistanceScale ? far * scale_at(request_.test_noise_scales, row) : kInfinity;
  }

  // Finds each row's prediction, σ, h and z/√(1 + h).
  void project_batch() {
    centers_.resize(batch_.size());
    leverages_.resize(batch_.size());
    scales_.resize(batch_.size());
    const auto pass = [&](Index begin, Index end, int worker) {
      RidgePanel& panel = scratch_of(worker).panel;
      Matrix scaled = Matrix::uninitialized(kPanel, x_.cols);
      std::array<double, kPanel> shrink{};
      for (Index first = begin; first < end; first += kPanel) {
        const Index count = std::min(kPanel, end - first);
        for (Index j = 0; j < count; ++j) {
          scale_row(fit_.options.scaling, fit_.column_offsets, x_, batch_[first + j],
                    scaled.row(j));
        }
        form_->project(scaled.view().middle_rows(0, count), panel);
        for (Index j = 0; j < count; ++j) {
          const double scale = scales_[first + j] = noise_scale(batch_[first + j]);
          centers_[first + j] = panel.predictions[j];
          leverages_[first + j] = panel.leverages[j] / (scale * scale);
          shrink[j] = 1 / std::sqrt(scale * scale + panel.leverages[j]);
        }
        unload_panel(panel.z.data(), z_.view().middle_rows(first, count), shrink.data());
      }
    };
    const Index block = std::min(rows_per_task(size_), 8 * kPanel);
    core::parallel_blocks(execution_, std::ssize(batch_), block, pass);
  }

  // A row that overflowed joins no group, and keeps its infinite interval.
  std::vector<Group> group_by_tier() {
    for (std::vector<Index>& members : in_tier_) members.clear();
    for (Index j = 0; j < std::ssize(batch_); ++j) {
      if (!std::isfinite(leverages_[j]) || !std::isfinite(centers_[j]) || std::isinf(scales_[j]))
        continue;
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

  // Replaces each training row's number by its slot: the line of directions_ that holds
  // direction/√(1 − h). Fills the slots of rows that have none yet.
  void assign_slots(std::vector<Index>& rows) {
    const Index known = std::ssize(slots_);
    std::vector<Index> fresh;
    for (Index& row : rows) {
      const auto [entry, is_new] = slots_.try_emplace(row, std::ssize(slots_));
      if (is_new) fresh.push_back(row);
      row = entry->second;
    }
    core::require_memory(16.0 * size_ * std::ssize(slots_), "these intervals", "use fewer rows");
    directions_.resize(slots_.size() * size_);
    const auto pass = [&](Index begin, Index end, int) {
      const View<double> out(directions_.data() + (known + begin) * size_, end - begin, size_);
      form_->directions(std::span(fresh).subspan(begin, end - begin), out);
      for (Index i = begin; i < end; ++i) {
        const double weight = 1 / std::sqrt(fit_.residual_variances[fresh[i]]);
        for (double& value : out.row(i - begin)) value *= weight;
      }
    };
    core::parallel_blocks(execution_, std::ssize(fresh), rows_per_task(size_), pass);
  }

  void solve_level(const std::vector<Group>& groups, Shortlister& shortlister, Index level) {
    std::array<Shortlist, Shortlister::kTiers> shortlists;
    for (int tier = 0; tier < Shortlister::kTiers; ++tier) {
      if (in_tier_[tier].empty()) continue;
      shortlists[tier] = shortlister.for_tier(tier);
      assign_slots(shortlists[tier].rows);
    }
    core::parallel_for(execution_, std::ssize(groups), [&](Index task, int worker) {
      solve_group(groups[task], shortlists[groups[task].tier], level, scratch_of(worker));
    });
  }

  void solve_group(const Group& group, const Shortlist& shortlist, Index level, Scratch& scratch) {
    const Index count = std::ssize(group.members);
    if (shortlist.settled) {
      for (const Index j : group.members) write(j, level, *shortlist.settled, *shortlist.settled);
      return;
    }
    double* panel = scratch.panel.z.data();
    std::array<const double*, kPanel> rows{};
    for (Index lane = 0; lane < kPanel; ++lane) {
      rows[lane] = z_.row(group.members[std::min(lane, count - 1)]).data();
    }
    kernels::panels().load_rows(rows.data(), size_, panel);
    const Index listed = std::ssize(shortlist.rows);
    if (std::ssize(scratch.below_values) < listed * kPanel) {
      scratch.below_values.resize(listed * kPanel);
      scratch.above_values.resize(listed * kPanel);
    }
    kernels::tiles().picked_product(directions_.data(), shortlist.rows.data(), listed, size_, panel,
                                    kPanel, scratch.below_values.data());
    std::array<double, kPanel> below{};
    std::array<double, kPanel> above{};
    kernels::panels().select_ends(scratch.below_values.data(), shortlist.scores.data(),
                                  fit_.options.shift, listed, std::min(shortlist.rank, listed - 1),
                                  scratch.above_values.data(), below.data(), above.data());
    // The vectorised selection ignores copies, and gives −1 where it fails. In both cases the
    // general selection takes over.
    const auto resolve = [&](double found, const Vector& values, Index lane) {
      if (found >= 0 && shortlist.copies.empty()) return found;
      scratch.weighted.resize(listed);
      for (Index i = 0; i < listed; ++i) {
        scratch.weighted[i] = {values[i * kPanel + lane],
                               shortlist.copies.empty() ? 1 : shortlist.copies[i]};
      }
      return select_weighted(scratch.weighted, shortlist.rank);
    };
    for (Index lane = 0; lane < count; ++lane) {
      write(group.members[lane], level, resolve(below[lane], scratch.below_values, lane),
            resolve(above[lane], scratch.above_values, lane));
    }
  }

  // Turns the two selected values into an interval in the units of y. The slack moves each end
  // outward, so that rounding loses no label that lies exactly on it.
  void write(Index j, Index level, double below, double above) {
    const Index row = batch_[j];
    const double stretch = scales_[j] * std::sqrt(1 + leverages_[j]);
    const double width = stretch * (below + above);
    const double moved = stretch * fit_.options.shift;
    const double center = centers_[j] + moved;
    const double size = width + std::abs(centers_[j]) + fit_.target_size + std::abs(moved);
    const double slack = kTieSlack * width + 1e-15 * fit_.condition * size;
    if (!std::isfinite(slack)) return;
    const TargetMap& map = fit_.options.target;
    intervals_(row, level) = map.inverse(center - stretch * below - slack + fit_.target_offset);
    intervals_(row, intervals_.cols() / 2 + level) =
        map.inverse(center + stretch * above + slack + fit_.target_offset);
  }

  const RidgeFit& fit_;
  MatrixView x_;
  const IntervalRequest& request_;
  const Execution& execution_;
  std::unique_ptr<RidgeForm> form_;
  Index size_;
  std::vector<Scratch> scratch_;
  Matrix intervals_;

  std::unordered_map<Index, Index> slots_;
  Vector directions_;

  std::span<const Index> batch_;
  Matrix z_;
  Vector centers_;
  Vector leverages_;
  Vector scales_;
  std::array<std::vector<Index>, Shortlister::kTiers> in_tier_;
};

}  // namespace

Matrix predict_interval(const RidgeFit& fit, MatrixView x, const IntervalRequest& request,
                        const Execution& execution) {
  return IntervalSolver(fit, x, request, execution).solve();
}

}  // namespace leaveout::conformal
