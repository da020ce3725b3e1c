// The products with a panel, against loops, at every size around a strip's.
#include "kernels/tiles.hpp"

#include <vector>

#include "check.hpp"
#include "kernels/panels.hpp"

namespace leaveout::core {
namespace {

TEST(products_with_a_panel_match_loops) {
  using kernels::kPanel;
  Random random(1);
  for (Index size = 1; size < 15; ++size) {
    Matrix lower = test::random_matrix(random, size, size);
    for (Index i = 0; i < size; ++i) {
      for (Index k = i + 1; k < size; ++k) lower(i, k) = 0;
    }
    const Matrix panel = test::random_matrix(random, size, kPanel);
    Matrix whitened = panel;
    kernels::tiles().whiten(lower.data(), size, whitened.data(), {});
    const std::vector<float> short_lower(lower.data(), lower.data() + size * size);
    const std::vector<float> short_panel(panel.data(), panel.data() + size * kPanel);
    std::vector<float> rounded(size * kPanel);
    kernels::tiles().rounded_product(short_lower.data(), size, size, short_panel.data(),
                                     rounded.data());
    // Few rows take the general product, and must get the same digits.
    Matrix general(size, kPanel);
    kernels::tiles().product(lower.data(), size, size, size, true, panel.data(), kPanel,
                             general.data());
    for (Index i = 0; i < size; ++i) {
      for (Index j = 0; j < kPanel; ++j) {
        double expected = 0;
        for (Index k = 0; k < size; ++k) expected += lower(i, k) * panel(k, j);
        CHECK_NEAR(whitened(i, j), expected, 1e-13);
        CHECK_NEAR(rounded[i * kPanel + j], expected, 1e-5);
        CHECK(whitened(i, j) == general(i, j));
      }
    }
  }
}

}  // namespace
}  // namespace leaveout::core
