// Finds the few training rows that can decide a test row's interval.
//
// Each end of the interval needs the k-th smallest of the values t_i·(√(1 + ρ_ij²) ± ρ_ij) over the
// scored training rows; leaveout/conformal/ridge.hpp defines the symbols. Computing every ρ_ij
// would cost a dot product for each pair of rows. But by the Cauchy-Schwarz inequality
//
//   |ρ_ij| ≤ √(h_i/(1 − h_i))·√(h_j/(1 + h_j)),
//
// so each value lies in a bracket around t_i that depends on the test row only through its
// leverage. The k-th value then lies between the k-th smallest lower end and the k-th smallest
// upper end of these brackets. A row whose bracket is wholly below that range only needs to be
// counted, and one wholly above it can be forgotten.
//
// With a shift δ, let t_i = |s_i − δ|. The two values are |s_i − δ·f|·f and |s_i − δ·f|/f, where
// f = √(1 + ρ²) + ρ. If f lies between 1/F and F, then |s_i − δ·f| is within |δ|·(F − 1) of t_i, so
// the bracket only has to be that much wider.
//
// One side has the single value t_i/f, for t_i = s_i above and −s_i below. It may be negative, and
// lies between t_i/F and t_i·F.
//
// With weights, rows have copies and each test row has its own k; see whole_weights.hpp. The range
// then runs from the lower end at the first rank of the row's band to the upper end at the last.
//
//   reach      The test row's factor √(h_j/(1 + h_j)), which is below 1.
//   tier       A class of test rows. Tier r is valid for every reach up to 2^(−r/4).
//   middle     ρ is seldom near its limit, so the k-th value is seldom near the ends of its range.
//              A shortlist's middle is the rows that a third of the range leaves. It is tried
//              first.
//   shortlist  The training rows that are left for a tier. A smaller reach narrows every bracket,
//              so each tier's rows are picked from those of the tier before.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

#include "conformal/calibration/strata.hpp"
#include "conformal/calibration/whole_weights.hpp"
#include "core/memo.hpp"
#include "leaveout/conformal/ridge.hpp"

namespace leaveout::conformal {

struct Shortlist {
  // Consecutive rows that are enough if the k-th value among them lies from `floor` to `ceiling`.
  struct Middle {
    Index first = 0;
    Index count = 0;
    double floor = 0;
    double ceiling = 0;

    // The margin is for values that are rounded; see rounded_list.hpp.
    bool holds(double value) const {
      return floor * (1 + kTieSlack) <= value && value <= ceiling * (1 - kTieSlack);
    }
  };

  // Set if the k-th value is the same for every test row of the tier. There are then no rows.
  std::optional<double> settled;
  // The rows in ascending order of t, their s, and the first 0-based rank that is wanted
  // among them.
  std::vector<Index> rows;
  Vector scores;
  Index rank = 0;
  // How many copies each of `rows` stands for; empty means one each.
  std::vector<Index> copies;
  // Its count is 0 where it would save little, and if there are copies.
  Middle middle;
  // No |ρ| between these rows and a test row of the tier is above it.
  double most_rho = 0;

  Index bytes() const {
    return core::bytes_of(rows) + core::bytes_of(scores) + core::bytes_of(copies);
  }
};

// Makes the shortlists of one stratum for one range of ranks. The fit must outlive it.
class Shortlister {
 public:
  static constexpr int kTiers = 64;
  // The last valid tier for a test row of this leverage, which has the shortest list.
  static int tier_for(double leverage) {
    // The tier is ⌊log₂(1/reach⁴)⌋, which is the binary exponent of (1 + 1/h)².
    const double inverse = 1 + 1 / leverage;
    const auto exponent = std::bit_cast<std::uint64_t>(inverse * inverse) >> 52;
    return static_cast<int>(std::min<std::uint64_t>(exponent - 1023, kTiers - 1));
  }

  Shortlister() = default;
  // `copies` are by training row. Empty means one each.
  Shortlister(const RidgeFit& fit, std::span<const Index> scored, std::span<const Index> copies,
              RankRange ranks, Side side);

  // Builds and keeps this tier and those before it, if it has not done so yet.
  Shortlist for_tier(int tier);
  Index bytes() const;

 private:
  struct Entry {
    Index row;
    Index copies;
    // t_i.
    double score;
    // √(h_i/(1 − h_i)), which times the reach bounds |ρ_ij|.
    double rho_limit;
  };
  // A shortlist in the form that is pruned further.
  struct Survivors {
    std::optional<double> settled;
    std::vector<Entry> entries;
    Index rank = 0;
  };

  struct Bracket {
    double low;
    double high;
  };

  Bracket bracket_of(const Entry& entry, double reach) const;
  Bracket scores_near_rank(VectorView scores, Index rank, double rho_limit) const;
  Shortlist::Middle middle_of(const Survivors& survivors, double reach) const;
  // Keeps the entries that can still hold the wanted rank for test rows of at most this reach.
  Survivors prune(Survivors wider, double reach) const;
  static void merge_identical(const RidgeFit& fit, std::vector<Entry>& entries);

  const RidgeFit* fit_ = nullptr;
  Side side_ = Side::both;
  bool has_weights_ = false;
  // The last rank less the first.
  Index spread_ = 0;
  std::vector<Survivors> tiers_;
};

}  // namespace leaveout::conformal
