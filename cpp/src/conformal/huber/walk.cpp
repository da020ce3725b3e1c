#include "conformal/huber/walk.hpp"

#include <algorithm>

#include "conformal/calibration/strata.hpp"
#include "core/linalg.hpp"
#include "core/statistics.hpp"

namespace leaveout::conformal {
namespace {

// A walk gives way to the fallback beyond any of these.
constexpr Index kMostSwitches = 2000;
constexpr Index kMostHistory = Index{1} << 24;
constexpr double kLeastPivot = 1e-9;
constexpr double kMostDoubt = 1e-3;
// The values that a walk may keep in columns.
constexpr Index kMostColumnValues = Index{1} << 21;

}  // namespace

Walk::Walk(const WalkStart& start, std::shared_ptr<const Watchlist> list)
    : start_(start),
      list_(std::move(list)),
      epsilon_(start.problem.epsilon),
      first_doubt_(start.hessian ? start.hessian->doubt : kInfinity),
      columns_(list_->n_switchers),
      inner_(list_->n_contenders()),
      outer_(inner_.size()),
      lifts_(inner_.size()),
      rates_(list_->size()),
      scores_(inner_.size()),
      crossings_(inner_.size()) {}

WalkOutcome Walk::find_offsets(const TestRow& row, VectorView rates, VectorView crosses,
                               std::span<const Index> beyond, std::span<double> offsets,
                               const Execution& execution) {
  const Watchlist& list = *list_;
  for (Index k = 0; k < list.n_contenders(); ++k) {
    inner_[k] = row.stretch_beside(list.variances[k], crosses[k]);
  }
  for (Index k = 0; k < list.n_contenders(); ++k) {
    outer_[k] = list.factors[k] / inner_[k];
    inner_[k] *= list.factors[k];
    lifts_[k] = inner_[k] * start_.slack;
  }
  const Index levels = std::ssize(list.ranks);
  for (const Index end : {0, 1}) {
    // A label below the prediction pulls the other way.
    const double sign = end == 0 ? -1 : 1;
    if (toward(list.wanted_side, sign) < 0) {
      std::ranges::fill(offsets.subspan(end * levels, levels), 0.0);
      continue;
    }
    std::ranges::transform(rates, rates_.begin(), [sign](double rate) { return sign * rate; });
    const WalkOutcome outcome = walk(row, execution);
    if (outcome != WalkOutcome::finished) return outcome;
    select(beyond, offsets.subspan(end * levels, levels));
  }
  return WalkOutcome::finished;
}

WalkOutcome Walk::walk(const TestRow& row, const Execution& execution) {
  const Watchlist& list = *list_;
  pull_ = offset_ = 0;
  leverage_ = row.leverage + row.outside_leverage;
  doubt_ = first_doubt_ + row.doubt;
  residuals_ = list.residuals;
  sides_ = list.sides;
  switches_.clear();
  switched_rows_.clear();
  history_.clear();
  for (Index k = 0; k < list.n_contenders(); ++k) {
    scores_[k] = signed_score(residuals_[list.n_switchers + k], epsilon_, inner_[k], outer_[k]);
  }
  std::ranges::fill(crossings_, 0.0);

  const double test_slope = 1 / row.pull_per_score();
  if (!is_unique()) return WalkOutcome::needs_fallback;
  while (true) {
    const Knot knot = next_knot();
    advance(knot.step, test_slope);
    if (!std::isfinite(offset_ + pull_ * test_slope)) return WalkOutcome::needs_fallback;
    if (!is_within_radius(row)) return WalkOutcome::needs_wider_tier;
    if (!is_unique()) return WalkOutcome::needs_fallback;
    if (knot.row < 0) break;
    if (!switch_sides(knot.row)) return WalkOutcome::needs_fallback;
    if (switches_.size() % 16 == 0) core::checkpoint(execution);
  }

  // From here on only the test row's score moves, with its outer slope.
  const double test_score = pull_ * test_slope;
  const double pace = row.label_per_score();
  for (Index k = 0; k < list.n_contenders(); ++k) {
    const double lead = toward(list.wanted_side, scores_[k]) + lifts_[k] - test_score;
    const double crossing = lead < 0 ? crossings_[k] : offset_ + pace * lead;
    // NaN comes only from overflow, where nothing is known.
    crossings_[k] = std::isnan(crossing) ? kInfinity : crossing;
  }
  return WalkOutcome::finished;
}

// Of rows that reach ±ε together the first is taken, which is known to end without cycling.
Walk::Knot Walk::next_knot() const {
  Knot knot{-1, std::max(epsilon_ - pull_, 0.0)};
  for (Index i = 0; i < list_->n_switchers; ++i) {
    const double speed = std::abs(rates_[i]);
    const double falling = std::copysign(1.0, rates_[i]);
    // 0 inside, 1 for a row that moves towards its edge, and −1 for one that moves away.
    const double heading = falling * sides_[i];
    const double room = falling * residuals_[i] + epsilon_ * (1 - 2 * heading * heading);
    if (std::abs(room) < knot.step * speed || room <= 0) [[unlikely]] {
      const double step = std::max(room, 0.0) / speed;
      if (heading >= 0 && step < knot.step) knot = {i, step};
    }
  }
  return knot;
}

void Walk::advance(double step, double test_slope) {
  const double before = pull_ * test_slope;
  const double after = (pull_ + step) * test_slope;
  const double length = (1 + leverage_) * step;
  const double epsilon = epsilon_;
  const Side side = list_->wanted_side;
  for (Index i = 0; i < list_->size(); ++i) residuals_[i] -= rates_[i] * step;
  const double* residuals = residuals_.data() + list_->n_switchers;
  for (Index k = 0; k < list_->n_contenders(); ++k) {
    const double old_score = scores_[k];
    const double score = scores_[k] = signed_score(residuals[k], epsilon, inner_[k], outer_[k]);
    const double lift = lifts_[k];
    if (toward(side, score) + lift >= after || toward(side, old_score) + lift < before) continue;
    for (const double sign : {-1.0, 1.0}) {
      const double lead = sign * old_score + lift - before;
      if (lead < 0 || toward(side, sign) < 0) continue;
      const double lag = after - (sign * score + lift);
      crossings_[k] = std::max(crossings_[k], offset_ + length * (lead / (lead + lag)));
    }
  }
  pull_ += step;
  offset_ += length;
}

// Returns false if the walk cannot go on.
bool Walk::switch_sides(Index row) {
  const Index size = list_->size();
  const Index count = std::ssize(switches_);
  if (count >= std::min(kMostSwitches, 10 * start_.n_fitted()) || count * size > kMostHistory) {
    return false;
  }
  const Vector& original = column(row);
  history_.insert(history_.end(), original.begin(), original.end());
  double* current = history_.data() + count * size;
  for (Index k = 0; k < count; ++k) {
    const double* earlier = history_.data() + k * size;
    const double share = switches_[k].weight * earlier[row];
    for (Index i = 0; i < size; ++i) current[i] -= share * earlier[i];
  }
  const bool enters = sides_[row] != 0;
  const double change = (enters ? 1.0 : -1.0) * list_->copies[row];
  const double pivot = 1 + change * current[row];
  // The pivot is a difference of terms of about this size, and every later step is divided by it.
  const double terms = 1 + std::abs(change) * (original[row] + std::abs(current[row]));
  doubt_ += first_doubt_ * terms / std::min(pivot, 1.0);
  if (!(pivot >= kLeastPivot && doubt_ <= kMostDoubt)) return false;
  const double weight = change / pivot;
  const double rate = rates_[row];
  sides_[row] = enters ? 0 : -std::copysign(1.0, rate);
  leverage_ -= weight * rate * rate;
  for (Index i = 0; i < size; ++i) rates_[i] -= weight * rate * current[i];
  switches_.push_back({row, weight});
  if (std::ranges::find(switched_rows_, row) == switched_rows_.end()) switched_rows_.push_back(row);
  return true;
}

// For the weights' movement Δ, M·Δ is x_j times the pull, plus x_i times the force that row i has
// beyond what its first side would give it. So ΔᵀMΔ needs only the rows that have changed sides. A
// norm is convex, so it is enough to look at the knots.
bool Walk::is_within_radius(const TestRow& row) const {
  const Watchlist& list = *list_;
  const double pull = pull_ / epsilon_;
  if (switched_rows_.empty()) return !(row.leverage > list.radius * list.radius);
  double square = pull * (offset_ / epsilon_ - pull * (1 + row.outside_leverage));
  for (const Index i : switched_rows_) {
    const double unswitched = list.sides[i] == 0 ? residuals_[i] : list.sides[i] * epsilon_;
    const double beyond = (start_.problem.force(residuals_[i]) - unswitched) / epsilon_;
    square += list.copies[i] * beyond * ((list.residuals[i] - residuals_[i]) / epsilon_);
  }
  return !(std::sqrt(square) > list.radius * pull);
}

// The penalty fixes all weights but the intercept, and any row strictly inside fixes that.
bool Walk::is_unique() const {
  if (list_->stays_unique) return true;
  const double limit = epsilon_ * (1 - 1e-6 - doubt_) - start_.slack;
  for (Index i = 0; i < list_->n_switchers; ++i) {
    if (sides_[i] == 0 && std::abs(residuals_[i]) < limit) return true;
  }
  return false;
}

const Vector& Walk::column(Index row) {
  if (!columns_[row].empty() || !start_.hessian) return columns_[row];
  if (n_columns_ * list_->size() > kMostColumnValues) {
    columns_.assign(columns_.size(), Vector());
    n_columns_ = 0;
  }
  const Vector direction = start_.hessian->solve(start_.features(list_->rows[row]));
  Vector& values = columns_[row];
  values.reserve(list_->size());
  for (const Index i : list_->rows) values.push_back(core::dot(start_.features(i), direction));
  ++n_columns_;
  return values;
}

void Walk::select(std::span<const Index> beyond, std::span<double> offsets) {
  const Watchlist& list = *list_;
  ranked_.clear();
  for (Index k = 0; k < list.n_contenders() && list.has_copies; ++k) {
    ranked_.push_back({crossings_[k], list.copies[list.n_switchers + k]});
  }
  for (Index level = 0; level < std::ssize(offsets); ++level) {
    const Index rank = list.ranks[level] + beyond[level];
    if (list.ranks[level] < 0) {
      offsets[level] = list.ranks[level] == Watchlist::kZero ? 0 : kInfinity;
    } else if (list.has_copies) {
      offsets[level] = select_weighted(ranked_, rank);
    } else {
      offsets[level] = rank < list.n_contenders() ? core::select(crossings_, rank) : kInfinity;
    }
    offsets[level] *= 1 + doubt_;
  }
}

}  // namespace leaveout::conformal
