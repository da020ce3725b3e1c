#include <algorithm>
#include <numeric>

#include "check.hpp"
#include "conformal/local/state.hpp"
#include "core/linalg.hpp"
#include "kernels/tiles.hpp"
#include "leaveout/conformal/regressor.hpp"

namespace leaveout::conformal {
namespace {

double squared_distance(VectorView a, VectorView b) {
  double sum = 0;
  for (Index j = 0; j < std::ssize(a); ++j) sum += (a[j] - b[j]) * (a[j] - b[j]);
  return sum;
}

TEST(the_tree_finds_the_nearest_rows) {
  core::Random random(1);
  for (const auto& [n, cols] : {std::pair<Index, Index>{1, 1}, {33, 2}, {700, 11}, {4200, 3}}) {
    const Matrix rows = test::random_matrix(random, n, cols);
    const Vector stretch(cols, 1.0);
    const std::vector<Index> order = tree_order(rows, stretch, {});
    const RowTree tree(rows, stretch, order, {});
    RowTree::Scratch scratch;
    for (int trial = 0; trial < 5; ++trial) {
      const Vector point = test::random_vector(random, cols);
      std::vector<Neighbor> all;
      all.reserve(n);
      for (Index k = 0; k < n; ++k)
        all.emplace_back(squared_distance(point, rows.row(order[k])), k);
      std::ranges::sort(all);
      const auto found = tree.nearest(point, 40, n, scratch);
      CHECK(std::ssize(found) == std::min<Index>(n, 40));
      for (Index k = 0; k < std::ssize(found); ++k) CHECK(found[k].second == all[k].second);
    }
  }
}

TEST(twins_are_merged_in_order) {
  const Vector values = {1, 2, 0.0, 5, 1, 2, -0.0, 5, 2, 1};
  Matrix rows({values.data(), 5, 2});
  CHECK(merge_twins(rows) == std::vector<Index>{0, 1, 0, 1, 2});
  CHECK(rows(2, 0) == 2 && rows(2, 1) == 1);
  TwinLabels labels;
  for (const double label : {1.0, 9.0, 3.0}) labels.add(label);
  const TwinLabels rest = labels.without(9);
  CHECK(rest.count == 2);
  CHECK_NEAR(rest.mean, 2, 1e-12);
  CHECK_NEAR(rest.scatter, 2, 1e-12);
}

// The Gaussian process on every label, one by one, where twins share a part of their noise.
TEST(a_reading_is_the_posterior_given_the_neighbours) {
  core::Random random(2);
  const Index n = 50;
  Process process{
      .covariance = {{.type = KernelType::matern, .length_scales = {1, 1}, .rough_weight = 0.2},
                     0.3,
                     0.7,
                     4},
      .twin_alpha = 0.1};
  const Matrix points = test::random_matrix(random, n, 2);
  std::vector<Index> order(n);
  std::iota(order.begin(), order.end(), 0);
  process.tree = RowTree(points, Vector{1, 1}, order, {});
  process.trends = test::random_vector(random, n);
  std::vector<std::pair<Index, double>> labels;
  for (Index i = 0; i < n; ++i) {
    TwinLabels set;
    for (Index k = 0; k <= i % 3; ++k) set.add(labels.emplace_back(i, random.normal()).second);
    process.counts.push_back(set.count);
    process.means.push_back(set.mean);
    process.scatters.push_back(set.scatter);
  }
  const Matrix kernel = KernelValues(process.covariance.kernel, points).against(points);
  const auto covariance = [&](Index a, Index b) { return kernel(a, b) + 0.7 + (a == b ? 0.2 : 0); };
  Reader reader(process);
  for (const Index hidden : {0, 1, 4}) {
    auto others = labels;
    const auto [row, label] = labels[hidden];
    others.erase(others.begin() + hidden);
    const Index m = std::ssize(others);
    Matrix system(m, m);
    Vector cross(m);
    Vector residuals(m);
    for (Index a = 0; a < m; ++a) {
      for (Index b = 0; b < m; ++b) system(a, b) = covariance(others[a].first, others[b].first);
      system(a, a) += 0.1;
      cross[a] = covariance(others[a].first, row);
      residuals[a] = others[a].second - process.trends[others[a].first];
    }
    CHECK(core::cholesky(system));
    const Vector weights = core::solve_cholesky(system, cross);
    const Reading reading =
        reader.read(points.row(row), process.trends[row], HiddenLabel{row, label});
    CHECK_NEAR(reading.residual, core::dot(weights, residuals), 1e-9);
    CHECK_NEAR(reading.deviation,
               2 * std::sqrt(covariance(row, row) + 0.1 - core::dot(weights, cross)), 1e-9);
  }
}

TEST(the_small_cholesky_inverts) {
  core::Random random(3);
  for (const Index size : {8, 24, 56}) {
    const Matrix root = test::random_matrix(random, size, 2 * size);
    const Matrix matrix = core::product(core::Product::abt, root, root);
    Matrix lower = matrix;
    CHECK(core::cholesky(lower));
    const Matrix expected = core::inverse_cholesky(lower);
    Matrix work = matrix;
    Matrix scratch(size, size);
    CHECK(kernels::tiles().factor(work.data(), size, size));
    kernels::tiles().invert_factor(work.data(), size, scratch.data());
    for (Index i = 0; i < size; ++i) {
      for (Index j = i; j < size; ++j) CHECK_NEAR(work(i, j), expected(i, j), 1e-10);
    }
    work = Matrix(size, size, 1.0);
    CHECK(!kernels::tiles().factor(work.data(), size, size));
  }
}

TEST(the_spread_follows_the_input_that_sets_the_noise) {
  core::Random random(4);
  const Matrix inputs = test::random_matrix(random, 1500, 3);
  Vector errors = test::random_vector(random, 1500);
  for (Index i = 0; i < 1500; ++i)
    errors[i] *= std::exp(0.5 * inputs(i, 2)) * (errors[i] > 0 ? 2 : 1);
  const Spread spread = fit_spread(inputs, 1, errors);
  for (const double value : {-1.0, 1.0}) {
    const LogScales scales = spread.at(Vector{0, 0, value});
    CHECK_NEAR(scales.size + scales.tilt, std::log(2 * 1.645) + 0.5 * value, 0.2);
    CHECK_NEAR(scales.size - scales.tilt, std::log(1.645) + 0.5 * value, 0.2);
  }
}

TEST(a_regressor_can_be_local) {
  core::Random random(5);
  const Matrix x = test::random_matrix(random, 40, 2);
  const Vector y = test::random_vector(random, 40);
  const Regressor regressor = fit_regressor(x, y, {.method = RegressorMethod::local});
  const Matrix ends = predict_interval(regressor, x);
  const Vector centers = predict(regressor, x);
  for (Index i = 0; i < 40; ++i) CHECK(ends(i, 0) < centers[i] && centers[i] < ends(i, 1));
  CHECK(!fit_regressor(x, y, {.method = RegressorMethod::automatic}).local);
  CHECK_REJECTS("tunes its own kernel", fit_local(x, y, {{.alpha = 1.0}}));
  CHECK_REJECTS("X has 1 columns", predict(regressor, x.view().block(0, 0, 2, 1)));
}

}  // namespace
}  // namespace leaveout::conformal
