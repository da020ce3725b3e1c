// Measures how strongly a series depends on its own past.
//
// Autocorrelations come from fast Fourier transforms. Those at long lags are mostly noise, so each
// estimate built on them has a rule for where to stop: Geyer's for the integrated time, and Politis
// and White's for the bootstrap's block length.
#include "leaveout/certify/series.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <complex>
#include <unsupported/Eigen/FFT>
#include <utility>

#include "certify/centred.hpp"
#include "core/checks.hpp"
#include "core/parallel.hpp"

namespace leaveout::certify {
namespace {

// Σ term(i), in independent lanes that the compiler can vectorise.
template <class Term>
double add_up(Index begin, Index end, const Term& term) {
  std::array<double, 8> lanes{};
  for (; begin + 8 <= end; begin += 8) {
    for (Index k = 0; k < 8; ++k) lanes[k] += term(begin + k);
  }
  double total = 0;
  for (; begin < end; ++begin) total += term(begin);
  for (const double lane : lanes) total += lane;
  return total;
}

// The first `lags` autocorrelations. The series is transformed in segments of about that length,
// each correlated with itself and the next, so memory follows the lags and not the rows.
Vector correlations(const Centred& x, Index lags, const Execution& execution) {
  Vector result(lags);
  result.at(0) = 1;
  if (x.variance() == 0) return result;
  const auto length = static_cast<Index>(std::bit_ceil(std::max<std::size_t>(lags, 32)));
  core::require_count("the number of lags", lags, 1, Index{1} << 28);
  core::require_memory(128.0 * length, "the autocorrelation", "use fewer rows");
  Eigen::FFT<double> fft;
  fft.SetFlag(Eigen::FFT<double>::HalfSpectrum);
  Vector padded(2 * length);
  std::vector<std::complex<double>> current(length + 1);
  std::vector<std::complex<double>> following(length + 1);
  std::vector<std::complex<double>> total(length + 1);
  for (Index first = (x.size() - 1) / length * length; first >= 0; first -= length) {
    core::checkpoint(execution);
    for (Index i = 0; i < length; ++i) padded[i] = first + i < x.size() ? x[first + i] : 0;
    fft.fwd(current.data(), padded.data(), 2 * length);
    for (Index k = 0; k <= length; ++k) {
      // A shift by half the period flips the sign of the odd frequencies.
      total[k] += std::conj(current[k]) * (current[k] + (k % 2 == 0 ? 1.0 : -1.0) * following[k]);
    }
    std::swap(current, following);
  }
  fft.inv(padded.data(), total.data(), 2 * length);
  for (Index k = 1; k < std::min(lags, x.size()); ++k) result[k] = padded[k] / padded[0];
  return result;
}

// The integrated time 1 + 2·Σρₖ. For a reversible chain, the sums of neighbouring autocorrelations
// ρ₂ₖ + ρ₂ₖ₊₁ are positive and decreasing. So each estimated pair is capped by the one before, and
// the sum ends at the first that is not positive. If none is, more lags are computed.
double geyer_time(const Centred& x, const Execution& execution) {
  if (x.variance() == 0) return 1;
  const Index all = core::round_up(x.size(), 2);
  const double least = 1 / std::log10(std::max(10.0, static_cast<double>(x.size())));
  for (Index lags = std::min<Index>(512, all);; lags = std::min(16 * lags, all)) {
    const Vector rho = correlations(x, lags, execution);
    double time = -1;
    double pair = 2;
    for (Index k = 0; k < lags && pair > 0; k += 2) {
      pair = std::clamp(rho[k] + rho[k + 1], 0.0, pair);
      time += 2 * pair;
    }
    if (pair == 0 || lags == all) return std::max(time, least);
  }
}

}  // namespace

Centred::Centred(std::string_view name, VectorView values) : values_(values) {
  core::require(!values.empty(), name, " has 0 rows; at least 1 is required");
  const auto n = static_cast<double>(size());
  zero_or_one_ =
      add_up(0, size(), [&](Index i) { return std::abs(values[i] * (1 - values[i])); }) == 0;
  if (zero_or_one_) {
    centre_ = sum(0, size()) / n;
    variance_ = centre_ * (1 - centre_);
    return;
  }
  core::require_finite(name, values);
  const auto [lowest, highest] = std::ranges::minmax(values);
  inverse_unit_ = std::ldexp(1.0, -std::clamp(std::ilogb(std::max(-lowest, highest)), -1000, 1000));
  centre_ = lowest * inverse_unit_;
  centre_ += sum(0, size()) / n;
  variance_ = add_up(0, size(), [&](Index i) { return (*this)[i] * (*this)[i]; }) / n;
}

double Centred::sum(Index begin, Index end) const {
  return add_up(begin, end, [&](Index i) { return (*this)[i]; });
}

Index politis_white_length(const Centred& x, const Execution& execution) {
  const auto n = static_cast<double>(x.size());
  const Index run = std::max<Index>(5, static_cast<Index>(std::log10(n)));
  const Index most_lags = static_cast<Index>(std::ceil(std::sqrt(n))) + run;
  const Vector rho = correlations(x, most_lags + 1, execution);
  // The window is twice the last lag before a run of correlations that could be noise.
  const double noise = 2 * std::sqrt(std::log10(n) / n);
  Index last = 0;
  for (Index k = 1; k <= std::min(most_lags, last + run); ++k) {
    if (std::abs(rho[k]) >= noise) last = k;
  }
  const Index window = std::min(2 * std::max<Index>(last, 1), most_lags);
  double bias = 0;
  double long_run = 1;
  for (Index k = 1; k <= window; ++k) {
    const double tapered = 2 * rho[k] * std::min(1.0, 2.0 * (window - k) / window);
    bias += static_cast<double>(k) * tapered;
    long_run += tapered;
  }
  // This length balances the bias of short blocks against the variance that comes with few of them.
  const double best = std::cbrt(1.5 * n * bias * bias / std::max(long_run * long_run, 1e-200));
  return static_cast<Index>(std::ceil(std::max(1.0, std::min({best, 3 * std::sqrt(n), n / 3}))));
}

double rough_integrated_time(const Centred& x) {
  if (x.variance() == 0) return 1;
  const Index length = core::ceil_div(x.size(), 4096);
  Vector means(x.size() / length);
  for (Index b = 0; b < std::ssize(means); ++b) {
    means[b] = x.sum(b * length, (b + 1) * length) / static_cast<double>(length);
  }
  const Centred coarse("x", means);
  const double spread = add_up(0, coarse.size(), [&](Index b) { return means[b] * means[b]; });
  return geyer_time(coarse, core::serial()) * length * spread / (coarse.size() * x.variance());
}

std::optional<std::string> short_series_warning(std::string_view name, const Centred& x,
                                                double time) {
  // Centring hides whatever varies as slowly as the series is long. So the estimate stays a small
  // share of the length, however long the true time is.
  constexpr double kFewestTimes = 25;
  const auto n = static_cast<double>(x.size());
  if (x.variance() == 0 || n >= kFewestTimes * time) return std::nullopt;
  // A few independent rows can give such an estimate by chance, but their correlation at lag 1
  // rarely exceeds three standard errors.
  const double products = add_up(1, x.size(), [&](Index i) { return x[i - 1] * x[i]; });
  if (products / (n * x.variance()) <= 3 / std::sqrt(n)) return std::nullopt;
  return core::join(name, " has ", x.size(), " rows, only about ", std::round(n / time),
                    " times its estimated integrated time of ", std::round(10 * time) / 10,
                    ", so its dependence may be far stronger than it looks; use more rows");
}

Vector autocorrelation(VectorView x, Index max_lag, const Execution& execution) {
  const Centred series("x", x);
  core::require(max_lag >= 0 && max_lag < series.size(), "max_lag=", max_lag, " must be from 0 to ",
                series.size() - 1, ", below the number of rows");
  return correlations(series, max_lag + 1, execution);
}

double integrated_time(VectorView x, const Execution& execution) {
  return geyer_time(Centred("x", x), execution);
}

TimeEstimate estimate_integrated_time(VectorView x, const Execution& execution) {
  const Centred series("x", x);
  TimeEstimate estimate{.time = geyer_time(series, execution)};
  if (auto warning = short_series_warning("x", series, estimate.time)) {
    estimate.warnings.push_back(std::move(*warning));
  }
  return estimate;
}

Index bootstrap_block_length(VectorView x, const Execution& execution) {
  return politis_white_length(Centred("x", x), execution);
}

}  // namespace leaveout::certify
