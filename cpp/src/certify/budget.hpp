// How a certificate spends its failure probability, and how it explains the outcome.
//
// A certificate may be wrong with probability δ, its budget. Each step that can fail takes a part:
// a randomised eigensolver, the gap after the training rows, or treating spaced rows as
// independent. The bound for independent rows then runs on what is left, and by the union bound the
// whole fails with probability at most δ. β is the mixing coefficient of
// leaveout/certify/dependence.hpp.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "leaveout/certify/certificate.hpp"
#include "leaveout/certify/dependence.hpp"

namespace leaveout::certify {

// Assumptions that several guarantees share. Stopping the stream once a bound looks good is one way
// of choosing the number of rows from the data.
inline constexpr const char* kFixedOptions =
    "the options and the number of rows were chosen without looking at these rows";
inline constexpr const char* kRowByRowModel =
    "the model predicts each row from that row alone, and is not updated along the stream";

class Budget {
 public:
  // Starts from δ and pays for the model's solver and for the gap after the training rows.
  Budget(double delta, const Dependence& dependence, std::optional<Index> gap,
         const Execution& execution);

  void spend(std::string purpose, double amount);
  // What remains for the randomness of the sample; 0 if the rest took it all.
  double left() const { return left_; }
  std::vector<Term> items() const;
  // Why nothing is left.
  std::string shortfall() const;

 private:
  double delta_;
  double left_;
  std::vector<Term> spent_;
};

// Every step-th row of a stream, which makes `rows` rows.
struct Spacing {
  Index step = 1;
  Index rows = 0;
  // (rows − 1)·β(step), the failure probability that it costs to treat them as independent.
  double cost = 0;
};

Spacing space_by(Index step, Index n_samples, const MixingCurve& beta);
// The smallest step that costs at most delta/2.
Spacing choose_spacing(Index n_samples, const MixingCurve& beta, double delta);

// The first value in [1, last] for which `holds` is true, taking it to be so at `last`.
Index first_that(Index last, const std::function<bool(Index)>& holds);

// Approximates β by interpolating between four lags in each doubling, since a Markov chain needs
// matrix products for every new lag. It serves estimates such as rows_needed, and never a bound.
// `beta` must outlive the result.
MixingCurve interpolated_curve(const MixingCurve& beta);

// About the fewest rows above n_samples at which `bound` falls below 1, rounded up to two digits.
std::optional<Index> rows_needed(Index n_samples, const std::function<double(Index)>& bound);

Guarantee guarantee_under(const Dependence& dependence, std::string statement,
                          std::vector<std::string> assumptions);
std::string training_assumption(std::optional<Index> gap);
std::string one_row_reason(Index n_samples);

// Derives the bound from the terms, and fills in what follows from it.
void conclude(Certificate& certificate, const Budget& budget, const Dependence& dependence,
              std::vector<std::string> assumptions);

}  // namespace leaveout::certify
