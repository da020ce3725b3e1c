// One series at one horizon h. A ring holds its last h steps. Step t is learned from only when step
// t + h takes its place, however early its outcome came, so no order of calls can look ahead.
#pragma once

#include <vector>

#include "conformal/online/shape.hpp"

namespace leaveout::conformal::online {

struct Step {
  double prediction = 0;
  // NaN until it is observed.
  double y = 0;
  Band band;
  Guess guess;
};

struct Stream {
  explicit Stream(const Settings& given);
  static double bytes(Index horizon, Index period);

  // Steps are issued in order, and step − h must have been observed.
  Band issue(Index step, double prediction);
  void observe(Index step, double y) { ring[step % settings.horizon].y = y; }
  // The counter once it has judged the observed steps of the ring too, after `n_steps` issues.
  Counter settled(Index n_steps) const;
  void start_count(Index n_steps) { start = settled(n_steps).tally; }
  OnlineCoverage coverage(Index n_steps) const;

  Settings settings;
  Counter counter;
  // The tally at the end of the warm start.
  Tally start;
  Shape shape;
  std::vector<Step> ring;
};

}  // namespace leaveout::conformal::online

namespace leaveout::conformal {

struct OnlineConformal::State {
  OnlineOptions options;
  std::vector<online::Stream> streams;
  Index n_steps = 0;
  Index n_pending = 0;
};

}  // namespace leaveout::conformal
