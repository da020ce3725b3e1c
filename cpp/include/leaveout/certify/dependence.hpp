// Models of how the rows of a stationary stream depend on each other.
//
// β(a) is the total variation distance between the joint law of the stream's past and of its
// future from a rows on, and the law that they would have if they were independent. A chain model
// says that the rows are independent given the states of a hidden Markov chain, and that each row's
// law depends on its own state alone.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "leaveout/execution.hpp"

namespace leaveout::certify {

// The longest stream, and so the longest lag, that any call reasons about.
inline constexpr Index kMostRows = Index{1} << 50;

// An upper bound on β(lag), for any lag >= 1.
using MixingCurve = std::function<double(Index lag)>;

class Dependence {
 public:
  virtual ~Dependence() = default;

  // The curve may keep work between its calls. It serves one thread, while the model lives.
  virtual MixingCurve mixing_curve(const Execution& execution) const = 0;
  // The model in words, for a Guarantee.
  virtual std::string assumption() const = 0;
  // A lower bound on 1 − max(0, λ₂), if a reversible chain drives the stream.
  virtual std::optional<double> reversible_gap() const { return std::nullopt; }
  virtual bool independent() const { return false; }
  // Whatever rests on a model that was fitted to data is heuristic.
  virtual bool estimated() const { return false; }
  // The chance that a randomised solver got the model's numbers wrong. Certificates pay for it.
  virtual double solver_risk() const { return 0; }
  // What is taken on trust in computing the model's numbers, for a Guarantee.
  virtual std::vector<std::string> solver_assumptions() const { return {}; }

  double beta(Index lag, const Execution& execution = {}) const;
};

// β(a) = 0.
class Independent final : public Dependence {
 public:
  MixingCurve mixing_curve(const Execution& execution) const override;
  std::string assumption() const override;
  std::optional<double> reversible_gap() const override { return 1; }
  bool independent() const override { return true; }
};

// β(a) <= scale·rateᵃ, with 0 <= rate < 1.
class GeometricMixing final : public Dependence {
 public:
  explicit GeometricMixing(double rate, double scale = 1);
  MixingCurve mixing_curve(const Execution& execution) const override;
  std::string assumption() const override;

 private:
  double rate_;
  double scale_;
};

// β(a) <= bound(a). A bound that rises somewhere is still valid, but may not get the best spacing.
class BetaMixing final : public Dependence {
 public:
  explicit BetaMixing(MixingCurve bound);
  MixingCurve mixing_curve(const Execution& execution) const override;
  std::string assumption() const override;

 private:
  MixingCurve bound_;
};

// A reversible chain whose eigenvalues, apart from 1, are at most λ = 1 − 1/relaxation_time in
// size. β(a) <= ½·√(n_states − 1)·λᵃ; what needs β throws if n_states is not given.
//
// An estimated integrated autocorrelation time is no relaxation time: it describes one statistic,
// and misses slow modes that the observed rows happen not to show. Wrap such a model in Estimated.
class ReversibleChain final : public Dependence {
 public:
  explicit ReversibleChain(double relaxation_time, std::optional<Index> n_states = std::nullopt);
  MixingCurve mixing_curve(const Execution& execution) const override;
  std::string assumption() const override;
  std::optional<double> reversible_gap() const override { return 1 / relaxation_time_; }

 private:
  double relaxation_time_;
  std::optional<Index> n_states_;
};

// A model whose numbers were estimated from data, which a double cannot show by itself. It gives
// the same bounds, labelled heuristic:
//
//   Estimated(std::make_shared<ReversibleChain>(2 * integrated_time(errors)))
class Estimated final : public Dependence {
 public:
  explicit Estimated(std::shared_ptr<const Dependence> model);
  // A move copies too, so that there is always a model.
  Estimated(const Estimated&) = default;
  Estimated& operator=(const Estimated&) = default;
  MixingCurve mixing_curve(const Execution& execution) const override;
  std::string assumption() const override;
  std::optional<double> reversible_gap() const override;
  bool independent() const override;
  bool estimated() const override { return true; }
  double solver_risk() const override;
  std::vector<std::string> solver_assumptions() const override;

 private:
  std::shared_ptr<const Dependence> model_;
};

}  // namespace leaveout::certify
