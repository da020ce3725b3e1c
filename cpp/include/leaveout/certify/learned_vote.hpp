// Certificates for a weighted vote whose weights were learned on the rows that certify it.
//
// The class H of voters must have been fixed independently of the rows. With weights w that sum to
// 1, pᵢ is the weight on row i's label and 2pᵢ − 1 is its margin. A tied vote is an error.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "leaveout/certify/certificate.hpp"
#include "leaveout/certify/dependence.hpp"

namespace leaveout::certify {

inline constexpr Index kMostVoters = 10'000'000;

enum class VoteMethod {
  // On the m rows of a spaced sample, draw a committee of N voters from w. At most k of them are
  // right with the binomial probability F(k; N, pᵢ), which is at least F(k; N, ½) if the vote errs:
  //   min over (N, k) in G of kl⁻¹(mean F(k; N, pᵢ), (N·KL + ln(2√m·|G|/δ′))/m) / F(k; N, ½)
  // where G is a fixed grid and KL = ln|H| − entropy(w), with identical columns merged.
  pac_bayes,
  // With μ = ⌊n/2a⌋ pairs of blocks, δ′ = δ − 4(μ − 1)·β(a) and margin θ (Habib and Shihab, 2026):
  //   mean clip(1 − margin/θ, 0, 1) + (4/θ)·√(2·ln(2|H|)/μ) + 3·√(ln(4/δ′)/(2μ))
  rademacher,
  // The same with √(2·ln(2|H|)/μ) lowered to a Monte Carlo bound on the class's Rademacher
  // complexity on the first row of each pair. `votes` must hold the whole class. The confidence is
  // an average over the seed.
  empirical_rademacher,
};

struct VoteOptions {
  // |H|: every voter that the learner could have picked. It must be set.
  Index class_size = 0;
  double confidence_level = 0.95;
  VoteMethod method = VoteMethod::pac_bayes;
  // θ, in (0, 1], for the Rademacher methods.
  double margin = 0.2;
  // a, or the spacing for pac_bayes. By default it follows from the model and the sizes.
  std::optional<Index> block_length;
  std::uint64_t seed = 0;
  // Under Independent, warn if the vote's errors fail looks_ordered of
  // leaveout/exchangeability.hpp.
  bool check_order = true;
};

struct Committee {
  Index size = 0;        // N.
  Index most_right = 0;  // k.
};

struct VoteCertificate : Certificate {
  Vector margins;
  // KL.
  double divergence = 0;
  // The best point of G, for pac_bayes.
  std::optional<Committee> committee;
};

// votes(i, j) is the label that voter j gives row i. Empty `weights` are equal ones.
VoteCertificate certify_vote(View<const std::int32_t> votes, std::span<const std::int32_t> labels,
                             VectorView weights, const Dependence& dependence,
                             const VoteOptions& options, const Execution& execution = {});
VoteCertificate certify_vote(View<const std::int8_t> votes, std::span<const std::int8_t> labels,
                             VectorView weights, const Dependence& dependence,
                             const VoteOptions& options, const Execution& execution = {});

}  // namespace leaveout::certify
