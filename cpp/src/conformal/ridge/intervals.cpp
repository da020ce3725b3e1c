// Test rows are taken a batch at a time: projected, sorted by rung, and then compared, a panel at a
// time, with their rung's survivors.
#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "conformal/calibration/strata.hpp"
#include "conformal/features/scaling.hpp"
#include "conformal/ridge/form.hpp"
#include "conformal/ridge/shortlist.hpp"
#include "core/checks.hpp"
#include "kernels/tiles.hpp"

namespace leaveout::conformal {
namespace {

// At most kPanel rows of a batch, all on one rung.
struct Group {
  int rung;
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
      std::vector<Ladder> ladders;
      for (const double level : request_.confidence_levels) {
        core::checkpoint(execution_);
        ladders.emplace_back(fit_, stratum.scored, level);
      }
      slots_.clear();
      directions_.clear();
      for (std::span<const Index> rest = stratum.test; !rest.empty();) {
        batch_ = rest.first(std::min(batch, std::ssize(rest)));
        rest = rest.subspan(batch_.size());
        project_batch();
        const std::vector<Group> groups = group_by_rung();
        for (Index level = 0; level < std::ssize(ladders); ++level) {
          solve_level(groups, ladders[level], level);
        }
        core::checkpoint(execution_, "intervals", done += std::ssize(batch_), x_.rows);
      }
    }
    return std::move(intervals_);
  }

 private:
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

  // Finds each row's prediction, h and z/√(1 + h).
  void project_batch() {
    centers_.resize(batch_.size());
    leverages_.resize(batch_.size());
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
          const double scale = scale_at(request_.test_noise_scales, batch_[first + j]);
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
  std::vector<Group> group_by_rung() {
    for (std::vector<Index>& members : on_rung_) members.clear();
    for (Index j = 0; j < std::ssize(batch_); ++j) {
      if (!std::isfinite(leverages_[j]) || !std::isfinite(centers_[j])) continue;
      on_rung_[Ladder::rung_for(leverages_[j])].push_back(j);
    }
    std::vector<Group> groups;
    for (int rung = 0; rung < Ladder::kRungs; ++rung) {
      for (std::span<const Index> rest = on_rung_[rung]; !rest.empty();) {
        groups.push_back({rung, rest.first(std::min(kPanel, std::ssize(rest)))});
        rest = rest.subspan(groups.back().members.size());
      }
    }
    return groups;
  }

  // Replaces training rows by their lines of directions_, which hold sign(e)·direction/√(1 − h).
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
        const double weight = std::copysign(1 / std::sqrt(fit_.residual_variances[fresh[i]]),
                                            fit_.residuals[fresh[i]]);
        for (double& value : out.row(i - begin)) value *= weight;
      }
    };
    core::parallel_blocks(execution_, std::ssize(fresh), rows_per_task(size_), pass);
  }

  void solve_level(const std::vector<Group>& groups, Ladder& ladder, Index level) {
    std::array<Rung, Ladder::kRungs> rungs;
    for (int index = 0; index < Ladder::kRungs; ++index) {
      if (on_rung_[index].empty()) continue;
      rungs[index] = ladder.rung(index);
      assign_slots(rungs[index].rows);
    }
    core::parallel_for(execution_, std::ssize(groups), [&](Index task, int worker) {
      solve_group(groups[task], rungs[groups[task].rung], level, scratch_of(worker));
    });
  }

  void solve_group(const Group& group, const Rung& rung, Index level, Scratch& scratch) {
    const Index count = std::ssize(group.members);
    if (rung.settled) {
      for (const Index j : group.members) write(j, level, *rung.settled, *rung.settled);
      return;
    }
    double* panel = scratch.panel.z.data();
    std::array<const double*, kPanel> rows{};
    for (Index lane = 0; lane < kPanel; ++lane) {
      rows[lane] = z_.row(group.members[std::min(lane, count - 1)]).data();
    }
    kernels::panels().load_rows(rows.data(), size_, panel);
    const Index survivors = std::ssize(rung.rows);
    if (std::ssize(scratch.below_values) < survivors * kPanel) {
      scratch.below_values.resize(survivors * kPanel);
      scratch.above_values.resize(survivors * kPanel);
    }
    kernels::tiles().picked_product(directions_.data(), rung.rows.data(), survivors, size_, panel,
                                    kPanel, scratch.below_values.data());
    std::array<double, kPanel> below{};
    std::array<double, kPanel> above{};
    kernels::panels().select_ends(scratch.below_values.data(), rung.scores.data(), survivors,
                                  std::min(rung.rank, survivors - 1), scratch.above_values.data(),
                                  below.data(), above.data());
    const auto resolve = [&](double found, const Vector& values, Index lane) {
      if (found >= 0 && rung.copies.empty()) return found;
      scratch.weighted.resize(survivors);
      for (Index i = 0; i < survivors; ++i) {
        scratch.weighted[i] = {values[i * kPanel + lane], rung.copies.empty() ? 1 : rung.copies[i]};
      }
      return select_weighted(scratch.weighted, rung.rank);
    };
    for (Index lane = 0; lane < count; ++lane) {
      write(group.members[lane], level, resolve(below[lane], scratch.below_values, lane),
            resolve(above[lane], scratch.above_values, lane));
    }
  }

  void write(Index j, Index level, double below, double above) {
    const Index row = batch_[j];
    const double stretch = scale_at(request_.test_noise_scales, row) * std::sqrt(1 + leverages_[j]);
    const double width = stretch * (below + above);
    const double size = width + std::abs(centers_[j]) + fit_.target_size;
    const double slack = kTieSlack * width + 1e-15 * fit_.condition * size;
    if (!std::isfinite(slack)) return;
    const TargetMap& map = fit_.options.target;
    intervals_(row, level) =
        map.inverse(centers_[j] - stretch * below - slack + fit_.target_offset);
    intervals_(row, intervals_.cols() / 2 + level) =
        map.inverse(centers_[j] + stretch * above + slack + fit_.target_offset);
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
  std::array<std::vector<Index>, Ladder::kRungs> on_rung_;
};

}  // namespace

Matrix predict_interval(const RidgeFit& fit, MatrixView x, const IntervalRequest& request,
                        const Execution& execution) {
  return IntervalSolver(fit, x, request, execution).solve();
}

}  // namespace leaveout::conformal
