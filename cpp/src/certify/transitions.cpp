// Checks a transition matrix and finds its stationary law π.
//
// The chain's graph has an edge for each transition of positive probability. Searches of that graph
// show whether the chain is irreducible and aperiodic, and for a reversible chain they also give π,
// in time linear in the number of edges. Any other chain needs a dense elimination.
#include "certify/transitions.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/checks.hpp"
#include "core/parallel.hpp"

namespace leaveout::certify {
namespace {

using core::require;

Sparse transposed(const Sparse& matrix, Pacer pace) {
  Sparse result{std::vector<std::int64_t>(matrix.starts.size()), matrix.columns, matrix.values};
  for (const Index column : matrix.columns) {
    pace();
    ++result.starts[column + 1];
  }
  std::partial_sum(result.starts.begin(), result.starts.end(), result.starts.begin());
  std::vector<std::int64_t> next = result.starts;
  for (Index i = 0; i < matrix.size(); ++i) {
    for (Index k = matrix.starts[i]; k < matrix.starts[i + 1]; ++k) {
      pace();
      const Index place = next[matrix.columns[k]]++;
      result.columns[place] = i;
      result.values[place] = matrix.values[k];
    }
  }
  return result;
}

// Searches breadth first from state 0, and calls visit(from, entry, is_new) on every edge reached.
// Returns each state's distance, or −1.
template <class Visit>
std::vector<Index> search(const Sparse& graph, Pacer pace, const Visit& visit) {
  std::vector<Index> distance(graph.size(), -1);
  std::vector<Index> queue = {0};
  distance.at(0) = 0;
  for (Index head = 0; head < std::ssize(queue); ++head) {
    const Index from = queue[head];
    for (Index k = graph.starts[from]; k < graph.starts[from + 1]; ++k) {
      pace();
      const Index to = graph.columns[k];
      const bool is_new = distance[to] < 0;
      if (is_new) {
        distance[to] = distance[from] + 1;
        queue.push_back(to);
      }
      visit(from, k, is_new);
    }
  }
  return distance;
}

// The chain is irreducible if state 0 leads to every state and every state leads back. Its period
// is then the greatest common divisor, over all edges, of distance(from) + 1 − distance(to).
void require_ergodic(const Sparse& chain, Pacer pace) {
  const auto ignore = [](Index, Index, bool) {};
  const std::vector<Index> outward = search(chain, pace, ignore);
  const std::vector<Index> homeward = search(transposed(chain, pace), pace, ignore);
  Index period = 0;
  for (Index i = 0; i < chain.size(); ++i) {
    pace();
    const bool reached = outward[i] >= 0;
    require(reached && homeward[i] >= 0, "the chain is reducible: state ", reached ? i : 0,
            " never leads to state ", reached ? 0 : i,
            "; keep only the closed set of states in which the stream runs");
    for (Index k = chain.starts[i]; k < chain.starts[i + 1] && period != 1; ++k) {
      period = std::gcd(period, outward[i] + 1 - outward[chain.columns[k]]);
    }
  }
  require(period == 1, "the chain is periodic with period ", period,
          ", so it never forgets its start; describe a stream that keeps one row in ", period);
}

void normalise(std::span<double> values) {
  const double total = std::accumulate(values.begin(), values.end(), 0.0);
  for (double& value : values) value /= total;
}

}  // namespace

Sparse compress(MatrixView dense, Pacer pace) {
  core::require_shape("P", dense);
  require(dense.rows == dense.cols, "P has shape (", dense.rows, ", ", dense.cols,
          "); it must be square");
  double entries = 0;
  for (Index i = 0; i < dense.rows; ++i) {
    pace(dense.cols);
    entries += static_cast<double>(dense.cols - std::ranges::count(dense.row(i), 0.0));
  }
  core::require_memory(64 * entries, "the analysis of P", "use ReversibleChain");
  Sparse result;
  for (Index i = 0; i < dense.rows; ++i) {
    pace(dense.cols);
    for (Index j = 0; j < dense.cols; ++j) result.add(j, dense(i, j));
    result.end_row();
  }
  return result;
}

Matrix expand(const Sparse& matrix) {
  Matrix dense(matrix.size(), matrix.size());
  for (Index i = 0; i < matrix.size(); ++i) {
    for (Index k = matrix.starts[i]; k < matrix.starts[i + 1]; ++k) {
      dense(i, matrix.columns[k]) = matrix.values[k];
    }
  }
  return dense;
}

Sparse checked_transitions(SparseView given, Pacer pace) {
  const Index size = std::ssize(given.starts) - 1;
  core::require_count("the number of states of P", size, 1, kMostStates);
  require(given.starts[0] == 0 && std::ranges::is_sorted(given.starts) &&
              given.starts[size] == std::ssize(given.values) &&
              given.columns.size() == given.values.size(),
          "the row starts of P must rise from 0 to its number of columns and of values");
  core::require_memory(48.0 * std::ssize(given.values) + 80.0 * size, "the analysis of P",
                       "use ReversibleChain");
  Sparse chain;
  for (Index i = 0; i < size; ++i) {
    double total = 0;
    Index previous = -1;
    for (Index k = given.starts[i]; k < given.starts[i + 1]; ++k) {
      pace();
      const Index column = given.columns[k];
      require(previous < column && column < size, "P has column ", column, " in row ", i,
              "; columns must increase and lie from 0 to ", size - 1);
      require(given.values[k] >= 0 && std::isfinite(given.values[k]), "P contains ",
              given.values[k], " at row ", i, ", column ", column, "; it must be a probability");
      chain.add(column, given.values[k]);
      total += given.values[k];
      previous = column;
    }
    require(std::abs(total - 1) <= 1e-6, "row ", i, " of P sums to ", total,
            "; every row must sum to 1");
    normalise(std::span(chain.values).subspan(chain.starts.back()));
    chain.end_row();
  }
  require_ergodic(chain, pace);
  return chain;
}

std::optional<Reversible> as_reversible(const Sparse& transitions, Pacer pace) {
  Sparse reverse = transposed(transitions, pace);
  if (reverse.starts != transitions.starts || reverse.columns != transitions.columns) return {};
  // A reversible chain has π(y)/π(x) = Pₓᵧ/Pᵧₓ. The first edge into a state sets its π, and every
  // other edge must agree. Along a long path the product of these ratios can leave the range of a
  // double, so its binary exponent is kept separately.
  Vector fraction(transitions.size(), 0.5);
  std::vector<Index> exponent(transitions.size());
  const auto scaled = [](double value, Index power) {
    return std::ldexp(value, static_cast<int>(std::clamp<Index>(power, -2000, 2000)));
  };
  bool balanced = true;
  search(transitions, pace, [&](Index from, Index k, bool is_new) {
    int out = 0;
    int back = 0;
    int carry = 0;
    const double ratio =
        std::frexp(transitions.values[k], &out) / std::frexp(reverse.values[k], &back);
    const double implied = std::frexp(fraction[from] * ratio, &carry);
    const Index power = exponent[from] + out - back + carry;
    const Index to = transitions.columns[k];
    if (is_new) {
      fraction[to] = implied;
      exponent[to] = power;
    }
    balanced &= std::abs(scaled(implied / fraction[to], power - exponent[to]) - 1) < 1e-11;
  });
  if (!balanced) return {};
  const Index top = std::ranges::max(exponent);
  for (Index i = 0; i < transitions.size(); ++i) {
    pace();
    fraction[i] = scaled(fraction[i], exponent[i] - top);
  }
  normalise(fraction);
  for (Index k = 0; k < std::ssize(reverse.values); ++k) {
    pace();
    reverse.values[k] = std::sqrt(reverse.values[k]) * std::sqrt(transitions.values[k]);
  }
  return Reversible{std::move(fraction), std::move(reverse)};
}

Vector stationary_law(Matrix transitions, const Execution& execution) {
  // The method of Grassmann, Taksar and Heyman. States are removed from the last down, each by
  // sending the transitions that enter it on to where it leads. π is then built up again from the
  // first state, since the flow into each state equals the flow out.
  const Index size = transitions.rows();
  Vector leaving(size);
  for (Index last = size - 1; last > 0; --last) {
    core::checkpoint(execution);
    const std::span<double> exits = transitions.row(last).first(last);
    leaving[last] = std::accumulate(exits.begin(), exits.end(), 0.0);
    require(
        leaving[last] > 1e-290, "the chain is reducible to within rounding: state ", last,
        " almost never leads to an earlier one; remove the states that the stream never visits");
    normalise(exits);
    for (Index i = 0; i < last; ++i) {
      const double entering = transitions(i, last);
      for (Index j = 0; j < last; ++j) transitions(i, j) += entering * exits[j];
    }
  }
  Vector law = {1};
  for (Index state = 1; state < size; ++state) {
    double entering = 0;
    for (Index i = 0; i < state; ++i) entering += law[i] * transitions(i, state);
    law.push_back(entering / leaving[state]);
    normalise(law);
  }
  return law;
}

}  // namespace leaveout::certify
