// The part of an online interval that gives the guarantee, whatever centre and spread it is handed.
//
// The surplus S is the misses beyond their share α. The interval widens as S rises. Once S reaches
// the limit K it is the net, the forecast ± twice the largest error so far, and once S falls to −K
// it is a point. A covered step is idle if S ≤ 0 and narrowing would be in vain: the interval was a
// point, the forecast was exact, or the step repeats the last. An idle step leaves S alone, so
// after N steps of which I were idle, misses − αN = S − αI.
//
// The proof needs only that K never falls, that a step is judged against the very ends that were
// returned, and that at most h steps, itself included, are judged between its issue and its end.
//   Above: take the last step that was not the net. It was issued with S < K, so S < K + h once it
//   is judged. From then on S rises only when an outcome escapes the net, which happens E times.
//   Below: take the last step issued with S > −K, after which S > −K − h. All later ones are
//   points, and a point never lowers an S ≤ 0.
// So −K − h − αI < misses − αN < K + h + E. For the steps after a warm start, subtract the S₀ at
// which they began. If all of those were nets, S − S₀ ≤ E; so E and I need count only those steps.
#pragma once

#include "leaveout/conformal/online.hpp"

namespace leaveout::conformal::online {

// What all steps of a series share.
struct Settings {
  explicit Settings(const OnlineOptions& options);

  Index horizon;
  Index period;
  double miss_rate;
  // The half-width of an interval with S = 0, over the mean absolute error.
  double reach;
  // What a fading fit keeps of its past at each step.
  double memory;
};

struct Band {
  double lower = 0;
  double upper = 0;
  bool is_net = false;
};

// Whole numbers, which doubles hold exactly. S is computed from them, so no rounding builds up.
struct Tally {
  double counted = 0;
  double missed = 0;
  double idle = 0;
  double escaped = 0;

  double surplus(const Settings& settings) const {
    return missed - settings.miss_rate * (counted - idle);
  }
};

struct Counter {
  Tally tally;
  // Misses above less misses below, kept within ±K. It leans the interval towards the busier side.
  double tilt = 0;
  double largest_error = 0;
  double last_y = 0;
  double last_prediction = 0;

  Band issue(const Settings& settings, double prediction, double centre, double spread) const;
  // Both values must be present. An infinite band is not counted.
  void judge(const Settings& settings, const Band& band, double prediction, double y);
  OnlineCoverage coverage_since(const Settings& settings, const Tally& start) const;
};

}  // namespace leaveout::conformal::online
