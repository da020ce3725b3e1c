#include "conformal/serving/fit.hpp"

#include <cmath>

#include "core/checks.hpp"
#include "saving/fields.hpp"

namespace leaveout::conformal::serving {
namespace {

RidgeFit fit_again(const RidgeFit& fit, MatrixView x, VectorView y, const Execution& execution) {
  return fit_ridge(x, y, fit.options, {}, execution);
}

HuberFit fit_again(const HuberFit& fit, MatrixView x, VectorView y, const Execution& execution) {
  return fit_huber_in_any_order(x, y, fit.options, execution);
}

SgdFit fit_again(const SgdFit& fit, MatrixView x, VectorView y, const Execution& execution) {
  return fit_sgd(x, y, fit.options, execution);
}

RidgeFit fit_again(const LocalModel&, MatrixView, VectorView, const Execution&) {
  throw InvalidArgument("the model is damaged: its method refits a local model; fit it again");
}

Vector predict_with(const auto& fit, MatrixView x, const Execution& execution) {
  return predict(fit, x, execution);
}

Vector predict_with(const LocalModel& model, MatrixView x, const Execution& execution) {
  return model.predict(x, execution);
}

bool imputes(const auto& fit) { return !fit.options.scaling.fill.empty(); }
bool imputes(const LocalModel& /*model*/) { return true; }

double bytes_of(const Matrix& matrix) { return 8.0 * matrix.rows() * matrix.cols(); }

}  // namespace

Index count_rows(const Table& table) {
  const auto* x = std::get_if<MatrixView>(&table);
  return x != nullptr ? x->rows : std::ssize(std::get<std::span<const Row>>(table));
}

Matrix encode_table(std::span<const Column> columns, const Table& table) {
  if (const auto* rows = std::get_if<std::span<const Row>>(&table)) {
    return encode_rows(columns, *rows);
  }
  const MatrixView x = std::get<MatrixView>(table);
  for (const Column& column : columns) {
    core::require(column.kind == ColumnKind::numeric, "X is a matrix, but column '", column.name,
                  "' is categorical; pass rows of cells");
  }
  core::require(x.cols == std::ssize(columns), "X has ", x.cols,
                " columns but the model was fitted on ", columns.size());
  return Matrix(x);
}

VectorView read_shift_weights(const Record& state) {
  const Record* weights = state.find("shift_weights");
  return weights != nullptr ? saving::read<VectorView>(*weights) : VectorView();
}

Query slice_rows(Query query, Index first, Index count) {
  if (const auto* x = std::get_if<MatrixView>(&query.table)) {
    query.table = x->middle_rows(first, count);
  } else {
    query.table = std::get<std::span<const Row>>(query.table).subspan(first, count);
  }
  if (!query.strata.empty()) query.strata = query.strata.subspan(first, count);
  if (!query.weights.empty()) query.weights = query.weights.subspan(first, count);
  return query;
}

double Fit::rebuilt_bytes() const {
  double bytes = bytes_of(noise_.mean.whitener) + bytes_of(noise_.log_scale.whitener);
  if (const auto* ridge = std::get_if<RidgeFit>(&model_)) bytes += bytes_of(ridge->whitener);
  if (const auto* huber = std::get_if<HuberFit>(&model_)) bytes += bytes_of(huber->whitener);
  return bytes;
}

Matrix Fit::encode(const Table& table) const {
  Matrix x = encode_table(columns_, table);
  if (std::visit([](const auto& fit) { return imputes(fit); }, model_)) return x;
  // The model would refuse these too, but it knows only the numbers of the encoded columns.
  const std::vector<Index> variables = encoded_variables(columns_);
  for (Index i = 0; i < x.rows(); ++i) {
    for (Index j = 0; j < x.cols(); ++j) {
      core::require(!std::isnan(x(i, j)), "X contains NaN at row ", i, ", column '",
                    columns_[variables[j]].name,
                    "'; fill it in, or let the model tune itself and impute it");
    }
  }
  return x;
}

Vector Fit::noise_scales(const Table& table, const Execution& execution) const {
  if (noise_columns_.empty()) return {};
  return conformal::predict(noise_, encode_table(noise_columns_, table), execution);
}

IntervalRequest Fit::request(const Query& query, VectorView noise_scales) const {
  return {query.levels, training_strata_, query.strata, noise_scales, query.side,
          {},           query.weights};
}

Vector Fit::predict(MatrixView x, const Execution& execution) const {
  return std::visit([&](const auto& fit) { return predict_with(fit, x, execution); }, model_);
}

Vector Fit::refit(MatrixView x, VectorView y, const Execution& execution) const {
  const auto refit = [&](const auto& fit) {
    return conformal::predict(fit_again(fit, x, y, execution), x, execution);
  };
  return std::visit(refit, model_);
}

}  // namespace leaveout::conformal::serving
