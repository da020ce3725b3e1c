#include "core/checks.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdio>

#include "core/resources.hpp"

namespace leaveout::core {
namespace {

bool is_packed_and_finite(MatrixView values) {
  const auto size = static_cast<std::size_t>(values.rows * values.cols);
  return values.stride == values.cols && all_finite({values.data, size});
}

}  // namespace

void append(std::string& text, std::string_view part) { text += part; }

void append(std::string& text, double part) {
  std::array<char, 32> digits{};
  std::snprintf(digits.data(), digits.size(), "%.10g", part);
  text += std::isnan(part) ? "NaN" : digits.data();
}

bool all_finite(VectorView values) {
  // An exponent of all ones carries into the sign bit. Unlike isfinite, this loop vectorises.
  constexpr std::uint64_t kExponent = 0x7ffULL << 52;
  std::uint64_t carries = 0;
  for (const double value : values) {
    carries |= (std::bit_cast<std::uint64_t>(value) & kExponent) + (1ULL << 52);
  }
  return (carries >> 63) == 0;
}

void require_finite(std::string_view name, VectorView values) {
  if (all_finite(values)) return;
  for (Index i = 0; i < std::ssize(values); ++i) {
    require(std::isfinite(values[i]), name, " contains ", values[i], " at row ", i,
            "; replace the value or remove the row");
  }
}

void require_finite(std::string_view name, MatrixView values, Index first_row) {
  require_shape(name, values);
  if (values.cols == 0 || is_packed_and_finite(values)) return;
  for (Index i = 0; i < values.rows; ++i) {
    if (all_finite(values.row(i))) continue;
    for (Index j = 0; j < values.cols; ++j) {
      require(std::isfinite(values(i, j)), name, " contains ", values(i, j), " at row ",
              first_row + i, ", column ", j, "; replace the value or remove the row");
    }
  }
}

void require_no_nan(std::string_view name, VectorView values) {
  for (Index i = 0; i < std::ssize(values); ++i) {
    require(!std::isnan(values[i]), name, " contains NaN at row ", i,
            "; replace the value or remove the row");
  }
}

void require_no_infinity(std::string_view name, MatrixView values) {
  require_shape(name, values);
  if (values.cols == 0 || is_packed_and_finite(values)) return;
  for (Index i = 0; i < values.rows; ++i) {
    if (all_finite(values.row(i))) continue;
    for (Index j = 0; j < values.cols; ++j) {
      require(!std::isinf(values(i, j)), name, " contains ", values(i, j), " at row ", i,
              ", column ", j, "; replace the value or remove the row");
    }
  }
}

void require_same_rows(std::string_view name, Index rows, std::string_view other,
                       Index other_rows) {
  require(rows == other_rows, name, " has ", rows, " rows but ", other, " has ", other_rows,
          "; they must have the same number");
}

void require_fraction(std::string_view name, double value) {
  require(value > 0 && value < 1, name, "=", value, " must lie strictly between 0 and 1");
}

void require_positive(std::string_view name, double value) {
  require(value > 0 && std::isfinite(value), name, "=", value, " must be finite and above 0");
}

void require_count(std::string_view name, Index value, Index low, Index high) {
  require(value >= low, name, "=", value, " must be at least ", low);
  require<SizeLimitExceeded>(value <= high, name, "=", value, " is above the limit of ", high);
}

void require_memory(double bytes, std::string_view what, std::string_view remedy) {
  // Asking the system costs microseconds, so small requests are not checked. Room is kept for them.
  constexpr double kSmall = 16e6;
  constexpr double kTiny = 1e6;
  if (bytes < kTiny || (bytes < kSmall && !address_space_is_capped())) return;
  const auto [limit, held] = memory_budget(container_limits());
  require<SizeLimitExceeded>(
      bytes + held + kSmall <= limit, what, " needs ", std::ceil(bytes / 1e6),
      " MB, too much for this process's memory limit of ", std::floor(limit / 1e6),
      " MB, of which it already holds ", std::ceil(held / 1e6), " MB; ", remedy);
}

}  // namespace leaveout::core
