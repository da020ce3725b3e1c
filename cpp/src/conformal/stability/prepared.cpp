// Intervals from Huber's stability bound, without a pass over the training rows for each call.
//
// A test row's radius is the k-th smallest of its block's lines at its factor; see kth_line.hpp.
// The factors are cut into fixed ranges, two to an octave. Few lines can be the k-th anywhere in
// one range, so that band of lines is kept, and a later row in the range is ranked among them
// alone. The k-th value is the same number either way.
#include "leaveout/conformal/prepared.hpp"

#include <bit>
#include <cmath>
#include <cstdint>

#include "conformal/huber/bound_blocks.hpp"
#include "conformal/stability/intervals.hpp"
#include "core/checks.hpp"
#include "core/memo.hpp"
#include "leaveout/conformal/quantile.hpp"

namespace leaveout::conformal {
namespace {

// A range is the doubles that differ only in this many last bits.
constexpr int kRangeBits = 51;
// More queries than this are solved together among all lines, which then costs little for each.
constexpr Index kMostQueriesByBand = 1000;

struct Factors {
  Vector train;

  Index bytes() const { return core::bytes_of(train); }
};

}  // namespace

struct PreparedLeaveOneOut::Kept {
  Kept(const HuberFit& huber, VectorView given_residuals, Strata strata, VectorView given_scales,
       Index most_bytes)
      : fit(huber),
        residuals(given_residuals.begin(), given_residuals.end()),
        noise_scales(given_scales.begin(), given_scales.end()),
        scored(rows_by_stratum("training_strata", strata, std::ssize(residuals))),
        bounds(keep_bounds(most_bytes / 2)),
        factors(most_bytes / 4),
        bands(most_bytes / 4) {
    for (const auto& [stratum, rows] : scored)
      least_scales[stratum] = least_scale(noise_scales, rows);
  }

  const HuberFit& fit;
  Vector residuals;
  Vector noise_scales;
  RowsByStratum scored;
  std::map<Index, double> least_scales;
  std::shared_ptr<const KeptBounds> bounds;
  // By block.
  core::Memo<Factors> factors;
  // By block and side, stratum, rank and range.
  core::Memo<LineBand> bands;
};

namespace {

// Finds the radii of one block's queries.
class BlockSolver {
 public:
  BlockSolver(const PreparedLeaveOneOut::Kept& kept, Index number, Side side,
              const std::function<Vector()>& train, const Execution& execution)
      : kept_(kept), number_(number), side_(side), make_train_(train), execution_(execution) {}

  // Leaves the radii infinite if the stratum has fewer than k finite lines.
  void solve(Index stratum, Index k, std::span<LineQuery> queries) {
    for (LineQuery& query : queries) query.radius = kInfinity;
    if (std::ssize(queries) > kMostQueriesByBand) {
      std::vector<Line> lines = lines_of(stratum);
      if (k <= std::ssize(lines)) find_radii(lines, k, queries, execution_);
      return;
    }
    std::ranges::sort(queries, {}, range_of);
    while (!queries.empty()) {
      const Index range = range_of(queries[0]);
      const Index count = std::ranges::upper_bound(queries, range, {}, range_of) - queries.begin();
      LineBand spare;
      const LineBand& band =
          kept_.bands.get({3 * number_ + static_cast<Index>(side_), stratum, k, range}, spare,
                          [&] { return band_of(stratum, k, range); });
      find_radii(band, queries.first(count), execution_);
      queries = queries.subspan(count);
    }
  }

 private:
  static Index range_of(const LineQuery& query) {
    return std::bit_cast<std::int64_t>(std::abs(query.factor)) >> kRangeBits;
  }

  std::vector<Line> lines_of(Index stratum) {
    core::checkpoint(execution_);
    if (factors_ == nullptr) {
      factors_ = &kept_.factors.get({number_}, spare_, [&] { return Factors{make_train_()}; });
    }
    std::vector<Line> lines;
    gather_lines(kept_.residuals, kept_.noise_scales, factors_->train, kept_.scored.at(stratum),
                 side_, lines);
    return lines;
  }

  LineBand band_of(Index stratum, Index k, Index range) {
    std::vector<Line> lines = lines_of(stratum);
    const std::int64_t first = std::int64_t{range} << kRangeBits;
    const std::int64_t last = first + ((std::int64_t{1} << kRangeBits) - 1);
    return band_between(lines, k, std::bit_cast<double>(first), std::bit_cast<double>(last));
  }

  const PreparedLeaveOneOut::Kept& kept_;
  Index number_;
  Side side_;
  const std::function<Vector()>& make_train_;
  const Execution& execution_;
  const Factors* factors_ = nullptr;
  Factors spare_;
};

}  // namespace

PreparedLeaveOneOut::PreparedLeaveOneOut(const HuberFit& fit, VectorView residuals,
                                         Strata training_strata, VectorView training_noise_scales,
                                         Index most_bytes) {
  core::require_same_rows("residuals", std::ssize(residuals), "the fit",
                          std::ssize(fit.solution.residuals) + std::ssize(fit.far_rows));
  core::require_no_nan("residuals", residuals);
  require_noise_scales("training_noise_scales", training_noise_scales, std::ssize(residuals));
  core::require_count("most_bytes", most_bytes, 0, Index{1} << 50);
  kept_ = std::make_shared<const Kept>(fit, residuals, training_strata, training_noise_scales,
                                       most_bytes);
}

Matrix PreparedLeaveOneOut::predict_interval(MatrixView x, const IntervalRequest& request,
                                             const Execution& execution) const {
  const Kept& kept = core::held_by("PreparedLeaveOneOut", kept_);
  const Vector predictions = predict(kept.fit, x, execution);
  require_prepared_request(request, x.rows);
  Matrix intervals = infinite_intervals(request, x.rows);
  const auto solve = [&](Index number, const StabilityBound& block,
                         const std::function<Vector()>& train) {
    BlockSolver solver(kept, number, request.side, train, execution);
    for (auto& [stratum, queries] : queries_by_stratum(block, request.test_strata)) {
      if (!kept.scored.contains(stratum)) continue;
      const Index n_scored = std::ssize(kept.scored.at(stratum));
      for (Index level = 0; level < std::ssize(request.confidence_levels); ++level) {
        solver.solve(stratum, conformal_rank(n_scored, request.confidence_levels[level]), queries);
        write_intervals(block, queries, predictions, kept.least_scales.at(stratum), request, level,
                        intervals);
      }
    }
  };
  visit_bounds(kept.fit, x, kept.fit.options.bound, execution, *kept.bounds, solve);
  return intervals;
}

}  // namespace leaveout::conformal
