#include "conformal/saved/parts.hpp"

#include <numeric>

namespace leaveout::conformal {

void require_matrices_have_columns(const saving::Record& record) {
  if (const auto* entries = std::get_if<saving::Record::Map>(&record.value)) {
    for (const auto& entry : *entries) require_matrices_have_columns(entry.second);
  } else if (const auto* array = std::get_if<saving::Array>(&record.value)) {
    core::require(array->shape.size() != 2 || array->shape[0] == 0 || array->shape[1] > 0,
                  "the model is damaged: a matrix has rows but no columns; fit it again");
  }
}

saving::Record saved_tree(const RowTree& tree) {
  Matrix points = Matrix::uninitialized(tree.size(), tree.cols());
  for (Index i = 0; i < tree.size(); ++i) tree.copy_row(i, points.row(i));
  return saving::to_record(std::move(points));
}

RowTree restore_tree(const saving::Record& saved, const Execution& execution) {
  const saving::Array& array = saved.array(saving::Element::f64, 2);
  const MatrixView points(static_cast<const double*>(array.data), array.shape[0], array.shape[1]);
  core::require(points.rows > 0 && points.cols > 0,
                "the local model is damaged in its sizes; fit it again");
  core::require_finite("the local model's rows", points);
  std::vector<Index> order(points.rows);
  std::iota(order.begin(), order.end(), 0);
  return {points, Vector(points.cols, 1.0), order, execution};
}

}  // namespace leaveout::conformal
