// Exact intervals for a batch of test rows. walk.hpp explains the walk, and watchlist.hpp which
// training rows it follows.
//
// A task takes consecutive test rows and groups them by stratum, band and tier. The rows of a group
// share a watchlist, so their products with the listed rows are one matrix product. A row whose
// walk leaves its tier's radius joins a later group. No row's interval depends on the other rows of
// its batch.
#include "leaveout/conformal/exact_huber.hpp"

#include <algorithm>

#include "conformal/calibration/strata.hpp"
#include "conformal/features/scaling.hpp"
#include "conformal/huber/fallback.hpp"
#include "conformal/huber/walk.hpp"
#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "kernels/tiles.hpp"

namespace leaveout::conformal {
namespace {

struct Group {
  Index stratum;
  int band;
  Tier tier;

  auto operator<=>(const Group&) const = default;
};

// One thread's share of a call.
class Worker {
 public:
  Worker(const WalkStart& start, const Watchlists& lists, const IntervalRequest& request,
         Matrix& intervals)
      : start_(start), lists_(lists), request_(request), intervals_(intervals) {}

  // Writes the intervals of `rows`, which `test` describes, or adds them to `stuck`.
  void solve(const TestBatch& test, std::span<const Index> rows, std::vector<Index>& stuck,
             const Execution& execution) {
    std::map<Group, std::vector<Index>> groups;
    for (Index j = 0; j < std::ssize(rows); ++j) {
      const TestRow& row = test.rows[j];
      // After an overflow nothing is known, and the interval stays infinite.
      if (!std::isfinite(row.leverage + row.ridge_leverage + row.doubt)) continue;
      const Tier tier = Tier::first(row.leverage, row.pull_per_score());
      const Index stratum = stratum_at(request_.test_strata, rows[j]);
      groups[{stratum, start_.ranking.band_of(stratum, request_.test_weights, rows[j]), tier}]
          .push_back(j);
    }
    // A wider tier comes later in the map, so the loop reaches it.
    for (const auto& [group, members] : groups) {
      Walk& walk = walk_for(group);
      for (Index first = 0; first < std::ssize(members); first += kPanel) {
        core::checkpoint(execution);
        const auto some =
            std::span(members).subspan(first, std::min(kPanel, std::ssize(members) - first));
        multiply(walk.list(), test, some);
        for (Index lane = 0; lane < std::ssize(some); ++lane) {
          const Index j = some[lane];
          const std::span<double> ends = intervals_.row(rows[j]);
          read_lane(walk.list(), lane, test.far_outside.row(j));
          const WalkOutcome outcome =
              walk.find_offsets(test.rows[j], rates_, crosses_,
                                beyond_first(group.stratum, rows[j]), ends, execution);
          if (outcome == WalkOutcome::finished) {
            place_ends(start_, test.rows[j], ends);
            open_other_side(request_.side, ends);
          } else if (outcome == WalkOutcome::needs_wider_tier) {
            groups[{group.stratum, group.band, group.tier.wider()}].push_back(j);
          } else {
            stuck.push_back(rows[j]);
          }
        }
      }
    }
  }

 private:
  std::span<const Index> beyond_first(Index stratum, Index row) {
    beyond_.clear();
    for (const double level : request_.confidence_levels) {
      beyond_.push_back(start_.ranking.beyond_first(stratum, level, request_.test_weights, row));
    }
    return beyond_;
  }

  // Walks are kept from task to task, since the same few rows change sides again and again.
  Walk& walk_for(const Group& group) {
    constexpr Index kMostValues = Index{1} << 22;
    if (last_ != nullptr) memory_ += last_->memory() - last_memory_;
    if (memory_ > kMostValues) {
      walks_.clear();
      memory_ = 0;
    }
    auto found = walks_.find(group);
    last_memory_ = found == walks_.end() ? 0 : found->second.memory();
    if (found == walks_.end()) {
      std::vector<RankRange> ranks;
      ranks.reserve(request_.confidence_levels.size());
      for (const double level : request_.confidence_levels) {
        ranks.push_back(start_.ranking.ranks(group.stratum, level, group.band));
      }
      found = walks_
                  .try_emplace(group, start_,
                               lists_.get(group.stratum, group.tier, ranks, request_.side))
                  .first;
    }
    last_ = &found->second;
    return *last_;
  }

  // Forms b and c for the listed rows that are fitted, and b for the far ones, with a lane for each
  // of these test rows.
  void multiply(const Watchlist& list, const TestBatch& test, std::span<const Index> some) {
    const kernels::Tiles& tiles = kernels::tiles();
    const Index size = start_.problem.features.cols;
    width_ = core::round_up(std::ssize(some), tiles.padding);
    picks_.clear();
    for (const Index i : list.rows) picks_.push_back(start_.features(i).data());
    const auto product = [&](const Matrix& directions, Index first, Index last, Vector& out) {
      lanes_.assign(size * width_, 0.0);
      for (Index lane = 0; lane < std::ssize(some); ++lane) {
        const VectorView direction = directions.row(some[lane]);
        for (Index k = 0; k < size; ++k) lanes_[k * width_ + lane] = direction[k];
      }
      out.resize((last - first) * width_);
      tiles.picked_product(picks_.data() + first, last - first, size, lanes_.data(), width_,
                           out.data());
    };
    product(test.directions, 0, list.size(), all_rates_);
    product(test.ridge_directions, list.n_switchers, list.n_fitted, all_crosses_);
  }

  void read_lane(const Watchlist& list, Index lane, VectorView far_outside) {
    rates_.resize(list.size());
    for (Index i = 0; i < list.size(); ++i) rates_[i] = all_rates_[i * width_ + lane];
    for (Index i = list.n_fitted; i < list.size() && !far_outside.empty(); ++i) {
      rates_[i] += far_outside[list.rows[i] - start_.n_fitted()];
    }
    crosses_.assign(list.n_contenders(), 0.0);
    for (Index k = 0; k < list.n_fitted - list.n_switchers; ++k) {
      crosses_[k] = all_crosses_[k * width_ + lane];
    }
  }

  const WalkStart& start_;
  const Watchlists& lists_;
  const IntervalRequest& request_;
  Matrix& intervals_;
  std::map<Group, Walk> walks_;
  // What the walks hold, with the last one counted as it was when it was handed out.
  Index memory_ = 0;
  Walk* last_ = nullptr;
  Index last_memory_ = 0;
  Index width_ = 0;
  std::vector<const double*> picks_;
  Vector lanes_;
  Vector all_rates_;
  Vector all_crosses_;
  Vector rates_;
  Vector crosses_;
  std::vector<Index> beyond_;
};

// A bad row is an error even if its interval would be infinite.
void require_usable_rows(const HuberFit& fit, MatrixView x, std::span<const Index> rows) {
  Vector scaled(x.cols);
  for (const Index j : rows) scale_row(fit.options.scaling, fit.column_offsets, x, j, scaled);
}

}  // namespace

struct PreparedExactHuber::Contents {
  Contents(const HuberFit& fit, VectorView y, Strata strata, VectorView noise_scales,
           VectorView weights, const Execution& execution)
      : start(fit, y, strata, noise_scales, weights, execution), lists(start), fallback(start) {}

  WalkStart start;
  Watchlists lists;
  Fallback fallback;
};

PreparedExactHuber::PreparedExactHuber(const HuberFit& fit, VectorView y, Strata training_strata,
                                       VectorView training_noise_scales, const Execution& execution)
    : PreparedExactHuber(fit, y, training_strata, training_noise_scales, {}, execution) {}

PreparedExactHuber::PreparedExactHuber(const HuberFit& fit, VectorView y, Strata training_strata,
                                       VectorView training_noise_scales,
                                       VectorView training_weights, const Execution& execution) {
  // Predicting no rows checks every size and option.
  predict(fit, {nullptr, 0, std::ssize(fit.column_offsets)}, execution);
  contents_ = std::make_shared<Contents>(fit, y, training_strata, training_noise_scales,
                                         training_weights, execution);
}

const PreparedExactHuber::Contents& PreparedExactHuber::contents() const {
  return core::held_by("PreparedExactHuber", contents_);
}

Matrix PreparedExactHuber::predict_interval(MatrixView x, const IntervalRequest& request,
                                            const Execution& execution) const {
  const WalkStart& start = contents().start;
  const Index cols = std::ssize(start.fit.column_offsets);
  core::require_shape("X", x);
  core::require(x.cols == cols, "X has ", x.cols, " columns but the model was fitted on ", cols);
  require_prepared_request(request, x.rows, start.ranking.are_given());
  Matrix intervals = infinite_intervals(request, x.rows);
  std::vector<Index> rows;
  std::vector<Index> unranked;
  for (Index j = 0; j < x.rows; ++j) {
    (start.strata.contains(stratum_at(request.test_strata, j)) ? rows : unranked).push_back(j);
  }
  require_usable_rows(start.fit, x, unranked);
  const FeatureMap map(start.fit, x);
  if (!start.hessian) {
    contents_->fallback.write(map, x, rows, request, intervals, execution);
    return intervals;
  }

  const Index size = start.problem.features.cols;
  const Index block = kPanel * std::clamp<Index>(2000 / size, 4, 32);
  const Index tasks = core::ceil_div(std::ssize(rows), block);
  std::vector<std::optional<Worker>> workers(tasks > 1 ? core::worker_count(execution) : 1);
  std::vector<std::vector<Index>> stuck(tasks);
  const auto solve = [&](Index task, int worker, const Execution& inner) {
    const auto some =
        std::span(rows).subspan(task * block, std::min(block, std::ssize(rows) - task * block));
    std::optional<Worker>& own = workers[worker];
    if (!own) own.emplace(start, contents_->lists, request, intervals);
    own->solve(describe_test_rows(start, map, x, some, request.test_noise_scales), some,
               stuck[task], inner);
  };
  core::parallel_polling(execution, tasks, solve, "intervals");
  std::vector<Index> left;
  for (const std::vector<Index>& some : stuck) left.insert(left.end(), some.begin(), some.end());
  contents_->fallback.write(map, x, left, request, intervals, execution);
  return intervals;
}

Vector PreparedExactHuber::training_scores() const {
  const WalkStart& start = contents().start;
  Vector scores(start.places.size(), kInfinity);
  for (Index i = 0; i < std::ssize(start.factors); ++i) {
    const double stretch = stretch_of(start.variances[i]);
    const double score =
        signed_score(start.residuals[i], start.problem.epsilon, stretch, 1 / stretch);
    if (!std::isnan(score)) scores[start.places[i]] = start.factors[i] * score;
  }
  return scores;
}

}  // namespace leaveout::conformal
