// Certificates for a classifier that was fixed before the n rows on which it errs at rate x.
#pragma once

#include <optional>

#include "leaveout/certify/certificate.hpp"
#include "leaveout/certify/dependence.hpp"

namespace leaveout::certify {

enum class ErrorMethod {
  // Chosen from the model alone: `spectral` for a reversible chain, else `clopper_pearson`.
  automatic,
  // The exact binomial bound, on a spaced sample.
  clopper_pearson,
  // The μ > x at which n·I(x, μ) = ln(1/δ). I is the large-deviation rate of the two-state chain
  // with mean μ and eigenvalue λ = max(0, λ₂), the worst reversible case (León and Perron, 2004).
  spectral,
  // Its relaxation x + √((1 + λ)/(1 − λ)·ln(1/δ)/(2n)).
  hoeffding,
};

struct ErrorOptions {
  double confidence_level = 0.95;
  ErrorMethod method = ErrorMethod::automatic;
  // For a classifier trained on earlier rows of the stream, the distance from the last of those
  // to the first of these. β(gap) comes out of δ.
  std::optional<Index> gap;
  // Under Independent, warn if the errors fail looks_ordered of leaveout/exchangeability.hpp.
  bool check_order = true;
};

// `errors` holds 0 or 1 for each row, in time order.
Certificate certify_error(VectorView errors, const Dependence& dependence,
                          const ErrorOptions& options = {}, const Execution& execution = {});

}  // namespace leaveout::certify
