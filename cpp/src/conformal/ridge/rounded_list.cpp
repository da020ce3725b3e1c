#include "conformal/ridge/rounded_list.hpp"

#include <cmath>

namespace leaveout::conformal {
namespace {

// With f = 1 + ρ + ρ²/2 + O(ρ⁴), the a and b of leaveout/conformal/ridge.hpp are
//
//    a = (s − δ) − s·ρ + (s/2)·ρ²,
//   −b = (s − δ) + (s − 2δ)·ρ + (s/2 − 2δ)·ρ² + O(δ·ρ³).
//
// Both keep the sign of s − δ. If it is positive, a is the value above and −b the one below.
kernels::EndCurves curves_of(double score, double shift, double unit) {
  const double signed_unit = std::copysign(unit, score - shift);
  const double s = score / signed_unit;
  const double delta = shift / signed_unit;
  const auto gap = static_cast<float>((std::abs(score - shift) - unit) / unit);
  const auto a_slope = static_cast<float>(-s);
  const auto a_bend = static_cast<float>(s / 2);
  const auto b_slope = static_cast<float>(s - 2 * delta);
  const auto b_bend = static_cast<float>(s / 2 - 2 * delta);
  if (signed_unit > 0) return {gap, b_slope, b_bend, a_slope, a_bend};
  return {gap, a_slope, a_bend, b_slope, b_bend};
}

}  // namespace

bool can_be_rounded(const Shortlist& shortlist, double shift, Index size) {
  // Below these there is little work to save, and above the last the list takes much memory.
  constexpr Index kLeastSize = 16;
  constexpr Index kLeastRows = 16;
  constexpr Index kMostValues = 1 << 18;
  const Index listed = std::ssize(shortlist.rows);
  if (size < kLeastSize || listed < kLeastRows || listed * size > kMostValues) return false;
  if (!shortlist.copies.empty() || shortlist.rank >= listed) return false;
  const auto t = [&](Index i) { return std::abs(shortlist.scores[i] - shift); };
  const double unit = t(shortlist.rank);
  const double r = shortlist.most_rho;
  const double error = (4.0 * (size + 3) + 100) * 0x1p-24 * r + 2 * r * r * r;
  return error <= kMostRoundingError && std::isnormal(unit) && std::abs(shift) <= unit &&
         t(0) >= unit * (1 - 16 * r) && t(listed - 1) <= unit * (1 + 16 * r);
}

RoundedList round_list(const Shortlist& shortlist, double shift,
                       std::span<const double* const> directions, Index size) {
  RoundedList list{.unit = std::abs(shortlist.scores[shortlist.rank] - shift)};
  list.curves.reserve(directions.size());
  list.directions.reserve(directions.size() * size);
  for (const double score : shortlist.scores)
    list.curves.push_back(curves_of(score, shift, list.unit));
  for (const double* direction : directions) {
    for (Index k = 0; k < size; ++k) list.directions.push_back(static_cast<float>(direction[k]));
  }
  return list;
}

}  // namespace leaveout::conformal
