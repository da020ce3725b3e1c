// A stream driven by a Markov chain whose transition matrix P is known.
//
// Up to kMostDenseStates states, β(a) = Σₓ π(x)·TV(Pᵃ(x, ·), π) exactly. A larger chain must be
// reversible, and gets the β of a ReversibleChain. Eigenvalues are those of the symmetric matrix
// √(Pₓᵧ·Pᵧₓ), found by Lanczos iteration for large chains, and always rounded to the slow side.
// The margins for rounding are not derived, and the iteration's random start has a fixed seed;
// solver_assumptions() says what that takes on trust.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "leaveout/certify/dependence.hpp"

namespace leaveout::certify {

inline constexpr Index kMostDenseStates = 1024;
inline constexpr Index kMostStates = 100'000'000;

// A square matrix in compressed rows: row i has values[k] in columns[k], for k from starts[i] up
// to starts[i + 1]. Columns increase within a row.
struct SparseView {
  std::span<const std::int64_t> starts;
  std::span<const std::int64_t> columns;
  VectorView values;
};

class MarkovChain final : public Dependence {
 public:
  // The chain must be irreducible and aperiodic, with rows that sum to 1 within 1e-6.
  explicit MarkovChain(MatrixView transitions, const Execution& execution = {});
  // `estimated` marks a matrix that was fitted to data.
  explicit MarkovChain(SparseView transitions, bool estimated = false,
                       const Execution& execution = {});
  // The reversible chain that counts each step of the path in both directions. States are
  // numbered from 0, and each must occur.
  static MarkovChain estimate(std::span<const std::int64_t> states,
                              const Execution& execution = {});

  Index n_states() const;
  SparseView transitions() const;
  // π.
  VectorView stationary() const;
  bool reversible() const;
  // 1 − λ₂ and 1/(1 − max(λ₂, |λ_min|)), for reversible chains only.
  std::optional<double> spectral_gap() const;
  std::optional<double> relaxation_time() const;
  // 1 + 2·Σₖ corr(f(X₀), f(Xₖ)) for the function with f(x) = values[x]; 1 if it is constant.
  double integrated_time(VectorView values, const Execution& execution = {}) const;

  MixingCurve mixing_curve(const Execution& execution) const override;
  std::string assumption() const override;
  std::optional<double> reversible_gap() const override;
  bool estimated() const override;
  double solver_risk() const override;
  std::vector<std::string> solver_assumptions() const override;

 private:
  struct Analysis;
  std::shared_ptr<const Analysis> analysis_;
};

}  // namespace leaveout::certify
