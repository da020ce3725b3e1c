// Products with a panel that holds only a few rows.
#pragma once

#include <algorithm>

#include "core/linalg.hpp"
#include "kernels/panels.hpp"
#include "kernels/tiles.hpp"

namespace leaveout::conformal {

// out (rows × kPanel) = A·panel for the panel's first `count` lanes; the others may become 0.
// `product(b, width, c)` is one of kernels/tiles.hpp, which round alike at every width.
template <class Product>
void product_with_used_lanes(const double* panel, Index depth, Index count, Index rows, double* out,
                             const Product& product) {
  using kernels::kPanel;
  const Index lanes = core::round_up(count, kernels::tiles().padding);
  // Otherwise the copies would cost what they save.
  if (lanes > kPanel / 2 || depth < 128 || rows < 32) return product(panel, kPanel, out);
  Matrix narrow = Matrix::uninitialized(depth, lanes);
  for (Index k = 0; k < depth; ++k) std::copy_n(panel + k * kPanel, lanes, narrow.row(k).data());
  Matrix result = Matrix::uninitialized(rows, lanes);
  product(narrow.data(), lanes, result.data());
  std::fill_n(out, rows * kPanel, 0.0);
  for (Index i = 0; i < rows; ++i) std::ranges::copy(result.row(i), out + i * kPanel);
}

}  // namespace leaveout::conformal
