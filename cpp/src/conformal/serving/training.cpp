#include "conformal/serving/training.hpp"

#include "conformal/calibration/strata.hpp"
#include "saving/fields.hpp"

namespace leaveout::conformal::serving {

Vector read_per_row(const Record& state, std::string_view name, const Fit& fit) {
  auto values = saving::read<Vector>(state.at(name));
  core::require_same_rows(name, std::ssize(values), "the partition", fit.n_training());
  core::require_no_nan(name, values);
  return values;
}

Vector read_noise_scales(const Record& state, const Fit& fit) {
  auto scales = saving::read<Vector>(state.at("noise_scales"));
  require_noise_scales("noise_scales", scales, fit.n_training());
  return scales;
}

Matrix read_rows(const Record& state, const Fit& fit) {
  const saving::Array& rows = state.at("rows").array(saving::Element::f64, 2);
  core::require(rows.shape[0] == fit.n_training() &&
                    rows.shape[1] == std::ssize(encoded_variables(fit.columns())),
                "the training rows disagree in size with the model");
  return saving::read<Matrix>(state.at("rows"));
}

Refitter::Refitter(const Fit& fit, MatrixView x, VectorView y, Execution execution)
    : fit_(fit), x_(x.rows + 1, x.cols), y_(y.begin(), y.end()), quiet_(std::move(execution)) {
  for (Index i = 0; i < x.rows; ++i) std::ranges::copy(x.row(i), x_.row(i).begin());
  y_.push_back(0);
  // The refits' own stages would break up the one that counts them.
  quiet_.progress = {};
}

Vector Refitter::predictions_with(VectorView row, double label) {
  std::ranges::copy(row, x_.row(x_.rows() - 1).begin());
  y_.back() = label;
  return fit_.refit(x_, y_, quiet_);
}

}  // namespace leaveout::conformal::serving
