#include "core/linalg.hpp"

#include <algorithm>

#include "check.hpp"
#include "core/statistics.hpp"

namespace leaveout::core {
namespace {

Matrix slow_product(MatrixView a, MatrixView b) {
  Matrix c(a.rows, b.cols);
  for (Index i = 0; i < a.rows; ++i) {
    for (Index k = 0; k < a.cols; ++k) {
      for (Index j = 0; j < b.cols; ++j) c(i, j) += a(i, k) * b(k, j);
    }
  }
  return c;
}

void check_equal(MatrixView a, MatrixView b, double tolerance) {
  CHECK(a.rows == b.rows && a.cols == b.cols);
  for (Index i = 0; i < a.rows; ++i) {
    for (Index j = 0; j < a.cols; ++j) CHECK_NEAR(a(i, j), b(i, j), tolerance);
  }
}

TEST(products_match_loops) {
  Random random(1);
  for (int trial = 0; trial < 30; ++trial) {
    const Matrix a = test::random_matrix(random, random.below(220), random.below(20));
    const Matrix b = test::random_matrix(random, a.cols(), random.below(20));
    const Matrix expected = slow_product(a, b);
    check_equal(product(Product::ab, a, b, {.threads = 2}), expected, 1e-12);
    check_equal(product(Product::abt, a, transpose(b)), expected, 1e-12);
    check_equal(product(Product::atb, transpose(a), b), expected, 1e-12);
  }
}

TEST(a_product_does_not_depend_on_where_its_result_lies) {
  Random random(3);
  for (int trial = 0; trial < 200; ++trial) {
    const Matrix a = test::random_matrix(random, 1 + random.below(4), 1 + random.below(16));
    const Matrix b = test::random_matrix(random, a.cols(), 1 + random.below(16));
    Matrix wide(a.rows(), b.cols() + 8);
    const Matrix first = product(Product::ab, a, b);
    for (Index shift = 0; shift < 8; ++shift) {
      const View<double> c = wide.view().block(0, shift, a.rows(), b.cols());
      multiply(Product::ab, a, b, c);
      check_equal(c, first, 0);
    }
  }
}

TEST(gram_matches_loops_on_any_number_of_threads) {
  Random random(2);
  for (const auto& [rows, cols] : {std::pair{0, 3}, {1, 1}, {9000, 5}, {130, 51}, {40, 133}}) {
    const Matrix x = test::random_matrix(random, rows, cols);
    const auto fill = [&](Index first, View<double> block) {
      for (Index i = 0; i < block.rows; ++i) {
        std::ranges::copy(x.row(first + i), block.row(i).begin());
      }
    };
    check_equal(gram(rows, cols, fill), slow_product(transpose(x), x), 1e-9);
    check_equal(gram(rows, cols, fill), gram(rows, cols, fill, {.threads = 3}), 0);
  }
}

TEST(gram_of_some_rows_is_that_of_their_copy) {
  Random random(5);
  for (const Index cols : {1, 4, 5, 9, 13}) {
    const Matrix x = test::random_matrix(random, 4500, cols);
    // Some blocks keep no row at all.
    const auto is_kept = [&](Index row) { return x(row, 0) > 0 && row / 500 != 2; };
    std::vector<Index> kept;
    for (Index row = 0; row < x.rows(); ++row) {
      if (is_kept(row)) kept.push_back(row);
    }
    const auto fill = [&](Index first, View<double> block) {
      Index count = 0;
      for (Index row = first; row < first + block.rows; ++row) {
        if (is_kept(row)) std::ranges::copy(x.row(row), block.row(count++).begin());
      }
      return count;
    };
    const Matrix copy = gather_rows(x, kept);
    check_equal(gram_of_some(x.rows(), cols, fill, {.threads = 2}, {}),
                slow_product(transpose(copy), copy), 1e-9);
  }
}

TEST(cholesky_factors_solves_and_inverts) {
  Random random(3);
  for (const Index size : {1, 7, 96, 110}) {
    const Matrix x = test::random_matrix(random, size, size + 20);
    const Matrix a = product(Product::abt, x, x);
    Matrix lower = a;
    CHECK(cholesky(lower, {.threads = 2}));
    check_equal(product(Product::abt, lower, lower), a, 1e-10);
    check_equal(product(Product::ab, a, inverse_cholesky(lower)), identity(size), 1e-10);

    const Vector b = test::random_vector(random, size);
    Matrix solved(MatrixView(b.data(), 1, size));
    solve_lower(lower, solved);
    solve_upper(lower, solved);
    check_equal(solved, {solve_cholesky(lower, b).data(), 1, size}, 1e-10);
    check_equal({times(a, solved.row(0)).data(), 1, size}, {b.data(), 1, size}, 1e-10);
  }
  Matrix singular(2, 2, 1.0);
  CHECK(!cholesky(singular));
}

TEST(eigenvectors_satisfy_their_equation) {
  Random random(4);
  const Matrix x = test::random_matrix(random, 6, 6);
  const Matrix a = product(Product::abt, x, x);
  const SymmetricEigen eigen = symmetric_eigen(a, true);
  for (Index k = 0; k < 6; ++k) {
    const Vector image = times(a, eigen.vectors.row(k));
    for (Index i = 0; i < 6; ++i)
      CHECK_NEAR(image[i], eigen.values[k] * eigen.vectors(k, i), 1e-10);
  }
}

}  // namespace
}  // namespace leaveout::core
