// Analyses a transition matrix once, and answers a certificate's questions from the result.
//
// A reversible chain has the eigenvalues of a symmetric matrix, which spectrum.hpp bounds at any
// size. Any other chain must be small enough to hold densely. Mixing coefficients are exact for a
// small chain (chain_powers.hpp), and for a large one are bounded through its relaxation time.
#include "leaveout/certify/markov_chain.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "certify/chain_powers.hpp"
#include "certify/spectrum.hpp"
#include "core/checks.hpp"

namespace leaveout::certify {

using core::require;

struct MarkovChain::Analysis {
  Sparse transitions;
  bool estimated = false;
  Vector stationary;
  std::optional<Reversible> reversible;
  Spectrum spectrum;
};

MarkovChain::MarkovChain(MatrixView transitions, const Execution& execution)
    : MarkovChain(compress(transitions, Pacer(execution)).view(), false, execution) {}

MarkovChain::MarkovChain(SparseView transitions, bool estimated, const Execution& execution) {
  Analysis chain{checked_transitions(transitions, Pacer(execution)), estimated};
  chain.reversible = as_reversible(chain.transitions, Pacer(execution));
  if (chain.reversible) {
    chain.stationary = chain.reversible->stationary;
    chain.spectrum = bound_spectrum(*chain.reversible, execution);
    require(chain.spectrum.radius < 1,
            "the chain mixes too slowly to be told from a reducible or periodic one; if its "
            "relaxation time is known, use ReversibleChain");
  } else {
    require<SizeLimitExceeded>(
        chain.transitions.size() <= kMostDenseStates, "P has ", chain.transitions.size(),
        " states and is not reversible; the limit "
        "for such a chain is ",
        kMostDenseStates, ", so describe it with GeometricMixing or BetaMixing");
    chain.stationary = stationary_law(expand(chain.transitions), execution);
  }
  analysis_ = std::make_shared<const Analysis>(std::move(chain));
}

MarkovChain MarkovChain::estimate(std::span<const std::int64_t> states,
                                  const Execution& execution) {
  const Index n = std::ssize(states);
  require(n >= 2, "states has ", n, " rows; at least 2 are required");
  const auto [lowest, highest] = std::ranges::minmax(states);
  require(lowest >= 0 && highest < n, "states runs from ", lowest, " to ", highest,
          "; number them from 0, leaving none out");
  // Each state's neighbours in time, grouped by state.
  std::vector<Index> starts(highest + 2);
  Pacer pace(execution);
  for (Index i = 0; i < n; ++i) {
    pace();
    starts[states[i] + 1] += i == 0 || i == n - 1 ? 1 : 2;
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<Index> next = starts;
  std::vector<Index> neighbours(starts.back());
  for (Index i = 1; i < n; ++i) {
    pace();
    neighbours[next[states[i - 1]]++] = states[i];
    neighbours[next[states[i]]++] = states[i - 1];
  }
  Sparse fitted;
  std::vector<Index> counts(highest + 1);
  for (Index state = 0; state <= highest; ++state) {
    const Index total = starts[state + 1] - starts[state];
    require(total > 0, "states lacks ", state, "; number them from 0, leaving none out");
    std::vector<Index> seen;
    for (const Index other : std::span(neighbours).subspan(starts[state], total)) {
      pace();
      if (counts[other]++ == 0) seen.push_back(other);
    }
    std::ranges::sort(seen);
    for (const Index other : seen) {
      fitted.add(other, static_cast<double>(std::exchange(counts[other], 0)) / total);
    }
    fitted.end_row();
  }
  return MarkovChain(fitted.view(), true, execution);
}

Index MarkovChain::n_states() const { return analysis_->transitions.size(); }
SparseView MarkovChain::transitions() const { return analysis_->transitions.view(); }
VectorView MarkovChain::stationary() const { return analysis_->stationary; }
bool MarkovChain::reversible() const { return analysis_->reversible.has_value(); }
bool MarkovChain::estimated() const { return analysis_->estimated; }
double MarkovChain::solver_risk() const { return analysis_->spectrum.risk; }

std::optional<double> MarkovChain::spectral_gap() const {
  if (!reversible()) return std::nullopt;
  return 1 - analysis_->spectrum.second;
}

std::optional<double> MarkovChain::relaxation_time() const {
  if (!reversible()) return std::nullopt;
  return 1 / (1 - analysis_->spectrum.radius);
}

std::optional<double> MarkovChain::reversible_gap() const {
  if (!reversible()) return std::nullopt;
  return 1 - std::max(0.0, analysis_->spectrum.second);
}

double MarkovChain::integrated_time(VectorView values, const Execution& execution) const {
  core::require_same_rows("values", std::ssize(values), "P", n_states());
  core::require_finite("values", values);
  const VectorView law = stationary();
  // Measured from the likeliest state, so that a constant becomes exactly 0, and halved so that
  // no difference overflows.
  const double origin = values[std::ranges::max_element(law) - law.begin()];
  Vector f(values.size());
  double largest = 0;
  for (Index i = 0; i < n_states(); ++i) {
    f[i] = law[i] > 0 ? values[i] / 2 - origin / 2 : 0;
    largest = std::max(largest, std::abs(f[i]));
  }
  if (largest == 0) return 1;
  for (double& value : f) value /= largest;
  const double mean = core::dot(law, f);
  Vector weighted(f.size());
  for (Index i = 0; i < n_states(); ++i) {
    f[i] -= mean;
    weighted[i] = law[i] * f[i];
  }
  const double variance = core::dot(weighted, f);
  // With f centred, the time is 2·Σₖ cov(f(X₀), f(Xₖ))/variance − 1, summed from k = 0. For a
  // reversible chain the sum is one linear system, and otherwise it is taken over matrix powers.
  if (const std::optional<Reversible>& chain = analysis_->reversible) {
    for (Index i = 0; i < n_states(); ++i) f[i] *= std::sqrt(law[i] / variance);
    return 2 * resolvent_form(*chain, std::move(f), execution) - 1;
  }
  const Vector sum = ChainPowers(analysis_->transitions, law, execution).sum_of_powers(f);
  return 2 * core::dot(weighted, sum) / variance - 1;
}

MixingCurve MarkovChain::mixing_curve(const Execution& execution) const {
  if (n_states() <= kMostDenseStates) {
    return ChainPowers(analysis_->transitions, stationary(), execution);
  }
  return ReversibleChain(1 / (1 - analysis_->spectrum.radius), n_states()).mixing_curve(execution);
}

std::string MarkovChain::assumption() const {
  return core::join("the stream is stationary and driven by the ", n_states(), "-state chain",
                    estimated() ? " that was estimated from a path" : " that was given",
                    ", each row being drawn afresh given its own state");
}

std::vector<std::string> MarkovChain::solver_assumptions() const {
  std::vector<std::string> lines;
  if (reversible()) {
    lines.emplace_back("the chain is exactly reversible, which was checked to 11 digits");
  }
  if (n_states() <= kMostDenseStates) {
    lines.emplace_back(
        "rounding in the analysis of the chain stays within margins that are not derived");
    return lines;
  }
  lines.emplace_back(
      "the confidence is an average over the random start of the Lanczos iteration; its seed is "
      "always 0, so no slow eigenvector of the chain may be almost orthogonal to that one start");
  lines.emplace_back(
      "rounding moves the Lanczos bounds on the eigenvalues by at most 16 machine epsilons a step, "
      "a margin that is not derived");
  return lines;
}

}  // namespace leaveout::certify
