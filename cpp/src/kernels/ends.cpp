#include "kernels/ends.hpp"

#include <cfloat>

#include "kernels/pack.hpp"

namespace leaveout::kernels::LEAVEOUT_LEVEL {
namespace {

// For each lane, the value of 0-based rank `rank`, or −1 if this shortcut fails. It uses only min
// and max, so all lanes run together, and it relies on the values being nearly sorted.
//
// A sorted window starts with the seven values around position `rank`. Each earlier value within
// max_offset is merged into it, and the smallest leaves; each later one is merged, and the largest
// leaves. Values further off count as having left on their own side. Exactly `rank` values are then
// before the window's middle. If none of them is above it, and none of the others below it, the
// middle is the answer.
template <class T>
void select_near(const T* values, Index size, Index rank, Index max_offset, T* out) {
  using Values = PackOf<T>;
  constexpr T kHuge = sizeof(T) == sizeof(double) ? DBL_MAX : FLT_MAX;
  constexpr int kHalf = 3;
  constexpr int kWindow = 2 * kHalf + 1;
  const auto at = [&](Index i) { return load(values + i * kPanel); };
  Values window[kWindow];
  for (int w = 0; w < kWindow; ++w) {
    const Index i = rank - kHalf + w;
    Values value = i < 0 ? Values::Constant(-1) : i >= size ? Values::Constant(kHuge) : at(i);
    for (int before = 0; before < w; ++before) {
      const Values smaller = window[before].min(value);
      value = window[before].max(value);
      window[before] = smaller;
    }
    window[w] = value;
  }
  Values most_below = Values::Constant(-1);
  Values least_above = Values::Constant(kHuge);
  for (Index step = kHalf + 1; step <= max_offset; ++step) {
    if (rank - step >= 0) {
      const Values value = at(rank - step);
      most_below = most_below.max(value.min(window[0]));
      for (int w = 0; w + 1 < kWindow; ++w) window[w] = window[w].max(value.min(window[w + 1]));
      window[kWindow - 1] = window[kWindow - 1].max(value);
    }
    if (rank + step < size) {
      const Values value = at(rank + step);
      least_above = least_above.min(value.max(window[kWindow - 1]));
      for (int w = kWindow - 1; w > 0; --w) window[w] = window[w].min(value.max(window[w - 1]));
      window[0] = window[0].min(value);
    }
  }
  for (Index i = 0; i < rank - max_offset; ++i) most_below = most_below.max(at(i));
  for (Index i = rank + max_offset + 1; i < size; ++i) least_above = least_above.min(at(i));
  const Values middle = window[kHalf];
  for (int lane = 0; lane < kLanesOf<T>; ++lane) {
    const bool found = most_below[lane] <= middle[lane] && middle[lane] <= least_above[lane];
    out[lane] = found && middle[lane] < kHuge ? middle[lane] : -1;
  }
}

template <class T>
void select_both(const T* below_values, const T* above_values, Index size, Index rank, T* below,
                 T* above) {
  // A value seldom lies more than about √size places from its sorted position.
  Index max_offset = 5;
  while ((max_offset - 4) * (max_offset - 4) < size) ++max_offset;
  for (Index lane = 0; lane < kPanel; lane += kLanesOf<T>) {
    select_near(below_values + lane, size, rank, max_offset, below + lane);
    select_near(above_values + lane, size, rank, max_offset, above + lane);
  }
}

// a and b, as s/f − δ and (δ·f − s)·f. Of f and 1/f, the smaller comes from a division, because the
// digits that √(1 + ρ²) − |ρ| loses could decide a value near δ.
EIGEN_ALWAYS_INLINE void shifted_ends(const Pack& rho, const Pack& root, double s, double shift,
                                      Pack& a, Pack& b) {
  const Pack lesser = (root + rho.abs()).inverse();
  const Pack twice = 2 * rho;
  const Pack f = lesser + twice.max(0.0);
  a = s * (lesser - twice.min(0.0)) - shift;
  b = (shift * f - s) * f;
}

void select_ends(double* rho, const double* s, double shift, Index size, Index rank,
                 double* scratch, double* below, double* above) {
  for (Index i = 0; i < size; ++i) {
    for (Index at = i * kPanel; at < (i + 1) * kPanel; at += kLanes) {
      const Pack value = load(rho + at);
      const Pack root = (1 + value.square()).sqrt();
      Pack a = s[i] * (root - value);
      Pack b = -s[i] * (root + value);
      if (shift != 0) shifted_ends(value, root, s[i], shift, a, b);
      // Rounding can put both on one side of 0.
      store(rho + at, (-a.min(b)).max(0.0));
      store(scratch + at, a.max(b).max(0.0));
    }
  }
  select_both(rho, scratch, size, rank, below, above);
}

void select_curves(float* rho, const EndCurves* curves, Index size, Index rank, float* scratch,
                   float* below, float* above) {
  for (Index i = 0; i < size; ++i) {
    const EndCurves row = curves[i];
    for (Index at = i * kPanel; at < (i + 1) * kPanel; at += kLanesOf<float>) {
      const PackOf<float> value = load(rho + at);
      store(rho + at, row.gap + value * (row.below_slope + value * row.below_bend));
      store(scratch + at, row.gap + value * (row.above_slope + value * row.above_bend));
    }
  }
  select_both(rho, scratch, size, rank, below, above);
}

}  // namespace

const Ends ends = {select_ends, select_curves};

}  // namespace leaveout::kernels::LEAVEOUT_LEVEL
