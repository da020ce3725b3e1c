#include "conformal/online/counter.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/tails.hpp"

namespace leaveout::conformal::online {
namespace {

// K. It grows so that intervals steady, and stops growing so that they still follow a change.
double surplus_limit(const Settings& settings, const Tally& tally) {
  return std::sqrt(static_cast<double>(settings.horizon) * std::min(tally.counted + 900, 40'000.0));
}

// More than the rounding of α, of S/N, of the coverage and of the bound itself.
constexpr double kRoundingOfShares = 1e-14;

}  // namespace

// The standard deviation of a normal error is 1.25 times its mean size.
Settings::Settings(const OnlineOptions& options)
    : horizon(options.horizon),
      period(options.period),
      miss_rate(1 - options.confidence_level),
      reach(1.25 * core::normal_critical_value(miss_rate)),
      memory(1 - 1 / (2000 * static_cast<double>(horizon))) {}

Band Counter::issue(const Settings& settings, double prediction, double centre,
                    double spread) const {
  const double limit = surplus_limit(settings, tally);
  const double surplus = tally.surplus(settings);
  const double net = 2 * largest_error;
  if (surplus >= limit) return {prediction - net, prediction + net, true};
  centre = std::isnan(centre) ? 0 : std::clamp(centre, -largest_error, largest_error);
  const double radius = settings.reach * spread * (limit + surplus) / (limit - surplus);
  if (surplus <= -limit || !(radius > 0)) return {prediction + centre, prediction + centre};
  const double lean = std::exp(tilt / limit);
  return {prediction + std::max(-net, centre - radius / lean),
          prediction + std::min(net, centre + radius * lean)};
}

void Counter::judge(const Settings& settings, const Band& band, double prediction, double y) {
  if (std::isfinite(band.lower)) {
    const int side = static_cast<int>(y > band.upper) - static_cast<int>(y < band.lower);
    if (side != 0) {
      const double limit = surplus_limit(settings, tally);
      tilt = std::clamp(tilt + side, -limit, limit);
      tally.missed += 1;
      tally.escaped += band.is_net ? 1 : 0;
    } else if (band.lower == band.upper || y == prediction ||
               (y == last_y && prediction == last_prediction)) {
      tally.idle += tally.surplus(settings) <= 0 ? 1 : 0;
    }
    tally.counted += 1;
  }
  largest_error = std::max(largest_error, std::abs(y - prediction));
  last_y = y;
  last_prediction = prediction;
}

OnlineCoverage Counter::coverage_since(const Settings& settings, const Tally& start) const {
  const double counted = tally.counted - start.counted;
  if (counted <= 0) return {.coverage = std::numeric_limits<double>::quiet_NaN()};
  const double idle = tally.idle - start.idle;
  const double escaped = tally.escaped - start.escaped;
  const double steps = surplus_limit(settings, tally) + static_cast<double>(settings.horizon) +
                       std::abs(start.surplus(settings)) +
                       std::max(escaped, settings.miss_rate * idle);
  // S is rounded at the size of all its steps, those of the warm start included.
  const double bound = (steps + kRoundingOfShares * tally.counted) / counted;
  return {static_cast<Index>(counted), static_cast<Index>(idle), static_cast<Index>(escaped),
          (counted - (tally.missed - start.missed)) / counted, std::min(bound, 1.0)};
}

}  // namespace leaveout::conformal::online
