#include "leaveout/conformal/selection.hpp"

#include <algorithm>

#include "check.hpp"

namespace leaveout::conformal {
namespace {

TEST(selection_matches_the_step_up_rule) {
  core::Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    // In whole numbers: p = numerator/40 passes rank k at fdr = 1/5 if 5·m·numerator ≤ 40·k.
    std::vector<Index> numerators(random.below(30));
    Vector p_values;
    for (Index& numerator : numerators) {
      numerator = random.below(1 + random.below(41));
      p_values.push_back(static_cast<double>(numerator) / 40);
    }
    std::ranges::sort(numerators);
    const Index m = std::ssize(numerators);
    Index expected = m;
    while (expected > 0 && 5 * m * numerators[expected - 1] > 40 * expected) --expected;
    const std::vector<Index> rows = select_rows(p_values, 0.2);
    CHECK(std::ssize(rows) == expected);
    for (const Index row : rows) CHECK(p_values[row] <= numerators[expected - 1] / 40.0);
  }
  CHECK_NEAR(selection_slope(3, 0.11, Correction::benjamini_yekutieli), 0.02, 1e-15);
}

TEST(stable_p_values_match_counting_every_null) {
  core::Random random(2);
  const auto bounds = [&](Index size) {
    Vector values(size);
    for (double& value : values) {
      const Index kind = random.below(40);
      value = kind == 0   ? 0
              : kind == 1 ? HUGE_VAL
                          : 0.2 * std::abs(random.normal() / random.normal());
    }
    return values;
  };
  // The last has a top that threads share.
  for (const Index n : {0, 1, 16, 17, 33, 65, 129, 700, 65'539}) {
    const Vector nulls = test::random_vector(random, n);
    const Vector tests = test::random_vector(random, 80);
    const Vector train = bounds(n);
    const Vector factors = bounds(80);
    const Vector own = bounds(80);
    const Vector p_values =
        stable_p_values({nulls, train, tests, factors, own}, n + 3, {.threads = 3});
    for (Index j = 0; j < 80; ++j) {
      Index count = 0;
      for (Index i = 0; i < n; ++i) {
        count += nulls[i] + train[i] * factors[j] < tests[j] - own[j] - 1e-9 ? 0 : 1;
      }
      CHECK(p_values[j] == (1.0 + count) / (n + 4));
    }
  }
}

TEST(ridge_p_values_match_refitting) {
  core::Random random(3);
  for (const KernelType type : {KernelType::linear, KernelType::rbf}) {
    Matrix x = test::random_matrix(random, 61, 2);
    Vector y(61);
    std::vector<Index> nulls;
    for (Index i = 0; i < 60; ++i) {
      x(i, 1) /= random.normal();
      y[i] = x(i, 0) + random.normal() > 0 ? 1 : 0;
      if (y[i] == 0) nulls.push_back(i);
    }
    const RidgeOptions options{.kernel = {.type = type}, .target = {.center = 0.5, .scale = 1}};
    const RidgeFit fit = fit_ridge(x.view().middle_rows(0, 60), VectorView(y).first(60), options);
    for (int trial = 0; trial < 15; ++trial) {
      for (double& value : x.row(60)) value = random.normal() / random.uniform();
      const Vector scores = predict(fit_ridge(x, y, options), x);
      const auto count =
          std::ranges::count_if(nulls, [&](Index i) { return scores[i] >= scores[60]; });
      CHECK(ridge_p_values(fit, nulls, 60, x.view().middle_rows(60, 1))[0] == (1.0 + count) / 61);
    }
  }
}

TEST(tuned_transductive_p_values_find_the_wanted_rows) {
  core::Random random(4);
  const Matrix x = test::random_matrix(random, 140, 1);
  Vector labels(100);
  for (Index i = 0; i < 100; ++i) labels[i] = x(i, 0) > 0 ? 1 : 0;
  const Vector p_values = tuned_transductive_p_values(x, labels);
  for (Index j = 0; j < 40; ++j) CHECK(x(100 + j, 0) < 0.1 || p_values[j] == 1.0 / 101);
  CHECK_REJECTS("0 or 1", transductive_p_values(x, Vector{2}, {}));
  CHECK_REJECTS("only 140", transductive_p_values(x, Vector(141), {}));
  CHECK_REJECTS("NaN at row 1", select_rows(Vector{0, std::nan("")}));
  CHECK_REJECTS("n_scored=0", conformal_p_values(labels, 0, labels));
}

}  // namespace
}  // namespace leaveout::conformal
