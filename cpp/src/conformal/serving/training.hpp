// What the methods that fit on all rows keep about those rows, and refits on them.
#pragma once

#include "conformal/serving/fit.hpp"

namespace leaveout::conformal::serving {

// Entries of a method's state, checked against its fit.
Vector read_per_row(const Record& state, std::string_view name, const Fit& fit);
Vector read_noise_scales(const Record& state, const Fit& fit);
Matrix read_rows(const Record& state, const Fit& fit);

// Holds a copy of the training rows, with room for one test row at the end.
class Refitter {
 public:
  Refitter(const Fit& fit, MatrixView x, VectorView y, Execution execution);

  // The n + 1 predictions of a fit that includes this encoded row.
  Vector predictions_with(VectorView row, double label);

 private:
  const Fit& fit_;
  Matrix x_;
  Vector y_;
  Execution quiet_;
};

}  // namespace leaveout::conformal::serving
