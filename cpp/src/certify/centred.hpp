// A series read as (x − mean)/unit, so that neither an offset nor a scale costs accuracy.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "leaveout/execution.hpp"

namespace leaveout::certify {

class Centred {
 public:
  // Throws unless there are values and they are finite.
  Centred(std::string_view name, VectorView values);

  Index size() const { return std::ssize(values_); }
  double operator[](Index i) const { return values_[i] * inverse_unit_ - centre_; }
  double sum(Index begin, Index end) const;
  // From the centred scale back to that of the values.
  double restore(double centred) const { return (centre_ + centred) / inverse_unit_; }
  // On the centred scale; exactly 0 for a constant series.
  double variance() const { return variance_; }
  bool zero_or_one() const { return zero_or_one_; }

 private:
  VectorView values_;
  double inverse_unit_ = 1;
  double centre_ = 0;
  double variance_ = 0;
  bool zero_or_one_ = true;
};

Index politis_white_length(const Centred& x, const Execution& execution);

// τ_int from the means of a few thousand batches, in one pass over the series.
double rough_integrated_time(const Centred& x);
// A warning, if the series is too short for `time`, its estimated integrated time, to be trusted.
std::optional<std::string> short_series_warning(std::string_view name, const Centred& x,
                                                double time);

}  // namespace leaveout::certify
