// Row-major matrices. They hold no Eigen type, so callers may compile with any flags.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

namespace leaveout {

using Index = std::ptrdiff_t;

// A window on memory that the caller owns: element (i, j) is data[i * stride + j].
template <class T>
struct View {
  T* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index stride = 0;

  View() = default;
  View(T* first, Index n_rows, Index n_cols) : View(first, n_rows, n_cols, n_cols) {}
  View(T* first, Index n_rows, Index n_cols, Index row_stride)
      : data(first), rows(n_rows), cols(n_cols), stride(row_stride) {}
  template <class U>
    requires std::is_same_v<const U, T>
  View(const View<U>& other) : View(other.data, other.rows, other.cols, other.stride) {}

  T& operator()(Index i, Index j) const { return data[i * stride + j]; }
  std::span<T> row(Index i) const { return {data + i * stride, static_cast<std::size_t>(cols)}; }
  View block(Index i, Index j, Index n_rows, Index n_cols) const {
    return {data + i * stride + j, n_rows, n_cols, stride};
  }
  View middle_rows(Index first, Index count) const { return block(first, 0, count, cols); }
};

using MatrixView = View<const double>;
using VectorView = std::span<const double>;
using Vector = std::vector<double>;

// An owning matrix.
class Matrix {
 public:
  Matrix() = default;
  Matrix(Index rows, Index cols, double fill = 0.0);
  explicit Matrix(MatrixView source);
  Matrix(const Matrix&) = default;
  // A move leaves no rows and no columns behind.
  Matrix(Matrix&&) noexcept;
  Matrix& operator=(const Matrix&) = default;
  // Below -O2, freeing the elements is an empty loop over them, so the library does it.
  Matrix& operator=(Matrix&&) noexcept;
  ~Matrix();
  // For a matrix that is about to be overwritten.
  static Matrix uninitialized(Index rows, Index cols);

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  double* data() { return values_.data(); }
  const double* data() const { return values_.data(); }
  double& operator()(Index i, Index j) { return values_[i * cols_ + j]; }
  double operator()(Index i, Index j) const { return values_[i * cols_ + j]; }
  std::span<double> row(Index i) { return view().row(i); }
  VectorView row(Index i) const { return view().row(i); }
  View<double> view() { return {data(), rows_, cols_}; }
  MatrixView view() const { return {data(), rows_, cols_}; }
  operator View<double>() { return view(); }
  operator MatrixView() const { return view(); }

 private:
  // Aligned as suits the size.
  static void* allocate_bytes(std::size_t size);
  static void free_bytes(void* first, std::size_t size);

  // Leaves new elements as they are, where the standard allocator would write zeros.
  template <class T>
  struct Allocator {
    using value_type = T;

    Allocator() = default;
    template <class U>
    explicit Allocator(const Allocator<U>& /*other*/) {}
    T* allocate(std::size_t count) { return static_cast<T*>(allocate_bytes(count * sizeof(T))); }
    void deallocate(T* first, std::size_t count) { free_bytes(first, count * sizeof(T)); }
    void construct(T* /*element*/) {}
    void construct(T* element, T value) { *element = value; }
    bool operator==(const Allocator&) const = default;
  };

  Index rows_ = 0;
  Index cols_ = 0;
  std::vector<double, Allocator<double>> values_;
};

}  // namespace leaveout
