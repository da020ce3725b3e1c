// Checks the arguments of a prediction, and hands them to the method.
#include "conformal/calibration/whole_weights.hpp"
#include "conformal/serving/contents.hpp"
#include "conformal/serving/estimator.hpp"
#include "core/checks.hpp"

namespace leaveout::conformal {
namespace {

using serving::Table;
using Contents = LoadedRegressor::Contents;

Table checked(MatrixView x) {
  core::require_shape("X", x);
  return x;
}

Vector predictions_for(const Contents& model, const Table& table, const Execution& execution) {
  if (serving::count_rows(table) == 0) return {};
  return clip(model.method->predict(table, execution), model.label_range);
}

Vector test_weights(const Contents& model, const Vector& given, Index n_rows) {
  if (model.weighting == Weighting::shift) {
    core::require(n_rows == 0 || !given.empty(),
                  "the model was fitted with shift_weights; give the weight of each row");
    require_weights("shift_weights", given, n_rows);
    return given;
  }
  core::require(given.empty(),
                "shift_weights were given, but the model was fitted without them; leave them out");
  return model.weighting == Weighting::groups ? Vector(n_rows, 1.0) : Vector();
}

Matrix intervals_for(const Contents& model, const Table& table, const IntervalQuery& query,
                     const Execution& execution) {
  require_levels(query.confidence_levels);
  const Index n_rows = serving::count_rows(table);
  const std::vector<Index> strata = serving::number_strata(model.strata, query.strata, n_rows);
  const Vector weights = test_weights(model, query.shift_weights, n_rows);
  if (n_rows == 0) return {0, 2 * std::ssize(query.confidence_levels)};
  const serving::Query asked{table, query.confidence_levels, strata, query.side, weights};
  return clip(model.method->intervals(asked, execution), model.label_range);
}

Distribution distribution_for(const std::shared_ptr<const Contents>& model, const Table& table,
                              const std::vector<Cell>& names, const Execution& execution) {
  const std::vector<Index> strata =
      serving::number_strata(model->strata, names, serving::count_rows(table));
  const Distribution found = model->method->distribution({table, {}, strata}, execution);
  return found.within(model->label_range).keeping(model);
}

}  // namespace

LoadedRegressor::LoadedRegressor(std::shared_ptr<const Contents> contents)
    : contents_(std::move(contents)) {}

const LoadedRegressor::Contents& LoadedRegressor::contents() const {
  return core::held_by("LoadedRegressor", contents_);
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

Matrix LoadedRegressor::predict_interval(const std::vector<Row>& rows, const IntervalQuery& query,
                                         const Execution& execution) const {
  return intervals_for(contents(), std::span(rows), query, execution);
}

Matrix LoadedRegressor::predict_interval(MatrixView x, const IntervalQuery& query,
                                         const Execution& execution) const {
  return intervals_for(contents(), checked(x), query, execution);
}

Distribution LoadedRegressor::predict_distribution(const std::vector<Row>& rows,
                                                   const std::vector<Cell>& strata,
                                                   const Execution& execution) const {
  contents();
  return distribution_for(contents_, std::span(rows), strata, execution);
}

Distribution LoadedRegressor::predict_distribution(MatrixView x, const std::vector<Cell>& strata,
                                                   const Execution& execution) const {
  contents();
  return distribution_for(contents_, checked(x), strata, execution);
}

}  // namespace leaveout::conformal
