// Python's `Fit`: the partition of the training rows, the noise scale and the fitted model.
#pragma once

#include <variant>

#include "conformal/serving/objects.hpp"
#include "leaveout/conformal/scores.hpp"

namespace leaveout::conformal::serving {

// Test rows as the caller gave them. Each model encodes them with its own categories.
using Table = std::variant<std::span<const Row>, MatrixView>;

Index count_rows(const Table& table);
Matrix encode_table(std::span<const Column> columns, const Table& table);

// Checked arguments of a prediction. Strata are numbers, and empty if the fit had none.
struct Query {
  Table table;
  Vector levels;
  Strata strata;
  Side side = Side::both;
  VectorView weights = {};

  SplitRequest for_split() const { return {levels, strata, side, weights}; }
};

// For a prepared object, which has its own training strata.
inline IntervalRequest prepared_request(const Query& query, VectorView noise_scales) {
  return {query.levels, {}, query.strata, noise_scales, query.side, {}, query.weights};
}

// Those of an exact method's training rows, which point into its state. Empty if it has none.
VectorView read_shift_weights(const Record& state);

Query slice_rows(Query query, Index first, Index count);

class Fit {
 public:
  using Model = std::variant<RidgeFit, HuberFit, SgdFit, LocalModel>;

  // `n_strata` is 0 if the regressor has none.
  Fit(const Record& object, Index n_strata, const Execution& execution);

  const Model& model() const { return model_; }
  const std::vector<Column>& columns() const { return columns_; }
  Strata training_strata() const { return training_strata_; }
  Index n_training() const { return std::ssize(training_strata_); }
  // The memory of the whiteners, which are most of what a fit holds beyond its record.
  double rebuilt_bytes() const;

  Matrix encode(const Table& table) const;
  // Empty unless widths adapt.
  Vector noise_scales(const Table& table, const Execution& execution) const;
  // It points into the query and the scales.
  IntervalRequest request(const Query& query, VectorView noise_scales) const;

  // These take encoded rows. `refit` fits a model with the same options on x, and predicts x.
  Vector predict(MatrixView x, const Execution& execution) const;
  Vector refit(MatrixView x, VectorView y, const Execution& execution) const;

 private:
  void read_inputs(const Record& object, const Execution& execution);
  void read_learner(const Record& object, const Execution& execution);

  std::vector<Index> training_strata_;
  std::vector<Column> columns_;
  Model model_;
  // Empty unless widths adapt.
  std::vector<Column> noise_columns_;
  NoiseScale noise_;
};

}  // namespace leaveout::conformal::serving
