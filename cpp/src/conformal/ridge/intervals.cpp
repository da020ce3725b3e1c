// The exact ridge intervals, by the formula in leaveout/conformal/ridge.hpp.
//
// The formula needs ρ for a training row i and a test row j. That is the dot product of
// direction_i/√(1 − h_i) and z_j/√(1 + h_j), where form.hpp supplies the directions and
// z. Only the rows on the shortlist of the test row's tier need it; see shortlist.hpp. Within each
// stratum and band of weights, test rows are taken a batch at a time:
//
//   1. Find each row's prediction, leverage and z.
//   2. Sort the rows into groups, each of one tier and small enough for a panel
//      (kernels/panels.hpp).
//   3. For each confidence level and group, get all the ρ from one matrix product, and select
//      the value of the wanted rank for each end of each interval.
//
// Shortlists and directions are worked out when first needed, and kept for later calls while there
// is room. Rows that are taken alone (lone_row.hpp) get their ρ in step 1.
#include <algorithm>
#include <cmath>
#include <optional>
#include <unordered_map>

#include "conformal/features/far_rows.hpp"
#include "conformal/features/scaling.hpp"
#include "conformal/features/target_map.hpp"
#include "conformal/ridge/kept.hpp"
#include "conformal/ridge/used_lanes.hpp"
#include "core/checks.hpp"
#include "kernels/tiles.hpp"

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

// The shortlists of one stratum and band at one confidence level, for one side or both.
class Shortlists {
 public:
  Shortlists(const PreparedRidge::Kept& kept, Index stratum, int band, double confidence_level,
             Side side)
      : kept_(kept),
        stratum_(stratum),
        side_(side),
        level_(confidence_level),
        ranks_(kept.weights.ranks(stratum, confidence_level, band)) {}

  Index beyond_first(VectorView test_weights, Index row) const {
    return kept_.weights.beyond_first(stratum_, level_, test_weights, row);
  }

  const Shortlist& for_tier(int tier, Shortlist& spare) {
    return kept_.shortlists.get(key(tier), spare, [&] { return shortlister().for_tier(tier); });
  }

 private:
  core::Memo<Shortlist>::Key key(int tier) const {
    return {stratum_, ranks_.first, ranks_.last,
            static_cast<Index>(side_) * Shortlister::kTiers + tier};
  }

  // It is this call's own copy, since it grows.
  Shortlister& shortlister() {
    if (own_) return *own_;
    Shortlister spare;
    const Shortlister& first = kept_.shortlisters.get(key(0), spare, [&] {
      return Shortlister(kept_.fit, kept_.scored.at(stratum_), kept_.weights.copies(), ranks_,
                         side_);
    });
    return &first == &spare ? own_.emplace(std::move(spare)) : own_.emplace(first);
  }

  const PreparedRidge::Kept& kept_;
  Index stratum_;
  Side side_;
  double level_;
  RankRange ranks_;
  std::optional<Shortlister> own_;
};

// A tier's shortlist, and the direction/√(1 − h) of each row on it.
struct Candidates {
  const Shortlists* source = nullptr;
  const Shortlist* shortlist = nullptr;
  Shortlist spare;
  std::vector<const double*> directions;
};

class IntervalSolver {
 public:
  IntervalSolver(const PreparedRidge::Kept& kept, MatrixView x, const IntervalRequest& request,
                 const Execution& execution)
      : kept_(kept),
        fit_(kept.fit),
        x_(x),
        request_(request),
        execution_(execution),
        alone_(takes_rows_alone(fit_, x.rows)),
        size_(fit_.whitener.rows()),
        scratch_(core::worker_count(execution)) {
    require_ridge(fit_, x);
    if (!alone_) form_ = kept.form.get([&] { return checked_form(fit_, x); }).get();
  }

  Matrix solve() {
    require_prepared_request(request_, x_.rows, kept_.weights.are_given());
    RowsByStratum strata = rows_by_stratum("test_strata", request_.test_strata, x_.rows);
    std::erase_if(strata, [&](const auto& entry) { return !kept_.scored.contains(entry.first); });
    intervals_ = infinite_intervals(request_, x_.rows);
    if (strata.empty() || !request_.test_strata.empty()) check_all_rows();
    const Index batch = std::min(x_.rows, std::clamp<Index>(500'000 / size_, 512, 16'384));
    z_ = Matrix::uninitialized(batch, size_);
    Index done = 0;
    for (const auto& [pool, rows] : split_by_band(std::move(strata))) {
      std::vector<Shortlists> by_level;
      by_level.reserve(request_.confidence_levels.size());
      for (const double level : request_.confidence_levels) {
        by_level.emplace_back(kept_, pool.first, pool.second, level, request_.side);
      }
      own_directions_.clear();
      for (std::span<const Index> rest = rows; !rest.empty();) {
        batch_ = rest.first(std::min(batch, std::ssize(rest)));
        rest = rest.subspan(batch_.size());
        project_batch();
        const std::vector<Group> groups = group_by_tier();
        for (Index level = 0; level < std::ssize(by_level); ++level) {
          core::checkpoint(execution_);
          solve_level(groups, by_level[level], level);
        }
        core::checkpoint(execution_, "intervals", done += std::ssize(batch_), x_.rows);
      }
    }
    return std::move(intervals_);
  }

 private:
  using RowsByBand = std::map<std::pair<Index, int>, std::vector<Index>>;

  RowsByBand split_by_band(RowsByStratum strata) const {
    RowsByBand bands;
    for (auto& [stratum, rows] : strata) {
      if (!kept_.weights.are_given()) {
        bands[{stratum, 0}] = std::move(rows);
        continue;
      }
      for (const Index j : rows) {
        bands[{stratum, kept_.weights.band_of(stratum, request_.test_weights, j)}].push_back(j);
      }
    }
    return bands;
  }

  // Scaling a row checks its values. Rows that no stratum will solve must be checked too.
  void check_all_rows() const {
    Vector row(x_.cols);
    for (Index j = 0; j < x_.rows; ++j) {
      scale_row(fit_.options.scaling, fit_.column_offsets, x_, j, row);
    }
  }

  RidgePanel& panel_of(Scratch& scratch) const {
    if (scratch.panel.z.rows() == 0) scratch.panel = form_->make_panel();
    return scratch.panel;
  }

  double noise_scale(Index row) const {
    const double far = distance_scale(fit_.options.scaling, x_.row(row));
    return far < kMostDistanceScale ? far * scale_at(request_.test_noise_scales, row) : kInfinity;
  }

  // Notes the row's prediction, σ and h, given its leverage at σ = 1. Returns what z is multiplied
  // by to take σ into account and divide by √(1 + h).
  double note_row(Index j, double prediction, double leverage) {
    const double scale = scales_[j] = noise_scale(batch_[j]);
    centers_[j] = prediction;
    leverages_[j] = leverage / (scale * scale);
    return 1 / std::sqrt(scale * scale + leverage);
  }

  void project_rows_alone() {
    const LoneRowForm& form = kept_.lone_row_form.get([&] { return LoneRowForm(fit_); });
    Vector scaled(x_.cols);
    for (Index j = 0; j < std::ssize(batch_); ++j) {
      scale_row(fit_.options.scaling, fit_.column_offsets, x_, batch_[j], scaled);
      const auto [prediction, leverage] = form.project(scaled, z_.row(j), execution_);
      const double shrink = note_row(j, prediction, leverage);
      for (double& value : z_.row(j)) value *= shrink;
    }
  }

  void project_batch() {
    centers_.resize(batch_.size());
    leverages_.resize(batch_.size());
    scales_.resize(batch_.size());
    if (alone_) return project_rows_alone();
    const auto pass = [&](Index begin, Index end, int worker) {
      RidgePanel& panel = panel_of(scratch_[worker]);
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
          shrink[j] = note_row(first + j, panel.predictions[j], panel.leverages[j]);
        }
        unload_panel(panel.z.data(), z_.view().middle_rows(first, count), shrink.data());
      }
    };
    const Index block = std::min(rows_per_task(size_), 8 * kPanel);
    core::parallel_blocks(sized_for_whitening(execution_, std::ssize(batch_), size_),
                          std::ssize(batch_), block, pass);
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

  double inverse_deviation(Index row) const { return 1 / std::sqrt(fit_.residual_variances[row]); }

  void compute_directions(std::span<const Index> rows) {
    core::require_memory(16.0 * size_ * std::ssize(rows), "these intervals", "use fewer rows");
    const auto pass = [&](Index begin, Index end, int) {
      Matrix block = Matrix::uninitialized(end - begin, size_);
      form_->directions(rows.subspan(begin, end - begin), block);
      for (Index i = begin; i < end; ++i) {
        Vector& direction = own_directions_.at(rows[i]);
        direction.assign(block.row(i - begin).begin(), block.row(i - begin).end());
        const double weight = inverse_deviation(rows[i]);
        for (double& value : direction) value *= weight;
      }
    };
    core::parallel_blocks(sized_for_whitening(execution_, std::ssize(rows), size_),
                          std::ssize(rows), rows_per_task(size_), pass);
    for (const Index row : rows) {
      Vector& direction = own_directions_.at(row);
      if (kept_.directions.keep({row}, direction, core::bytes_of(direction)) == nullptr) break;
      own_directions_.erase(row);
    }
  }

  std::vector<const double*> directions_of(std::span<const Index> rows) {
    std::vector<Index> fresh;
    for (const Index row : rows) {
      if (kept_.directions.find({row}) != nullptr) continue;
      if (own_directions_.try_emplace(row).second) fresh.push_back(row);
    }
    compute_directions(fresh);
    std::vector<const double*> directions;
    directions.reserve(rows.size());
    for (const Index row : rows) {
      const Vector* known = kept_.directions.find({row});
      directions.push_back(known != nullptr ? known->data() : own_directions_.at(row).data());
    }
    return directions;
  }

  void solve_level(const std::vector<Group>& groups, Shortlists& shortlists, Index level) {
    std::array<Candidates, Shortlister::kTiers> by_tier;
    double pairs = 0;
    for (int tier = 0; tier < Shortlister::kTiers; ++tier) {
      if (in_tier_[tier].empty()) continue;
      Candidates& candidates = by_tier[tier];
      candidates.source = &shortlists;
      candidates.shortlist = &shortlists.for_tier(tier, candidates.spare);
      if (!alone_) candidates.directions = directions_of(candidates.shortlist->rows);
      pairs += 1.0 * std::ssize(in_tier_[tier]) * std::ssize(candidates.shortlist->rows);
    }
    // Each pair takes a dot product, and its share of a selection.
    const Execution execution =
        core::sized_for(execution_, pairs * ((alone_ ? 0 : 2 * size_) + 50));
    core::parallel_for(execution, std::ssize(groups), [&](Index task, int worker) {
      solve_group(groups[task], by_tier[groups[task].tier], level, scratch_[worker]);
    });
  }

  // Writes the ρ of each listed row and each lane to scratch.below_values.
  void find_rho(const Group& group, const Candidates& candidates, Scratch& scratch) const {
    std::array<const double*, kPanel> rows{};
    for (Index lane = 0; lane < kPanel; ++lane) {
      rows[lane] = z_.row(group.members[std::min(lane, std::ssize(group.members) - 1)]).data();
    }
    double* rho = scratch.below_values.data();
    if (alone_) {
      for (const Index listed : candidates.shortlist->rows) {
        const double weight = inverse_deviation(listed);
        for (const double* row : rows) *rho++ = row[listed] * weight;
      }
      return;
    }
    double* panel = panel_of(scratch).z.data();
    kernels::panels().load_rows(rows.data(), size_, panel);
    const Index listed = std::ssize(candidates.directions);
    const auto product = [&](const double* z, Index width, double* out) {
      kernels::tiles().picked_product(candidates.directions.data(), listed, size_, z, width, out);
    };
    product_with_used_lanes(panel, size_, std::ssize(group.members), listed, rho, product);
  }

  void solve_group(const Group& group, const Candidates& candidates, Index level,
                   Scratch& scratch) {
    const Shortlist& shortlist = *candidates.shortlist;
    const Index count = std::ssize(group.members);
    if (shortlist.settled) {
      for (const Index j : group.members) write(j, level, *shortlist.settled, *shortlist.settled);
      return;
    }
    const Index listed = std::ssize(shortlist.rows);
    if (std::ssize(scratch.below_values) < listed * kPanel) {
      scratch.below_values.resize(listed * kPanel);
      scratch.above_values.resize(listed * kPanel);
    }
    find_rho(group, candidates, scratch);
    if (request_.side != Side::both) return select_one_side(group, candidates, level, scratch);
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
      return select_weighted(scratch.weighted, rank_of(group.members[lane], candidates));
    };
    for (Index lane = 0; lane < count; ++lane) {
      write(group.members[lane], level, resolve(below[lane], scratch.below_values, lane),
            resolve(above[lane], scratch.above_values, lane));
    }
  }

  // Among the copies on the shortlist, counted from 0.
  Index rank_of(Index j, const Candidates& candidates) const {
    return candidates.shortlist->rank +
           candidates.source->beyond_first(request_.test_weights, batch_[j]);
  }

  // After find_rho.
  void select_one_side(const Group& group, const Candidates& candidates, Index level,
                       Scratch& scratch) {
    const Shortlist& shortlist = *candidates.shortlist;
    const Index listed = std::ssize(shortlist.rows);
    scratch.weighted.resize(listed);
    for (Index lane = 0; lane < std::ssize(group.members); ++lane) {
      for (Index i = 0; i < listed; ++i) {
        const double rho = scratch.below_values[i * kPanel + lane];
        scratch.weighted[i] = {toward(request_.side, meeting_score(shortlist.scores[i], rho)),
                               shortlist.copies.empty() ? 1 : shortlist.copies[i]};
      }
      const double value =
          select_weighted(scratch.weighted, rank_of(group.members[lane], candidates));
      write(group.members[lane], level, value, value);
    }
  }

  // Turns the two selected values into an interval in the units of y. One side has only one value.
  void write(Index j, Index level, double below, double above) {
    const Index row = batch_[j];
    const double stretch = scales_[j] * std::sqrt(1 + leverages_[j]);
    const double moved = request_.side == Side::both ? stretch * fit_.options.shift : 0;
    const double center = centers_[j] + moved;
    const double slack = ridge_slack(fit_, stretch * std::abs(below + above), centers_[j], moved);
    if (!std::isfinite(slack)) return;
    const TargetMap& map = fit_.options.target;
    if (request_.side != Side::upper) {
      intervals_(row, level) =
          unmap_end(map, fit_.target_offset, center - stretch * below - slack, -1);
    }
    if (request_.side != Side::lower) {
      intervals_(row, intervals_.cols() / 2 + level) =
          unmap_end(map, fit_.target_offset, center + stretch * above + slack, 1);
    }
  }

  const PreparedRidge::Kept& kept_;
  const RidgeFit& fit_;
  MatrixView x_;
  const IntervalRequest& request_;
  const Execution& execution_;
  bool alone_;
  // Null if rows are taken alone.
  const RidgeForm* form_ = nullptr;
  Index size_;
  std::vector<Scratch> scratch_;
  Matrix intervals_;

  // By training row, those of this stratum that found no room among the kept ones.
  std::unordered_map<Index, Vector> own_directions_;

  std::span<const Index> batch_;
  // Each row's z/√(1 + h), or if it is taken alone its cross-leverages over √(1 + h).
  Matrix z_;
  Vector centers_;
  Vector leverages_;
  Vector scales_;
  std::array<std::vector<Index>, Shortlister::kTiers> in_tier_;
};

}  // namespace

PreparedRidge::PreparedRidge(const RidgeFit& fit, Strata training_strata, Index most_bytes)
    : PreparedRidge(fit, training_strata, {}, most_bytes) {}

PreparedRidge::PreparedRidge(const RidgeFit& fit, Strata training_strata,
                             VectorView training_weights, Index most_bytes) {
  require_ridge(fit, fit.rows);
  core::require_count("most_bytes", most_bytes, 0, Index{1} << 50);
  kept_ = std::make_shared<const Kept>(fit, training_strata, training_weights, most_bytes);
}

Matrix PreparedRidge::predict_interval(MatrixView x, const IntervalRequest& request,
                                       const Execution& execution) const {
  core::require(kept_ != nullptr, "this PreparedRidge was moved from; make it again");
  return IntervalSolver(*kept_, x, request, execution).solve();
}

Matrix predict_interval(const RidgeFit& fit, MatrixView x, const IntervalRequest& request,
                        const Execution& execution) {
  IntervalRequest rest = request;
  rest.training_strata = {};
  rest.training_weights = {};
  return PreparedRidge(fit, request.training_strata, request.training_weights, 0)
      .predict_interval(x, rest, execution);
}

}  // namespace leaveout::conformal
