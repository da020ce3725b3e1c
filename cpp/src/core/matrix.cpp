#include "leaveout/matrix.hpp"

#include <algorithm>

#include "core/checks.hpp"
#include "core/machine.hpp"

namespace leaveout {

Matrix::Matrix(Index rows, Index cols, double fill) : rows_(rows), cols_(cols) {
  core::require(rows >= 0 && cols >= 0, "a matrix cannot have shape (", rows, ", ", cols, ")");
  core::require_memory(8.0 * rows * cols, "a working matrix", "use fewer rows or columns");
  values_.reserve(rows * cols);
  core::prefer_huge_pages(values_.data(), 8 * rows * cols);
  values_.assign(rows * cols, fill);
}

Matrix::Matrix(MatrixView source) : Matrix(source.rows, source.cols) {
  for (Index i = 0; i < rows_; ++i) std::ranges::copy(source.row(i), row(i).begin());
}

}  // namespace leaveout
