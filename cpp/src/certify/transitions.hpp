// A transition matrix: its checks, its graph and its stationary law.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/parallel.hpp"
#include "leaveout/certify/markov_chain.hpp"

namespace leaveout::certify {

// The owning form of a SparseView. It stores no zeros.
struct Sparse {
  std::vector<std::int64_t> starts = {0};
  std::vector<std::int64_t> columns;
  Vector values;

  Index size() const { return std::ssize(starts) - 1; }
  SparseView view() const { return {starts, columns, values}; }
  void add(Index column, double value) {
    if (value == 0) return;
    columns.push_back(column);
    values.push_back(value);
  }
  void end_row() { starts.push_back(std::ssize(values)); }
};

// Polls for cancellation now and then, in a loop whose steps are too short to poll each.
class Pacer {
 public:
  explicit Pacer(const Execution& execution) : execution_(execution) {}
  void operator()(Index work = 1) {
    work_ += work;
    if (work_ < 1 << 16) return;
    work_ = 0;
    core::checkpoint(execution_);
  }

 private:
  const Execution& execution_;
  Index work_ = 0;
};

Sparse compress(MatrixView dense, Pacer pace);
Matrix expand(const Sparse& matrix);

// A copy whose rows sum to 1. Throws unless it is an irreducible, aperiodic transition matrix.
Sparse checked_transitions(SparseView given, Pacer pace);

struct Reversible {
  Vector stationary;
  // √(Pₓᵧ·Pᵧₓ), which has the eigenvalues of P.
  Sparse symmetric;
};
// Empty unless the chain is reversible: some law π has π(x)·Pₓᵧ = π(y)·Pᵧₓ for all states x and y.
std::optional<Reversible> as_reversible(const Sparse& transitions, Pacer pace);

// π for any irreducible chain, by an elimination that never subtracts.
Vector stationary_law(Matrix transitions, const Execution& execution);

}  // namespace leaveout::certify
