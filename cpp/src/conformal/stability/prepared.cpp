// Intervals from Huber's stability bound, without a pass over the training rows for each call.
//
// A test row's radius is the k-th smallest of its block's lines at its factor; see kth_line.hpp.
// The factors are cut into fixed ranges, two to an octave. Few lines can be the k-th anywhere in
// one range, so that band of lines is kept, and a later row in the range is ranked among them
// alone. The k-th value is the same number either way.
//
// A line's slope costs a product with the whitener. So a band is first narrowed down with numbers
// that the slopes are not above, and only the lines that are left get their own.
#include "leaveout/conformal/prepared.hpp"

#include <bit>
#include <cmath>
#include <cstdint>

#include "conformal/huber/bound_blocks.hpp"
#include "conformal/stability/intervals.hpp"
#include "core/checks.hpp"
#include "core/memo.hpp"
#include "core/parallel.hpp"
#include "core/statistics.hpp"
#include "leaveout/conformal/quantile.hpp"

namespace leaveout::conformal {
namespace {

// A range is the doubles that differ only in this many last bits.
constexpr int kRangeBits = 51;
// More queries than this, or than one for every 64 lines, get a band of their own, which then costs
// little for each.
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
              const TrainFactors& train, const Execution& execution)
      : kept_(kept), number_(number), side_(side), train_(train), execution_(execution) {}

  // The radii are infinite if the stratum has fewer than k finite lines.
  void solve(Index stratum, Index k, std::span<LineQuery> queries) {
    const Index n_scored = std::ssize(kept_.scored.at(stratum));
    if (std::ssize(queries) > std::min(kMostQueriesByBand, 1 + n_scored / 64)) {
      const auto [first, last] = range_of_factors(queries);
      return find_radii(band_of(stratum, k, first, last), queries, execution_);
    }
    std::ranges::sort(queries, {}, range_of);
    while (!queries.empty()) {
      const Index range = range_of(queries[0]);
      const Index count = std::ranges::upper_bound(queries, range, {}, range_of) - queries.begin();
      const std::int64_t first = std::int64_t{range} << kRangeBits;
      const std::int64_t last = first + ((std::int64_t{1} << kRangeBits) - 1);
      LineBand spare;
      const LineBand& band =
          kept_.bands.get({3 * number_ + static_cast<Index>(side_), stratum, k, range}, spare, [&] {
            return band_of(stratum, k, std::bit_cast<double>(first), std::bit_cast<double>(last));
          });
      find_radii(band, queries.first(count), execution_);
      queries = queries.subspan(count);
    }
  }

 private:
  static Index range_of(const LineQuery& query) {
    return std::bit_cast<std::int64_t>(std::abs(query.factor)) >> kRangeBits;
  }

  LineBand band_of(Index stratum, Index k, double first, double last) {
    core::checkpoint(execution_);
    const std::vector<Index>& scored = kept_.scored.at(stratum);
    std::vector<Line> lines;
    if (factors_ == nullptr) factors_ = kept_.factors.find({number_});
    if (factors_ != nullptr || !screen(scored, last, k, lines)) {
      if (factors_ == nullptr)
        factors_ = &kept_.factors.get({number_}, spare_, [&] { return Factors{train_.all()}; });
      gather_lines(kept_.residuals, kept_.noise_scales, factors_->train, scored, side_, lines);
    }
    return band_between(lines, k, first, last);
  }

  // Gives the lines that can be the k-th at a factor up to `last`, and lowers k by those below
  // them. Returns false and changes nothing if that would leave too many.
  bool screen(std::span<const Index> scored, double last, Index& k, std::vector<Line>& lines) {
    constexpr Index kLeastRows = 2048;
    const Index n = std::ssize(scored);
    if (!train_.of || n < kLeastRows || k > n) return false;
    if (steepest_.empty()) steepest_ = train_.at_most();
    const auto steep_line = [&](Index row) {
      return line_of(kept_.residuals, kept_.noise_scales, row, steepest_[row], side_);
    };
    Vector values(n);
    for (Index i = 0; i < n; ++i) values[i] = steep_line(scored[i]).score;
    const double low = core::value_of_rank(values, k - 1);
    for (Index i = 0; i < n; ++i) values[i] = steep_line(scored[i]).at(last);
    if (!core::all_finite(values)) return false;
    const double high = core::value_of_rank(values, k - 1);
    std::vector<Index> near;
    Index below = 0;
    for (Index i = 0; i < n; ++i) {
      below += static_cast<Index>(values[i] < low);
      if (values[i] >= low && steep_line(scored[i]).score <= high) near.push_back(scored[i]);
    }
    if (8 * std::ssize(near) > n) return false;
    const Vector factors = train_.of(near);
    if (!core::all_finite(factors)) return false;
    for (Index i = 0; i < std::ssize(near); ++i)
      lines.push_back(line_of(kept_.residuals, kept_.noise_scales, near[i], factors[i], side_));
    k -= below;
    return true;
  }

  const PreparedLeaveOneOut::Kept& kept_;
  Index number_;
  Side side_;
  const TrainFactors& train_;
  const Execution& execution_;
  const Factors* factors_ = nullptr;
  Factors spare_;
  Vector steepest_;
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
  core::require_shape("X", x);
  require_prepared_request(request, x.rows);
  Matrix intervals = infinite_intervals(request, x.rows);
  Vector predictions(x.rows);
  const auto solve = [&](Index number, const StabilityBound& block, const TrainFactors& train) {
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
  visit_bounds(kept.fit, x, kept.fit.options.bound, execution, *kept.bounds, solve, predictions);
  return intervals;
}

}  // namespace leaveout::conformal
