// A guess at the centre and spread of a forecast's error. It decides the width and not the
// guarantee.
//
// The error is y − forecast, and the surprise is the error less the guessed centre. One fading
// regression learns the centre from recent errors and the forecast's change and level. Another
// learns the logarithm of the spread from recent surprises. Features are measured in the unit, a
// slow average of the surprise's size, so guesses follow any shift, scaling or reflection of y.
#pragma once

#include <vector>

#include "conformal/online/counter.hpp"
#include "conformal/online/fading_ridge.hpp"

namespace leaveout::conformal::online {

// The last feature of each is the season's, and 0 without seasons.
using CentreFit = FadingRidge<6>;
using SpreadFit = FadingRidge<8>;

// All that was computed at issue, from which the step is learned later.
struct Guess {
  double centre = 0;
  double spread = 0;
  // 0 if the errors so far give no unit. The guess is then 0 too.
  double unit = 0;
  double log_spread = 0;
  CentreFit::Features centre_features = {};
  SpreadFit::Features spread_features = {};
};

// The averages of one place in the season, such as one hour of the day.
struct Phase {
  double count = 0;
  double error = 0;
  double surprise = 0;
};

struct Shape {
  double count = 0;
  // Averages over about 1, 3 and 32 steps.
  double last_error = 0;
  double recent_error = 0;
  double usual_error = 0;
  // Of the surprise's size, over about 1, 3, 32 and 512 steps.
  double last_surprise = 0;
  double recent_surprise = 0;
  double usual_surprise = 0;
  double unit = 0;
  // Of y and of its distance from that average, over about 512 steps.
  double level = 0;
  double level_spread = 0;
  CentreFit centre_fit;
  SpreadFit spread_fit;
  std::vector<Phase> phases;

  Guess guess(const Counter& counter, Index step, double prediction) const;
  void learn(const Settings& settings, const Guess& guess, Index step, double prediction, double y);
};

}  // namespace leaveout::conformal::online
