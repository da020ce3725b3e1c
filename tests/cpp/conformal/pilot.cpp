#include <algorithm>

#include "check.hpp"
#include "leaveout/conformal/huber.hpp"
#include "leaveout/conformal/regressor.hpp"

namespace leaveout::conformal {
namespace {

constexpr Index kRows = 90;

// Two numeric columns, and then a variable whose one-hot columns start with `unused` empty ones.
Matrix with_categories(MatrixView numeric, Index unused) {
  Matrix x(numeric.rows, 5 + unused);
  for (Index i = 0; i < numeric.rows; ++i) {
    std::ranges::copy(numeric.row(i), x.row(i).begin());
    x(i, 2 + unused + i % 3) = 1;
  }
  return x;
}

Regressor fit_with_categories(MatrixView x, VectorView y) {
  RegressorOptions options{.adaptive = true};
  options.tuning.variables = {0, 1};
  options.tuning.variables.resize(x.cols, 2);
  return fit_regressor(x, y, options);
}

TEST(a_scored_rows_category_changes_no_bit_of_the_tuning) {
  core::Random random(1);
  for (Index unused = 1; unused <= 8; ++unused) {
    const Matrix numeric = test::random_matrix(random, kRows, 2);
    Vector y = test::random_vector(random, kRows);
    for (Index i = 0; i < kRows; ++i) y[i] = y[i] * numeric(i, 0) + static_cast<double>(i % 3);
    const Matrix x = with_categories(numeric, 0);
    const Regressor before = fit_with_categories(x, y);

    const Index row = std::ranges::find(before.training_strata, 0) - before.training_strata.begin();
    Matrix edited = with_categories(numeric, unused);
    std::ranges::fill(edited.row(row), 0.0);
    edited(row, 0) = 99999999;
    edited(row, 2) = 1;
    const Regressor after = fit_with_categories(edited, y);

    const Kernel& kernel = before.ridge.options.kernel;
    CHECK(after.ridge.options.alpha == before.ridge.options.alpha);
    CHECK(after.ridge.options.kernel.linear_weight == kernel.linear_weight);
    CHECK(after.ridge.options.kernel.length_scales.back() == kernel.length_scales.back());
    CHECK(before.noise.low < before.noise.high);
    CHECK(predict(after.noise, with_categories(numeric, unused)) == predict(before.noise, x));
  }
}

TEST(huber_leaves_a_far_row_out) {
  core::Random random(2);
  Matrix x = test::random_matrix(random, kRows, 2);
  const Vector y = test::random_vector(random, kRows);
  x(kRows - 1, 0) = 99999999;
  const HuberOptions options = tune_huber(x, y, kRows, {.model = {.kernel = KernelType::linear}});
  CHECK(options.scaling.scale[0] < 2);
  const HuberFit fit = fit_huber(x, y, options);
  const HuberFit without =
      fit_huber(x.view().middle_rows(0, kRows - 1), VectorView(y).first(kRows - 1), options);
  CHECK(fit.far_rows == std::vector<Index>{kRows - 1});
  CHECK(predict(fit, x) == predict(without, x));
}

}  // namespace
}  // namespace leaveout::conformal
