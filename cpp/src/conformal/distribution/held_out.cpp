#include "conformal/distribution/held_out.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "conformal/calibration/strata.hpp"
#include "conformal/distribution/point_sums.hpp"
#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "leaveout/conformal/quantile.hpp"

namespace leaveout::conformal {
namespace {

struct StratumScores {
  // Ascending.
  VectorView finite;
  // With the infinite ones.
  Index count = 0;
  std::vector<Index> test_rows;
};

class HeldOutSource final : public Distribution::Source {
 public:
  HeldOutSource(Calibration scores, std::unique_ptr<const ScoreMaps> maps, Strata strata)
      : scores_(std::move(scores)), maps_(std::move(maps)) {
    for (auto& [stratum, rows] : rows_by_stratum("test_strata", strata, maps_->rows())) {
      const VectorView all = scores_.sorted_scores(stratum, Tail::upper);
      const VectorView finite(std::ranges::upper_bound(all, -kInfinity),
                              std::ranges::lower_bound(all, kInfinity));
      if (!finite.empty()) strata_.push_back({finite, std::ssize(all), std::move(rows)});
    }
  }

  Index rows() const override { return maps_->rows(); }

  Matrix bounds(VectorView levels, Side side, const Execution& /*execution*/) const override {
    Matrix ends = infinite_intervals(std::ssize(levels), rows());
    const double sign = sign_of(side);
    for (const StratumScores& stratum : strata_) {
      const Index n = std::ssize(stratum.finite);
      for (Index level = 0; level < std::ssize(levels); ++level) {
        const Index k = conformal_rank(stratum.count, levels[level]);
        if (k > n) continue;
        const double score = stratum.finite[side == Side::upper ? k - 1 : n - k];
        const Index column = side == Side::upper ? std::ssize(levels) + level : level;
        for (const Index j : stratum.test_rows) {
          if (maps_->is_known(j)) ends(j, column) = maps_->end(j, score, sign);
        }
      }
    }
    return ends;
  }

  std::vector<PointCounts> count(VectorView y, const Execution& /*execution*/) const override {
    std::vector<PointCounts> counts(y.size());
    for (const StratumScores& stratum : strata_) {
      const VectorView scores = stratum.finite;
      for (const Index j : stratum.test_rows) {
        const auto [least, most] = maps_->scores_of(j, y[j]);
        counts[j] = {std::ranges::lower_bound(scores, least) - scores.begin(),
                     std::ranges::upper_bound(scores, most) - scores.begin(), std::ssize(scores)};
      }
    }
    return counts;
  }

  void for_each_row(const Visit& visit, const Execution& execution) const override {
    for (const StratumScores& stratum : strata_) {
      const auto pass = [&](Index begin, Index end, int) {
        Vector points(stratum.finite.size());
        for (const Index j : std::span(stratum.test_rows).subspan(begin, end - begin)) {
          if (!maps_->is_known(j)) continue;
          std::ranges::transform(stratum.finite, points.begin(),
                                 [&](double score) { return maps_->point(j, score); });
          visit(j, points);
        }
      };
      const Index block = core::ceil_div(200'000, std::ssize(stratum.finite));
      core::parallel_blocks(execution, std::ssize(stratum.test_rows), block, pass, "distributions");
    }
  }

  Vector mean(const LabelRange& range, const Execution& execution) const override {
    const auto summed =
        from_sums(range, [](const AffinePoints& points, Index) { return points.mean(); });
    return summed ? *summed : Source::mean(range, execution);
  }

  Vector crps(VectorView y, const LabelRange& range, const Execution& execution) const override {
    const auto summed = from_sums(
        range, [&](const AffinePoints& points, Index row) { return points.crps(y[row]); });
    return summed ? *summed : Source::crps(y, range, execution);
  }

 private:
  // Nothing if the maps are not affine, or if a sum overflows.
  std::optional<Vector> from_sums(const LabelRange& range, const auto& summarise) const {
    if (!maps_->is_affine()) return std::nullopt;
    Vector result(rows(), kNotANumber);
    for (const StratumScores& stratum : strata_) {
      Vector bases(stratum.finite.size());
      std::ranges::transform(stratum.finite, bases.begin(),
                             [&](double score) { return maps_->base(score); });
      const PointSums sums(std::move(bases));
      for (const Index j : stratum.test_rows) {
        if (!maps_->is_known(j)) continue;
        const auto [offset, slope] = maps_->affine(j);
        result[j] = summarise(AffinePoints(sums, offset, slope, range), j);
        if (!std::isfinite(result[j])) return std::nullopt;
      }
    }
    return result;
  }

  Calibration scores_;
  std::unique_ptr<const ScoreMaps> maps_;
  std::vector<StratumScores> strata_;
};

}  // namespace

Distribution held_out_distribution(Calibration signed_scores, std::unique_ptr<const ScoreMaps> maps,
                                   Strata strata) {
  core::require(signed_scores.given().weights.empty(),
                "the calibration rows have weights, which a distribution does not take; calibrate "
                "without them");
  return Distribution(
      std::make_shared<HeldOutSource>(std::move(signed_scores), std::move(maps), strata));
}

}  // namespace leaveout::conformal
