// Checks the arguments of a prediction, and hands them to the method.
#include "conformal/calibration/strata.hpp"
#include "conformal/serving/contents.hpp"
#include "core/checks.hpp"

namespace leaveout::conformal {
namespace {

using serving::Table;

Table checked(MatrixView x) {
  core::require_shape("X", x);
  return x;
}

Vector predictions_for(const LoadedRegressor::Contents& model, const Table& table,
                       const Execution& execution) {
  return serving::count_rows(table) == 0 ? Vector() : model.method->predict(table, execution);
}

Matrix intervals_for(const LoadedRegressor::Contents& model, const Table& table,
                     const IntervalOptions& options, const Execution& execution) {
  require_levels(options.confidence_levels);
  const Index n_rows = serving::count_rows(table);
  if (model.strata.empty()) {
    core::require(options.strata.empty(),
                  "strata were given, but the model was fitted without them; leave them out");
  } else {
    core::require(n_rows == 0 || !options.strata.empty(),
                  "the model was fitted with strata; give the stratum of each row");
    core::require_same_rows("strata", std::ssize(options.strata), "X", n_rows);
  }
  if (n_rows == 0) return {0, 2 * std::ssize(options.confidence_levels)};
  // A label that is not found is numbered −1, which is kUnscored.
  const std::vector<Index> strata = encode_labels(model.strata, options.strata);
  return model.method->intervals({table, options.confidence_levels, strata}, execution);
}

}  // namespace

LoadedRegressor::LoadedRegressor(std::shared_ptr<const Contents> contents)
    : contents_(std::move(contents)) {}

const LoadedRegressor::Contents& LoadedRegressor::contents() const {
  core::require(contents_ != nullptr, "this LoadedRegressor was moved from; load it again");
  return *contents_;
}

const std::vector<Column>& LoadedRegressor::columns() const { return contents().columns; }

const std::vector<Cell>& LoadedRegressor::strata() const { return contents().strata; }

const std::string& LoadedRegressor::method() const { return contents().method_name; }

const Guarantee& LoadedRegressor::guarantee() const { return contents().guarantee; }

Vector LoadedRegressor::predict(const std::vector<Row>& rows, const Execution& execution) const {
  return predictions_for(contents(), std::span(rows), execution);
}

Vector LoadedRegressor::predict(MatrixView x, const Execution& execution) const {
  return predictions_for(contents(), checked(x), execution);
}

Matrix LoadedRegressor::predict_interval(const std::vector<Row>& rows,
                                         const IntervalOptions& options,
                                         const Execution& execution) const {
  return intervals_for(contents(), std::span(rows), options, execution);
}

Matrix LoadedRegressor::predict_interval(MatrixView x, const IntervalOptions& options,
                                         const Execution& execution) const {
  return intervals_for(contents(), checked(x), options, execution);
}

}  // namespace leaveout::conformal
