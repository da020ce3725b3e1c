#include "conformal/online/shape.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace leaveout::conformal::online {
namespace {

constexpr double kMostUnits = 1000;

double clip(double value, double size) { return std::min(std::max(value, -size), size); }

// A plain mean of the first `span` values, which then starts to forget.
void move_average(double& average, double value, double count, double span) {
  average += (value - average) * (count < span ? 1 / count : 1 / span);
}

void teach_fits(Shape& shape, const Guess& guess, double surprise, double memory) {
  const double in_units = clip(surprise / guess.unit, kMostUnits);
  // A step with a wild surprise or wild features gets little weight.
  double wildness = in_units * in_units;
  for (const double feature : guess.centre_features) wildness += feature * feature;
  shape.centre_fit.add(guess.centre_features, guess.centre / guess.unit + in_units,
                       32 / (32 + wildness), memory);
  // One step of Fisher scoring for the logarithm of a mean size.
  const double ratio = std::min(std::abs(surprise) / guess.spread, 10.0);
  shape.spread_fit.add(guess.spread_features, guess.log_spread + ratio - 1, 1, memory);
}

}  // namespace

Guess Shape::guess(const Counter& counter, Index step, double prediction) const {
  if (unit <= std::max(1e-100 * counter.largest_error, std::numeric_limits<double>::min()))
    return {};
  const double per_unit = 1 / unit;
  const auto units = [&](double value) { return clip(value * per_unit, kMostUnits); };
  const auto log_size = [&](double value) {
    return std::log(0.1 + std::min(std::abs(value) * per_unit, 100.0));
  };
  const Phase phase = phases.empty() ? Phase{} : phases[step % std::ssize(phases)];
  const double change = prediction - counter.last_prediction;
  const double height = level_spread > 0 ? clip((prediction - level) / level_spread, 3) : 0;

  Guess guess{.unit = unit};
  guess.centre_features = {units(last_error), units(recent_error),       units(usual_error),
                           units(change),     units(prediction - level), units(phase.error)};
  guess.centre = clip(unit * centre_fit.predict(guess.centre_features), counter.largest_error);
  guess.spread_features = {1,
                           height,
                           std::abs(height) - 1,
                           log_size(recent_surprise),
                           log_size(usual_surprise),
                           log_size(change),
                           log_size(guess.centre),
                           phase.count > 0 ? log_size(phase.surprise) : 0};
  guess.log_spread = clip(spread_fit.predict(guess.spread_features), 3);
  guess.spread = unit * std::exp(guess.log_spread);
  return guess;
}

void Shape::learn(const Settings& settings, const Guess& guess, Index step, double prediction,
                  double y) {
  double error = y - prediction;
  double surprise = error - guess.centre;
  // An outlier is believed only the second time.
  const double believable = 10 * std::max(guess.unit, last_surprise);
  last_surprise = std::abs(surprise);
  if (guess.unit > 0) {
    if (last_surprise > believable) {
      surprise = clip(surprise, believable);
      error = guess.centre + surprise;
      y = prediction + error;
    }
    teach_fits(*this, guess, surprise, settings.memory);
  }
  const double size = std::abs(surprise);
  count += 1;
  last_error = error;
  move_average(recent_error, error, count, 3);
  move_average(usual_error, error, count, 32);
  move_average(recent_surprise, size, count, 3);
  move_average(usual_surprise, size, count, 32);
  move_average(unit, size, count, 512);
  unit = std::min(std::max(unit, usual_surprise / 4), 4 * usual_surprise);
  move_average(level, y, count, 512);
  move_average(level_spread, std::abs(y - level), count, 512);
  if (phases.empty()) return;
  Phase& phase = phases[step % std::ssize(phases)];
  phase.count += 1;
  move_average(phase.error, error, phase.count, 16);
  move_average(phase.surprise, size, phase.count, 16);
}

}  // namespace leaveout::conformal::online
