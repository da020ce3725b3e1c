#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/checks.hpp"
#include "core/statistics.hpp"
#include "levelset/grid.hpp"

namespace leaveout::levelset {
namespace {

using core::require;

void require_tolerances(VectorView tolerances) {
  core::require_count("the number of tolerances", std::ssize(tolerances), 1, kMostTolerances);
  for (const double tolerance : tolerances) {
    require(tolerance >= 0 && std::isfinite(tolerance), "tolerances contains ", tolerance,
            "; each must be finite and at least 0");
  }
}

Vector grid_units(const Tolerances& tolerances, Index candidates, double automatic_length) {
  require_kind(tolerances);
  if (tolerances.kind == Tolerances::Kind::given) return tolerances.values;
  const double length =
      tolerances.kind == Tolerances::Kind::theory ? kTheoryLength : automatic_length;
  Vector units(static_cast<Index>(std::max(1.0, std::ceil(length * std::log(candidates)))));
  std::iota(units.begin(), units.end(), 1.0);
  return units;
}

}  // namespace

Grid::Grid(Vector units) : units_(std::move(units)) {
  require_tolerances(units_);
  std::ranges::sort(units_);
  for (Index k = 0; k < size(); ++k) {
    even_ = even_ && std::abs(units_[k] - (k + 1) * units_[0]) < 0.01 * units_[0];
  }
}

Grid::Grid(const Tolerances& tolerances, Index candidates, double automatic_length)
    : Grid(grid_units(tolerances, candidates, automatic_length)) {}

Vector Grid::scaled(double step) const {
  Vector tolerances = units_;
  for (double& tolerance : tolerances) tolerance *= step;
  return tolerances;
}

void require_kind(const Tolerances& tolerances) {
  require(tolerances.kind == Tolerances::Kind::given || tolerances.values.empty(),
          "tolerances has values that its kind would ignore; set the kind to given");
}

void require_ascending(VectorView tolerances) {
  require_tolerances(tolerances);
  require(std::ranges::is_sorted(tolerances), "tolerances must be in ascending order; sort them");
}

void require_candidates(Index rows, Index candidates) {
  require(rows > 0 && candidates > 0, "the candidates' matrix has shape (", rows, ", ", candidates,
          "); it needs at least 1 row and 1 candidate");
}

void require_valid(const Ensemble& ensemble, Index candidates) {
  require(candidates == ensemble.n_candidates, "the new rows have ", candidates,
          " candidates but the fit had ", ensemble.n_candidates, "; pass the same, in one order");
  const auto& [members, sizes] = ensemble.sets;
  const auto listed = [&](Index member) { return member >= 0 && member < candidates; };
  require(!sizes.empty() && std::ssize(sizes) <= kMostTolerances &&
              std::ssize(members) <= candidates && sizes.front() > 0 &&
              std::ranges::is_sorted(sizes) && sizes.back() == std::ssize(members) &&
              std::ranges::all_of(members, listed) && ensemble.smoothing >= 0 &&
              ensemble.smoothing <= 1,
          "the ensemble is damaged; fit again");
  const auto is_share = [](double share) { return share > 0 && share <= 1; };
  require(
      ensemble.shares.empty() ||
          (ensemble.loss == Loss::squared_error && std::ranges::all_of(ensemble.shares, is_share) &&
           std::ssize(ensemble.shares) == std::accumulate(sizes.begin(), sizes.end(), Index{0})),
      "the ensemble's shares are damaged; fit again");
}

void require_labelled(MatrixView x, std::span<const std::uint8_t> y) {
  core::require_finite("X", x);
  require(x.rows > 0 && x.cols > 0, "X has shape (", x.rows, ", ", x.cols,
          "); it needs at least 1 row and 1 column");
  core::require_same_rows("X", x.rows, "y", std::ssize(y));
  for (Index i = 0; i < x.rows; ++i) {
    require(y[i] <= 1, "y is ", y[i], " at row ", i, "; labels must be 0 or 1");
  }
}

void require_new_rows(MatrixView x, Index columns) {
  core::require_finite("X", x);
  require(x.cols == columns, "X has ", x.cols, " columns but the fit had ", columns,
          "; pass the same, in one order");
}

double take_lower_median(std::span<double> values) {
  return core::select(values, (std::ssize(values) - 1) / 2);
}

double lower_median(VectorView values) {
  require(!values.empty(), "values is empty; a median needs at least 1");
  core::require_finite("values", values);
  Vector copy(values.begin(), values.end());
  return take_lower_median(copy);
}

LevelSets level_sets(VectorView totals, VectorView tolerances) {
  require(!totals.empty(), "totals is empty; pass the loss of at least 1 candidate");
  for (Index h = 0; h < std::ssize(totals); ++h) {
    require(std::isfinite(totals[h]), "the total loss of candidate ", h, " is ", totals[h],
            "; it must be finite");
  }
  require_ascending(tolerances);
  const double least = std::ranges::min(totals);
  LevelSets sets;
  for (Index h = 0; h < std::ssize(totals); ++h) {
    if (totals[h] - least <= tolerances.back()) sets.members.push_back(h);
  }
  std::ranges::stable_sort(sets.members, {}, [&](Index h) { return totals[h]; });
  for (const double tolerance : tolerances) {
    const auto inside = [&](Index h) { return totals[h] - least <= tolerance; };
    sets.sizes.push_back(std::ranges::partition_point(sets.members, inside) - sets.members.begin());
  }
  return sets;
}

LevelSets level_sets_without(MatrixView losses, Index row, VectorView tolerances) {
  core::require_shape("losses", losses);
  require_candidates(losses.rows, losses.cols);
  require(row >= 0 && row < losses.rows, "row=", row, " must be from 0 to ", losses.rows - 1);
  Vector totals(losses.cols);
  for (Index i = 0; i < losses.rows; ++i) {
    if (i == row) continue;
    core::require_finite("losses", losses.middle_rows(i, 1), i);
    for (Index h = 0; h < losses.cols; ++h) totals[h] += losses(i, h);
  }
  return level_sets(totals, tolerances);
}

}  // namespace leaveout::levelset
