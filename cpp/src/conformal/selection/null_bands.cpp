#include "conformal/selection/null_bands.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "conformal/calibration/strata.hpp"
#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "core/quickselect.hpp"
#include "core/radix_sort.hpp"
#include "core/reserve.hpp"
#include "core/statistics.hpp"

namespace leaveout::conformal {
namespace {

struct DistinctRows {
  std::vector<Index> rows;
  Vector scores;
  std::vector<Index> copies;
};

// A null's label is 0, so its score is minus its residual, which the fit holds over σ.
double null_score(const RidgeFit& fit, Index row) {
  return -fit.residuals[row] * scale_at(fit.noise_scales, row);
}

// As if its σ were 1, and rounded up, since it comes from a difference.
double null_leverage(const RidgeFit& fit, Index row) {
  const double scale = scale_at(fit.noise_scales, row);
  return (std::max(1 - fit.residual_variances[row], 0.0) + 1e-15) * scale * scale;
}

using ScoredRow = std::pair<double, Index>;

// Halves them by score until each part fits the cache.
void sort_in_parts(std::span<ScoredRow> nulls, const Execution& execution) {
  const auto score = [](const ScoredRow& null) { return null.first; };
  const auto halve = [&](Index, std::span<ScoredRow> part) {
    core::place_rank(part, std::ssize(part) / 2, score);
  };
  const auto sort = [&](Index, std::span<ScoredRow> part) {
    std::vector<ScoredRow> spare;
    core::radix_sort(part, spare, score);
  };
  core::parallel_halves(execution, nulls, 1 << 15, halve, sort);
}

DistinctRows sort_by_score(const RidgeFit& fit, std::span<const Index> null_rows,
                           const Execution& execution) {
  for (const Index row : null_rows) {
    core::require(row >= 0 && row < fit.rows.rows(), "null_rows holds ", row, "; the fit has ",
                  fit.rows.rows(), " rows");
  }
  // Sorting puts identical rows side by side.
  std::vector<ScoredRow> sorted;
  core::reserve_large(sorted, std::ssize(null_rows));
  for (const Index row : null_rows) sorted.emplace_back(null_score(fit, row), row);
  core::require(
      std::ranges::none_of(sorted, [](const auto& null) { return std::isnan(null.first); }),
      "the ridge model is damaged: a residual is NaN; fit it again");
  sort_in_parts(sorted, execution);
  DistinctRows distinct;
  core::reserve_large(distinct.rows, std::ssize(sorted));
  core::reserve_large(distinct.scores, std::ssize(sorted));
  core::reserve_large(distinct.copies, std::ssize(sorted));
  for (const auto& [score, row] : sorted) {
    if (distinct.rows.empty() || score != distinct.scores.back() ||
        !std::ranges::equal(fit.rows.row(row), fit.rows.row(distinct.rows.back()))) {
      distinct.rows.push_back(row);
      distinct.scores.push_back(score);
      distinct.copies.push_back(0);
    }
    ++distinct.copies.back();
  }
  return distinct;
}

// The median of each column over a few rows. It affects only the speed.
Vector central_row(MatrixView rows) {
  Vector center(rows.cols);
  Vector sample(std::min<Index>(rows.rows, 63));
  for (Index k = 0; k < rows.cols && !sample.empty(); ++k) {
    for (Index i = 0; i < std::ssize(sample); ++i) {
      sample[i] = rows(i * rows.rows / std::ssize(sample), k);
    }
    if (core::all_finite(sample)) center[k] = core::median(sample);
  }
  return center;
}

// Infinite if it overflows.
double distance_between(VectorView a, VectorView b) {
  double square = 0;
  for (Index k = 0; k < std::ssize(a); ++k) square += (a[k] - b[k]) * (a[k] - b[k]);
  return std::isnan(square) ? HUGE_VAL : std::sqrt(square);
}

// 0 below `usual`, and one more for each further factor of 8.
int band_of(double value, double usual) {
  return value > usual ? 1 + std::ilogb(value / usual) / 3 : 0;
}

// Moves `place` to the lower bound of `value`, in growing steps, and returns it.
Index move_to(VectorView sorted, double value, Index& place) {
  Index low = place;
  Index high = place;
  for (Index step = 1; low > 0 && !(sorted[low - 1] < value); step *= 4) {
    high = low - 1;
    low = std::max<Index>(low - step, 0);
  }
  for (Index step = 1; high < std::ssize(sorted) && sorted[high] < value; step *= 4) {
    low = high + 1;
    high = std::min(high + step, std::ssize(sorted));
  }
  return place =
             std::lower_bound(sorted.begin() + low, sorted.begin() + high, value) - sorted.begin();
}

}  // namespace

NullBands::NullBands(const RidgeFit& fit, const RidgeForm& form, std::span<const Index> null_rows,
                     const Execution& execution) {
  const DistinctRows distinct = sort_by_score(fit, null_rows, execution);
  const Index count = std::ssize(distinct.rows);
  directions_ = Matrix::uninitialized(count, form.size());
  Matrix measures = Matrix::uninitialized(3, count);
  const std::span<double> leverages = measures.row(0);
  const std::span<double> distances = measures.row(1);
  const std::span<double> overlaps = measures.row(2);
  const auto whiten = [&](Index begin, Index end, int) {
    // The rows lie anywhere, and arrive sooner in a loop that does nothing else.
    for (Index k = begin; k < end; ++k) leverages[k] = null_leverage(fit, distinct.rows[k]);
    form.directions(std::span(distinct.rows).subspan(begin, end - begin),
                    directions_.view().middle_rows(begin, end - begin));
    for (Index k = begin; k < end && !fit.noise_scales.empty(); ++k) {
      for (double& value : directions_.row(k)) value *= fit.noise_scales[distinct.rows[k]];
    }
  };
  core::parallel_blocks(execution, count, rows_per_task(form.size()), whiten);
  center_ = central_row(directions_);
  const double center_square = core::dot(center_, center_);
  center_norm_ = std::sqrt(center_square);
  if (count == 0) return;
  core::parallel_blocks(execution, count, 1 << 14, [&](Index begin, Index end, int) {
    for (Index k = begin; k < end; ++k) {
      distances[k] = distance_between(directions_.row(k), center_);
      overlaps[k] = core::dot(directions_.row(k), center_) - center_square;
    }
  });

  const double usual_leverage = 2 * std::max(1 - core::mean(fit.residual_variances), 1e-15);
  const double usual_distance = std::max(3 * core::median(distances), 1e-15);
  std::map<std::pair<int, int>, Band> bands;
  Band& usual = bands[{0, 0}];
  core::reserve_large(usual.scores, count);
  core::reserve_large(usual.lines, count);
  core::reserve_large(usual.before, count + 1);
  for (Index k = 0; k < count; ++k) {
    const std::pair key(band_of(leverages[k], usual_leverage),
                        band_of(distances[k], usual_distance));
    Band& band = key == std::pair(0, 0) ? usual : bands[key];
    band.root_leverage = std::max(band.root_leverage, std::sqrt(leverages[k]));
    band.distance = std::max(band.distance, distances[k]);
    band.overlap = std::max(band.overlap, std::abs(overlaps[k]));
    band.scores.push_back(distinct.scores[k]);
    band.lines.push_back(k);
    band.before.push_back(band.before.back() + distinct.copies[k]);
  }
  for (auto& [key, band] : bands) bands_.push_back(std::move(band));
}

Index NullBands::count_reaching(VectorView z, double leverage, double u, double level,
                                std::span<Index> places) const {
  const double common_shift = core::dot(center_, z) * u;
  const double distance = distance_between(z, center_);
  const double root_leverage = std::sqrt(leverage);
  Index count = 0;
  for (const Band& band : bands_) {
    const double by_leverage = band.root_leverage * root_leverage * std::abs(u);
    const double rounding =
        1e-15 * std::ssize(z) * (center_norm_ + band.distance) * (center_norm_ + distance);
    const double by_distance = (band.overlap + band.distance * distance + rounding) * std::abs(u);
    const bool centred = by_distance < by_leverage;
    const double low = level + (centred ? common_shift - by_distance : -by_leverage);
    const double high = level + (centred ? common_shift + by_distance : by_leverage);
    Index i = places.empty() ? std::ranges::lower_bound(band.scores, low) - band.scores.begin()
                             : move_to(band.scores, low, places[&band - bands_.data()]);
    for (; i < std::ssize(band.scores) && band.scores[i] < high; ++i) {
      const double score = band.scores[i] - core::dot(directions_.row(band.lines[i]), z) * u;
      if (!(score < level)) count += band.before[i + 1] - band.before[i];
    }
    count += band.before.back() - band.before[i];
  }
  return count;
}

}  // namespace leaveout::conformal
