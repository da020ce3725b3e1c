// The kernels that pass over whole rows, against loops, at every width around a register's.
#include "kernels/rows.hpp"

#include <array>

#include "check.hpp"
#include "core/linalg.hpp"
#include "core/statistics.hpp"

namespace leaveout::core {
namespace {

TEST(passes_over_rows_match_loops) {
  constexpr Index kCount = 7;
  const kernels::Rows& kernel = kernels::rows();
  Random random(1);
  for (Index cols = 1; cols < 70; cols += cols < 20 ? 1 : 7) {
    const Matrix padded = test::random_matrix(random, kCount, cols + cols % 2);
    const MatrixView x = padded.view().block(0, cols % 2, kCount, cols);
    const Matrix by_column = test::random_matrix(random, 3, cols);
    const auto [a, b, c] = std::array{by_column.row(0), by_column.row(1), by_column.row(2)};
    const Vector factors = test::random_vector(random, kCount);
    const std::vector<Index> picks = random.permutation(kCount);

    Matrix shifted(kCount, cols + 1, 9.0);
    Matrix scaled = shifted;
    Matrix copied = shifted;
    Matrix picked = shifted;
    Vector dots(kCount);
    Vector sum(a.begin(), a.end());
    CHECK(kernel.standardize(block_of(x), nullptr, nullptr, c.data(), shifted.data(), cols + 1));
    CHECK(kernel.standardize(block_of(x), a.data(), b.data(), c.data(), scaled.data(), cols + 1));
    kernel.copy(block_of(x), copied.data(), cols + 1);
    kernel.pick_scaled(block_of(x), picks.data(), factors.data(), kCount, picked.data(), cols + 1);
    kernel.dots(block_of(x), a.data(), dots.data());
    kernel.add_scaled(block_of(x), factors.data(), sum.data());
    const Matrix gathered = gather_rows(x, picks);
    const Vector expected_sum = transpose_times(x, factors);
    for (Index i = 0; i < kCount; ++i) {
      for (Index k = 0; k < cols; ++k) {
        CHECK(shifted(i, k) == x(i, k) - c[k] && scaled(i, k) == (x(i, k) - a[k]) / b[k] - c[k]);
        CHECK(copied(i, k) == x(i, k) && picked(i, k) == factors[i] * x(picks[i], k));
        CHECK(gathered(i, k) == x(picks[i], k));
        CHECK_NEAR(sum[k], a[k] + expected_sum[k], 1e-13);
      }
      for (const Matrix* out : {&shifted, &scaled, &copied, &picked}) CHECK((*out)(i, cols) == 9);
      CHECK_NEAR(dots[i], dot(x.row(i), a), 1e-13);
      double alone = 0;
      kernel.dots(block_of(x.middle_rows(i, 1)), a.data(), &alone);
      CHECK(alone == dots[i]);
    }
  }
}

TEST(passes_over_rows_notice_one_bad_value_anywhere) {
  const kernels::Rows& kernel = kernels::rows();
  for (Index cols = 1; cols < 20; ++cols) {
    Matrix x(3, cols);
    Matrix out = x;
    const Vector zeros(cols);
    const Vector ones(cols, 1.0);
    CHECK(!kernel.may_exceed(block_of(x), ones.data(), ones.data()));
    for (double& value : std::span(x.data(), 3 * cols)) {
      value = -1.5;
      CHECK(kernel.may_exceed(block_of(x), zeros.data(), ones.data()));
      for (const double bad : {test::kInf, std::nan("")}) {
        value = bad;
        CHECK(!kernel.standardize(block_of(x), nullptr, nullptr, ones.data(), out.data(), cols));
      }
      value = 0;
    }
  }
}

}  // namespace
}  // namespace leaveout::core
