// Two-sided intervals for the mean error of a fixed model on a stationary stream.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "leaveout/certify/fixed_vote.hpp"

namespace leaveout::certify {

inline constexpr Index kFewestResamples = 2;
inline constexpr Index kMostResamples = 10'000'000;

enum class IntervalMethod {
  // `effective_size` for errors of 0 or 1, and `batch_means` for other losses.
  automatic,
  // Clopper-Pearson on min(n, x(1 − x)/se²·(z/t)²) rows, with se and t from the batch means.
  // With no errors, or nothing else, each batch counts as one row.
  effective_size,
  // x ± t·se, from the means of K batches of consecutive rows and Student's t with K − 1 degrees.
  batch_means,
  // Percentiles of the mean under the circular block bootstrap.
  block_bootstrap,
};

struct IntervalOptions {
  double confidence_level = 0.95;
  IntervalMethod method = IntervalMethod::automatic;
  // By default there are ten batches, and the bootstrap follows Politis and White's rule.
  std::optional<Index> block_length;
  Index n_resamples = 1000;
  std::uint64_t seed = 0;
};

struct ErrorInterval {
  double lower = 0;
  double upper = 1;
  double estimate = 0;
  // The number of independent rows that the interval treats the stream as worth.
  double effective_size = 0;
  std::string method;
  double confidence_level = 0;
  Index n_samples = 0;
  Index block_length = 1;
  Guarantee guarantee;
  // Reasons to distrust the interval, or why it says nothing.
  std::vector<std::string> warnings;
};

// Asymptotic, when the dependence is unknown. `errors` are in time order.
ErrorInterval error_interval(VectorView errors, const IntervalOptions& options = {},
                             const Execution& execution = {});

// Under a model: certify_error on the errors and on their complement, at δ/2 each.
ErrorInterval error_interval(VectorView errors, const Dependence& dependence,
                             const ErrorOptions& options = {}, const Execution& execution = {});

}  // namespace leaveout::certify
