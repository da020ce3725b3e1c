#include "leaveout/certify/dependence.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/checks.hpp"

namespace leaveout::certify {

using core::join;
using core::require;

double Dependence::beta(Index lag, const Execution& execution) const {
  core::require_count("lag", lag, 1, kMostRows);
  return mixing_curve(execution)(lag);
}

MixingCurve Independent::mixing_curve(const Execution& /*execution*/) const {
  return [](Index) { return 0.0; };
}

std::string Independent::assumption() const {
  return "the rows are independent and identically distributed";
}

GeometricMixing::GeometricMixing(double rate, double scale) : rate_(rate), scale_(scale) {
  require(rate >= 0 && rate < 1, "rate=", rate, " must be at least 0 and below 1");
  core::require_positive("scale", scale);
}

MixingCurve GeometricMixing::mixing_curve(const Execution& /*execution*/) const {
  return [rate = rate_, scale = scale_](Index lag) {
    return std::min(1.0, scale * std::pow(rate, static_cast<double>(lag)));
  };
}

std::string GeometricMixing::assumption() const {
  return join("the stream is stationary, with beta(a) <= ", scale_, " * ", rate_, "^a");
}

BetaMixing::BetaMixing(MixingCurve bound) : bound_(std::move(bound)) {
  require(static_cast<bool>(bound_), "beta is empty; pass a function of the lag");
}

MixingCurve BetaMixing::mixing_curve(const Execution& /*execution*/) const {
  return [this](Index lag) {
    const double value = bound_(lag);
    require(value >= 0, "beta(", lag, ") returned ", value, "; it must be at least 0");
    return std::min(1.0, value);
  };
}

std::string BetaMixing::assumption() const {
  return "the stream is stationary, with beta(a) at most the given function";
}

ReversibleChain::ReversibleChain(double relaxation_time, std::optional<Index> n_states)
    : relaxation_time_(relaxation_time), n_states_(n_states) {
  require(relaxation_time >= 1 && std::isfinite(relaxation_time),
          "relaxation_time=", relaxation_time, " must be finite and at least 1");
  if (n_states) require(*n_states >= 1, "n_states=", *n_states, " must be at least 1");
}

MixingCurve ReversibleChain::mixing_curve(const Execution& /*execution*/) const {
  require(n_states_ || relaxation_time_ == 1,
          "this needs mixing coefficients, which a relaxation time alone does not bound; give "
          "ReversibleChain its n_states, or use GeometricMixing");
  const double scale = 0.5 * std::sqrt(static_cast<double>(n_states_.value_or(1) - 1));
  return [scale, log_rate = std::log1p(-1 / relaxation_time_)](Index lag) {
    return std::min(1.0, scale * std::exp(log_rate * static_cast<double>(lag)));
  };
}

std::string ReversibleChain::assumption() const {
  return join("a stationary reversible chain with relaxation time at most ", relaxation_time_,
              n_states_ ? join(" and at most ", *n_states_, " states") : "",
              " drives the stream, each row being drawn afresh given its own state");
}

Estimated::Estimated(std::shared_ptr<const Dependence> model) : model_(std::move(model)) {
  require(model_ != nullptr, "model is null; pass the dependence model that was estimated");
}

MixingCurve Estimated::mixing_curve(const Execution& execution) const {
  return model_->mixing_curve(execution);
}

std::string Estimated::assumption() const { return model_->assumption(); }
std::optional<double> Estimated::reversible_gap() const { return model_->reversible_gap(); }
bool Estimated::independent() const { return model_->independent(); }
double Estimated::solver_risk() const { return model_->solver_risk(); }

std::vector<std::string> Estimated::solver_assumptions() const {
  return model_->solver_assumptions();
}

}  // namespace leaveout::certify
