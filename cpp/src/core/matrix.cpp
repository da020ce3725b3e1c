#include "leaveout/matrix.hpp"

#include <algorithm>
#include <cmath>
#include <new>
#include <utility>

#include "core/checks.hpp"
#include "core/machine.hpp"

namespace leaveout {
namespace {

// On a cache line, fewer vector loads straddle two. On a huge page, the first megabytes need no
// small pages. Tiny matrices gain less than the slower allocation costs.
std::align_val_t alignment_for(std::size_t size) {
  return std::align_val_t{size >= (16U << 20) ? 2U << 20 : size >= 2048 ? 64 : alignof(double)};
}

}  // namespace

void* Matrix::allocate_bytes(std::size_t size) { return ::operator new(size, alignment_for(size)); }

void Matrix::free_bytes(void* first, std::size_t size) {
  ::operator delete(first, alignment_for(size));
}

Matrix Matrix::uninitialized(Index rows, Index cols) {
  core::require(rows >= 0 && cols >= 0, "a matrix cannot have shape (", rows, ", ", cols, ")");
  core::require_memory(8.0 * rows * cols, "a working matrix", "use fewer rows or columns");
  Matrix matrix;
  matrix.rows_ = rows;
  matrix.cols_ = cols;
  matrix.values_.resize(rows * cols);
  core::prefer_huge_pages(matrix.data(), 8 * rows * cols);
  return matrix;
}

Matrix::Matrix(Index rows, Index cols, double fill) : Matrix(uninitialized(rows, cols)) {
  if (fill == 0 && !std::signbit(fill)) {
    std::fill_n(data(), rows * cols, 0.0);  // A literal lets the compiler call memset.
  } else {
    std::fill_n(data(), rows * cols, fill);
  }
}

Matrix::Matrix(Matrix&& other) noexcept { *this = std::move(other); }

Matrix& Matrix::operator=(Matrix&& other) noexcept {
  rows_ = std::exchange(other.rows_, 0);
  cols_ = std::exchange(other.cols_, 0);
  values_ = std::exchange(other.values_, {});
  return *this;
}

Matrix::~Matrix() = default;

Matrix::Matrix(MatrixView source) : Matrix(uninitialized(source.rows, source.cols)) {
  // Without columns, a damaged file can claim any number of rows at no cost.
  if (cols_ == 0) return;
  for (Index i = 0; i < rows_; ++i) std::ranges::copy(source.row(i), row(i).begin());
}

}  // namespace leaveout
