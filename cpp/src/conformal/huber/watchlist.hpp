// Finds the few training rows that a walk has to follow. walk_start.hpp defines more words.
//
// Suppose that at pull u the weights are within R·u of the start, in the norm of M; the walk checks
// that they are. Residual i then moves by at most R·ε·‖x_i‖_{M⁻¹}, so only rows that close to ±ε
// can change sides. With c_ij² ≤ h_i·h_j for ridge's cross-leverage, each score also stays in a
// bracket. The test row's score rises with its label, so it passes rows in the order of their
// brackets. It passes the k-th between the k-th smallest lower end and the k-th smallest upper end.
// A row whose bracket is wholly below that range is only counted, and one wholly above it is
// forgotten. With weights, the range takes in the ranks of a whole band; see whole_weights.hpp.
//
//   tier        A class of test rows that share a list, since their R and σ/p are about the same.
//   switcher    A row that can change sides.
//   contender   A scored row that can be the k-th. A row may be a switcher as well.
#pragma once

#include <compare>
#include <memory>

#include "conformal/huber/walk_start.hpp"
#include "core/memo.hpp"
#include "leaveout/conformal/prepared.hpp"

namespace leaveout::conformal {

struct Tier {
  // The first to try for a test row with this xᵀM⁻¹x, whose pull is at most `pull_per_score` times
  // its score.
  static Tier first(double leverage, double pull_per_score);
  Tier wider() const;

  // Upper limits on R and on the pull per score. The last tier of each kind has an infinite one.
  double radius() const;
  double pull_per_score() const;

  auto operator<=>(const Tier&) const = default;

  int radius_step = 0;
  int pull_step = 0;
};

struct Watchlist {
  // The ends that its contenders can decide.
  Side wanted_side = Side::both;
  // R.
  double radius = 0;
  // The switchers, then the contenders that are fitted, and then those that are far.
  std::vector<Index> rows;
  Index n_switchers = 0;
  Index n_fitted = 0;
  // For each of `rows`. Identical training rows are listed once, with their number. Those of
  // a contender are the copies that it is ranked with.
  Vector residuals;
  std::vector<Index> copies;
  // For each switcher, and for each contender.
  Vector sides;
  Vector variances;
  Vector factors;
  // For each level, its k, and the 0-based rank that the first k is among the contenders.
  static constexpr Index kInfinite = -1;
  static constexpr Index kZero = -2;
  std::vector<RankRange> wanted;
  std::vector<Index> ranks;
  bool has_copies = false;
  // Whether some row stays strictly inside, so that the fit stays unique.
  bool stays_unique = false;

  Index size() const { return std::ssize(rows); }
  Index n_contenders() const { return size() - n_switchers; }
};

// Makes watchlists, and remembers them up to a limit on memory. Safe to use from several threads.
class Watchlists {
 public:
  // The start must outlive this, and have a hessian by the time of `get`.
  explicit Watchlists(const WalkStart& start) : start_(start) {}

  // `ranks` are the k of each level.
  std::shared_ptr<const Watchlist> get(Index stratum, Tier tier,
                                       const std::vector<RankRange>& ranks, Side side) const;

 private:
  using Known = core::Memo<std::shared_ptr<const Watchlist>>;

  std::shared_ptr<const Watchlist> remember(const Known::Key& key, Watchlist list) const;

  const WalkStart& start_;
  Known known_{kMostPreparedBytes};
};

}  // namespace leaveout::conformal
