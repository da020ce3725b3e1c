// Argument checks. Messages name the argument, its value and the remedy.
#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include "leaveout/errors.hpp"
#include "leaveout/matrix.hpp"

namespace leaveout::core {

void append(std::string& text, std::string_view part);
void append(std::string& text, double part);
template <class Integer>
  requires std::is_integral_v<Integer>
void append(std::string& text, Integer part) {
  text += std::to_string(part);
}

// Joins text and numbers; a double gets up to ten significant digits.
template <class... Parts>
std::string join(const Parts&... parts) {
  std::string text;
  (append(text, parts), ...);
  return text;
}

template <class Error = InvalidArgument, class... Parts>
void require(bool condition, const Parts&... message) {
  if (!condition) [[unlikely]] {
    throw Error(join(message...));
  }
}

// What a public class holds, which is null only after a move.
template <class Pointer>
auto& held_by(std::string_view type, const Pointer& pointer) {
  require(pointer != nullptr, "this ", type, " was moved from; use the object that it went to");
  return *pointer;
}

// A view without cells needs no memory, so nothing else limits its other side.
inline constexpr Index kLongestEmptyView = 100'000'000;

// The view's shape and stride describe real memory.
template <class T>
void require_shape(std::string_view name, View<T> view) {
  const bool empty = view.rows == 0 || view.cols == 0;
  require(view.rows >= 0 && view.cols >= 0 && (empty || view.data != nullptr) &&
              (view.stride >= view.cols || view.rows <= 1),
          name, " has shape (", view.rows, ", ", view.cols, ") and stride ", view.stride,
          "; it needs data, sizes of at least 0 and a stride of at least its column count");
  require<SizeLimitExceeded>(
      !empty || view.rows + view.cols <= kLongestEmptyView, name, " has shape (", view.rows, ", ",
      view.cols, "); without any values, its rows or columns are limited to ", kLongestEmptyView);
}

bool all_finite(VectorView values);
void require_finite(std::string_view name, VectorView values);
// Also checks the shape. `first_row` is added to the row named in the message.
void require_finite(std::string_view name, MatrixView values, Index first_row = 0);
// Infinity is allowed.
void require_no_nan(std::string_view name, VectorView values);
// NaN is allowed.
void require_no_infinity(std::string_view name, MatrixView values);
void require_same_rows(std::string_view name, Index rows, std::string_view other, Index other_rows);
// 0 < value < 1.
void require_fraction(std::string_view name, double value);
// 0 < value < infinity.
void require_positive(std::string_view name, double value);
// Below `low` throws InvalidArgument, above `high` SizeLimitExceeded.
void require_count(std::string_view name, Index value, Index low, Index high);
// Throws SizeLimitExceeded unless `bytes` more fit the machine, the container and `ulimit -v`.
void require_memory(double bytes, std::string_view what, std::string_view remedy);

}  // namespace leaveout::core
