// The solver's rounding, and the point at which it stops, depend on the order of the rows. Sorting
// the rows first makes the fit a function of their contents alone. Any fixed order would do, and
// that of the bytes also gives NaN and −0 a place.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "core/checks.hpp"
#include "core/statistics.hpp"
#include "leaveout/conformal/huber.hpp"

namespace leaveout::conformal {
namespace {

int compare_bytes(VectorView first, VectorView second) {
  if (first.empty()) return 0;
  return std::memcmp(std::as_bytes(first).data(), std::as_bytes(second).data(), first.size_bytes());
}

}  // namespace

HuberFit fit_huber_in_any_order(MatrixView x, VectorView y, const HuberOptions& options,
                                const Execution& execution) {
  // These checks come first, so that a message names the caller's row.
  core::require_shape("X", x);
  core::require_no_infinity("X", x);
  core::require_same_rows("y", std::ssize(y), "X", x.rows);
  core::require_finite("y", y);
  std::vector<Index> order(x.rows);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](Index a, Index b) {
    const int by_label = compare_bytes(y.subspan(a, 1), y.subspan(b, 1));
    return by_label != 0 ? by_label < 0 : compare_bytes(x.row(a), x.row(b)) < 0;
  });
  return fit_huber(core::gather_rows(x, order), core::gather<double>(y, order), options, execution);
}

}  // namespace leaveout::conformal
