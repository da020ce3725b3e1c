// An alarm for when a deployed model's scores stop resembling its held-out ones.
//
// New score t is ranked among the reference scores and the new ones so far, itself included:
// pₜ = (greater + U·equal)/count, with U uniform. If all the scores are exchangeable, the pₜ are
// independent and uniform. Six gamblers bet against that, with the payoffs κ·p^(κ−1) and
// κ·(1 − p)^(κ−1) for κ = 0.5, 0.75 and 0.9. Each holds back part of a stake of 1 for later steps,
// so that a late change is still caught:
//
//   wealth ← (wealth + 1000/((t + 999)(t + 1000))) · payoff(pₜ)
//   evidence = mean wealth + 1000/(t + 1000)
//
// The evidence is a non-negative martingale that starts at 1. By Ville's inequality, the chance
// that it ever reaches 1/(1 − confidence_level) is at most 1 − confidence_level.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>

#include "leaveout/execution.hpp"
#include "leaveout/guarantee.hpp"
#include "leaveout/matrix.hpp"

namespace leaveout::conformal {

// Reference and new scores together. Each is kept, in up to about 60 bytes.
inline constexpr Index kMostDriftScores = 100'000'000;

struct DriftOptions {
  double confidence_level = 0.99;
  // For U. A step's draw depends only on this and on the step's number.
  std::uint64_t seed = 0;
};

// All that is needed to resume.
struct DriftState {
  DriftOptions options;
  // The reference scores, and then the new ones.
  Vector scores;
  // After each new score. Wealth is capped at 1e100, which can only lower it.
  Vector evidence;
  // Of the three gamblers on high scores, and then of the three on low ones.
  Vector wealth;
  // The first new score, counted from 0, at which the evidence reached the threshold.
  std::optional<Index> alarm_step;
  // Whether the gamblers on high scores were ahead at that step.
  bool scores_rose = false;
};

namespace drift {
class RankTree;
}

// Only one thread may use an alarm at a time.
class DriftAlarm {
 public:
  // The scores come from rows that the model never saw. They may be infinite, but not NaN.
  explicit DriftAlarm(VectorView scores, const DriftOptions& options = {});
  static DriftAlarm resume(DriftState state);
  DriftAlarm(const DriftAlarm& other);
  DriftAlarm(DriftAlarm&& other) noexcept;
  DriftAlarm& operator=(DriftAlarm other) noexcept;
  ~DriftAlarm();

  // Returns alarmed(). Each score takes O(log n) time on average, once the first call has sorted
  // the old ones. How the scores are cut into calls changes nothing, nor does a call that throws.
  bool update(VectorView new_scores, const Execution& execution = {});

  // Once true, it stays true.
  bool alarmed() const { return state_.alarm_step.has_value(); }
  // After the latest score.
  double evidence() const { return state_.evidence.empty() ? 1 : state_.evidence.back(); }
  double threshold() const { return 1 / (1 - state_.options.confidence_level); }
  Index n_steps() const { return std::ssize(state_.evidence); }
  Index n_reference() const { return std::ssize(state_.scores) - n_steps(); }
  Guarantee guarantee() const;
  const DriftState& state() const;

 private:
  DriftAlarm();

  DriftState state_;
  // Holds state_.scores, or is null until `update` needs it.
  std::unique_ptr<drift::RankTree> tree_;
};

// Python opens the file as a DriftAlarm, and the reverse. Errors are as in archive.hpp.
void save_drift_alarm(const DriftAlarm& alarm, const std::filesystem::path& path);
DriftAlarm load_drift_alarm(const std::filesystem::path& path);

}  // namespace leaveout::conformal
