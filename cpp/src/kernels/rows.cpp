#include "kernels/rows.hpp"

#include <cstdint>

#include "kernels/pack.hpp"

namespace leaveout::kernels::LEAVEOUT_LEVEL {
namespace {

EIGEN_ALWAYS_INLINE std::uint64_t bits_of(double value) {
  return Eigen::numext::bit_cast<std::uint64_t>(value);
}

// Asks for the row that lies about a page after the one in use.
class RowFetcher {
 public:
  explicit RowFetcher(const RowBlock& x) : x_(x), lead_(1 + 512 / (x.cols + 1)) {}

  EIGEN_ALWAYS_INLINE void fetch_after(Index row) const {
    constexpr Index kLine = 8;
    if (row + lead_ >= x_.count + x_.following) return;
    const double* next = x_.first + (row + lead_) * x_.stride;
    for (Index k = 0; k < x_.cols; k += kLine) Eigen::internal::prefetch(next + k);
  }

 private:
  RowBlock x_;
  Index lead_;
};

// Calls visit(k) for Packs that cover at least `Lanes` columns. The last may overlap the one
// before.
template <int Lanes = kLanes>
EIGEN_ALWAYS_INLINE void cover_with_packs(Index cols, const auto& visit) {
  for (Index k = 0; k + Lanes < cols; k += Lanes) visit(k);
  visit(cols - Lanes);
}

// Writes value(row, at) to each place of `out`, where at(array) reads that place's column.
template <class Value>
EIGEN_ALWAYS_INLINE bool write_finite(const RowBlock& x, double* out, Index out_stride,
                                      const Value& value) {
  const auto [first, count, cols, stride, following] = x;
  // Zero times a value is zero, unless the value is infinite or NaN.
  Pack all_zeros = Pack::Zero();
  const RowFetcher fetcher(x);
  for (Index i = 0; i < count; ++i, out += out_stride) {
    const double* row = first + i * stride;
    Pack zeros = Pack::Zero();
    if (cols < kLanes) {
      double zero = 0;
      for (Index k = 0; k < cols; ++k)
        zero += 0.0 * (out[k] = value(row, [k](const double* source) { return source[k]; }));
      zeros.setConstant(zero);
    } else {
      fetcher.fetch_after(i);
      cover_with_packs(cols, [&](Index k) {
        const Pack values = value(row, [k](const double* source) { return load(source + k); });
        store(out + k, values);
        zeros += 0.0 * values;
      });
    }
    all_zeros += zeros;
  }
  return all_zeros.sum() == 0;
}

bool standardize(const RowBlock& x, const double* center, const double* scale, const double* offset,
                 double* out, Index out_stride) {
  if (scale == nullptr) {
    return write_finite(x, out, out_stride,
                        [=](const double* row, const auto& at) -> decltype(at(row)) {
                          return at(row) - at(offset);
                        });
  }
  return write_finite(x, out, out_stride,
                      [=](const double* row, const auto& at) -> decltype(at(row)) {
                        return (at(row) - at(center)) / at(scale) - at(offset);
                      });
}

bool may_exceed(const RowBlock& x, const double* center, const double* reach) {
  const auto [first, count, cols, stride, following] = x;
  // Collects the sign bits of the room that each value has left.
  Pack signs = Pack::Zero();
  std::uint64_t bits = 0;
  const RowFetcher fetcher(x);
  for (Index i = 0; i < count; ++i) {
    const double* row = first + i * stride;
    if (cols < kLanes) {
      for (Index k = 0; k < cols; ++k)
        bits |= bits_of(reach[k] - Eigen::numext::abs(row[k] - center[k]));
      continue;
    }
    fetcher.fetch_after(i);
    cover_with_packs(cols, [&](Index k) {
      const Pack room = load(reach + k) - (load(row + k) - load(center + k)).abs();
      for (int lane = 0; lane < kLanes; ++lane) {
        signs[lane] = Eigen::numext::bit_cast<double>(bits_of(signs[lane]) | bits_of(room[lane]));
      }
    });
  }
  for (int lane = 0; lane < kLanes; ++lane) bits |= bits_of(signs[lane]);
  return bits >> 63 != 0;
}

// A row's sum does not depend on `Count`.
template <int Count>
EIGEN_ALWAYS_INLINE void some_dots(const double* first, Index cols, Index stride,
                                   const double* weights, double* out) {
  Pack sums[Count];
  for (Pack& sum : sums) sum.setZero();
  Index k = 0;
  for (; k + kLanes <= cols; k += kLanes) {
    for (int i = 0; i < Count; ++i) sums[i] += load(first + i * stride + k) * load(weights + k);
  }
  for (int i = 0; i < Count; ++i) {
    const double* row = first + i * stride;
    double sum = sums[i].sum();
    for (Index rest = k; rest < cols; ++rest)
      sum = Eigen::internal::pmadd(row[rest], weights[rest], sum);
    out[i] = sum;
  }
}

void dots(const RowBlock& x, const double* weights, double* out) {
  const auto [first, count, cols, stride, following] = x;
  Index i = 0;
  const RowFetcher fetcher(x);
  for (; i + 4 <= count; i += 4) {
    for (Index row = i; row < i + 4; ++row) fetcher.fetch_after(row);
    some_dots<4>(first + i * stride, cols, stride, weights, out + i);
  }
  for (; i < count; ++i) some_dots<1>(first + i * stride, cols, stride, weights, out + i);
}

// add_scaled for `Run` columns from `left` on, leaving out the first `skipped` of them.
template <int Run>
void add_scaled_run(const RowBlock& x, Index left, Index skipped, const double* factors,
                    double* sum) {
  constexpr int kWide = Run < kLanes ? Run : kLanes;
  using Part = Eigen::Array<double, kWide, 1>;
  const auto [first, count, cols, stride, following] = x;
  Part sums[Run / kWide];
  for (Part& part : sums) part.setZero();
  for (Index i = 0; i < count; ++i) {
    for (int p = 0; p < Run / kWide; ++p)
      sums[p] += factors[i] * Part::Map(first + i * stride + left + p * kWide);
  }
  double totals[Run];
  for (int p = 0; p < Run / kWide; ++p) Part::Map(totals + p * kWide) = sums[p];
  for (Index k = skipped; k < Run; ++k) sum[left + k] += totals[k];
}

template <int Run>
void add_scaled_in_runs(const RowBlock& x, const double* factors, double* sum) {
  if (x.cols < Run) {
    if constexpr (Run > 1) add_scaled_in_runs<Run / 2>(x, factors, sum);
    return;
  }
  for (Index left = 0; left < x.cols; left += Run) {
    const Index overlap = left + Run > x.cols ? left + Run - x.cols : 0;
    add_scaled_run<Run>(x, left - overlap, overlap, factors, sum);
  }
}

// A row that is shorter than a Pack goes in narrower ones.
template <int Lanes = kLanes>
EIGEN_ALWAYS_INLINE void write_scaled(const double* row, Index cols, double factor, double* out) {
  using Part = Eigen::Array<double, Lanes, 1>;
  if (cols < Lanes) {
    if constexpr (Lanes > 1) write_scaled<Lanes / 2>(row, cols, factor, out);
    return;
  }
  cover_with_packs<Lanes>(cols,
                          [&](Index k) { Part::Map(out + k) = Part(factor * Part::Map(row + k)); });
}

void copy(const RowBlock& x, double* out, Index out_stride) {
  const auto [first, count, cols, stride, following] = x;
  for (Index i = 0; i < count; ++i) write_scaled(first + i * stride, cols, 1, out + i * out_stride);
}

void pick_scaled(const RowBlock& x, const Index* picks, const double* factors, Index count,
                 double* out, Index out_stride) {
  const Index cols = x.cols;
  for (Index i = 0; i < count; ++i) {
    write_scaled(x.first + picks[i] * x.stride, cols, factors != nullptr ? factors[i] : 1,
                 out + i * out_stride);
  }
}

}  // namespace

const Rows rows = {standardize, may_exceed, dots, add_scaled_in_runs<8 * kLanes>,
                   copy,        pick_scaled};

}  // namespace leaveout::kernels::LEAVEOUT_LEVEL
