#include "conformal/online/stream.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace leaveout::conformal::online {
namespace {

constexpr double kWarmUpErrors = 10;
constexpr double kAbsent = std::numeric_limits<double>::quiet_NaN();
constexpr double kEndless = std::numeric_limits<double>::infinity();

bool is_complete(const Step& step) { return !std::isnan(step.y) && !std::isnan(step.prediction); }

}  // namespace

Stream::Stream(const Settings& given) : settings(given), ring(given.horizon, Step{.y = kAbsent}) {
  shape.phases.resize(given.period);
}

double Stream::bytes(Index horizon, Index period) {
  return static_cast<double>(sizeof(Stream) + horizon * sizeof(Step) + period * sizeof(Phase));
}

Band Stream::issue(Index step, double prediction) {
  Step& slot = ring[step % settings.horizon];
  if (step >= settings.horizon && is_complete(slot)) {
    counter.judge(settings, slot.band, slot.prediction, slot.y);
    shape.learn(settings, slot.guess, step - settings.horizon, slot.prediction, slot.y);
  }
  slot.prediction = prediction;
  slot.y = kAbsent;
  if (std::isnan(prediction) || shape.count < kWarmUpErrors) {
    slot.guess = {};
    slot.band = std::isnan(prediction) ? Band{kAbsent, kAbsent} : Band{-kEndless, kEndless};
  } else {
    slot.guess = shape.guess(counter, step, prediction);
    slot.band = counter.issue(settings, prediction, slot.guess.centre, slot.guess.spread);
  }
  return slot.band;
}

Counter Stream::settled(Index n_steps) const {
  Counter ahead = counter;
  for (Index step = std::max(n_steps - settings.horizon, Index{0}); step < n_steps; ++step) {
    const Step& slot = ring[step % settings.horizon];
    if (is_complete(slot)) ahead.judge(settings, slot.band, slot.prediction, slot.y);
  }
  return ahead;
}

OnlineCoverage Stream::coverage(Index n_steps) const {
  return settled(n_steps).coverage_since(settings, start);
}

}  // namespace leaveout::conformal::online
