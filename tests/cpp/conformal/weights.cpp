// Weights as a C++ program uses them: for a shift, and for new groups.
#include "leaveout/conformal/weights.hpp"

#include <algorithm>
#include <numeric>

#include "check.hpp"
#include "leaveout/conformal/classifier.hpp"
#include "leaveout/conformal/cross.hpp"
#include "leaveout/conformal/exact_huber.hpp"
#include "leaveout/conformal/split.hpp"
#include "leaveout/conformal/stable.hpp"

namespace {

using namespace leaveout;
using namespace leaveout::conformal;

// A row of whole weight m ranks as m rows would, and the test row's weight raises the level.
TEST(a_whole_weight_counts_as_so_many_rows) {
  const Vector residuals = {0.5, -2, 1, 3, -0.25};
  const Vector weights = {3, 1, 0, 2, 4};
  Vector repeated;
  for (Index i = 0; i < 5; ++i) repeated.insert(repeated.end(), weights[i], residuals[i]);
  const Vector zero = {0};
  const Vector one = {1};
  const auto bounds = [](Index n) {
    return std::vector<StabilityBound>{{{0}, Vector(n, 0.5), {0.25}, {0.125}}};
  };
  for (const Side side : {Side::both, Side::lower, Side::upper}) {
    IntervalRequest request{.confidence_levels = {0.3, 0.7, 0.9, 0.95}, .side = side};
    const Matrix expected = stable_intervals(repeated, zero, bounds(10), request);
    request.training_weights = weights;
    request.test_weights = one;
    CHECK(std::ranges::equal(stable_intervals(residuals, zero, bounds(5), request).row(0),
                             expected.row(0)));
  }
}

TEST(exact_ridge_and_huber_weigh_alike_where_their_fits_agree) {
  core::Random random(0);
  const Matrix x = test::random_matrix(random, 60, 2);
  Vector y(60);
  Vector weights(60);
  for (Index i = 0; i < 60; ++i) {
    weights[i] = i % 9 == 0 ? 0 : std::exp(x(i, 0));
    y[i] = x(i, 1) + weights[i] * random.normal();
  }
  const RidgeFit ridge = fit_ridge(x, y, {.alpha = 1});
  const HuberFit huber = fit_huber(x, y, {.alpha = 1, .epsilon = 1e9});
  const Vector asked = {0, 1, 7, 1e4};
  const MatrixView rows = x.view().middle_rows(0, 4);
  IntervalRequest request{.confidence_levels = {0.8}, .test_weights = asked};
  const Matrix walked =
      PreparedExactHuber(huber, y, {}, {}, weights, {}).predict_interval(rows, request);
  CHECK_REJECTS("both or to neither", PreparedRidge(ridge).predict_interval(rows, request));
  CHECK_REJECTS("distribution", PreparedRidge(ridge, {}, weights).predict_distribution(rows));
  request.training_weights = weights;
  const Matrix solved = predict_interval(ridge, rows, request);
  for (Index j = 0; j < 3; ++j) CHECK_NEAR(walked(j, 1), solved(j, 1), 1e-4);
  CHECK(std::isinf(walked(3, 1)) && std::isinf(solved(3, 1)));
  CHECK_REJECTS("takes no weights", split_intervals(weights, asked, request));
}

TEST(a_group_split_keeps_groups_whole_and_weighs_each_as_one) {
  std::vector<Index> groups;
  for (Index g = 0; g < 30; ++g) groups.insert(groups.begin(), 1 + g % 7, 1000 * g);
  const std::vector<Index> roles = draw_group_split(groups);
  const Vector weights = group_weights(groups, roles);
  CHECK_NEAR(std::accumulate(weights.begin(), weights.end(), 0.0), 19, 1e-12);
  for (Index i = 1; i < std::ssize(groups); ++i) {
    CHECK(groups[i] != groups[i - 1] || roles[i] == roles[i - 1]);
  }
  const Vector y(groups.size(), 1.0);
  const SplitCalibration split(ConformityScore::absolute, {weights}, y, roles, weights);
  const Vector one = {1};
  const Matrix ends = split.predict_interval({one}, {{0.95, 0.96}, {}, Side::both, one});
  CHECK(std::isfinite(ends(0, 0)) && std::isinf(ends(0, 1)));
  const ModelOutputs outputs{one};
  CHECK_REJECTS("takes no weights", cross_intervals({&split, 1}, {&outputs, 1}));
  CHECK_REJECTS("number the groups", group_weights(std::vector<Index>{-1}));
  CHECK_NEAR(effective_size(Vector{1e300, 1e300, 0}), 2, 1e-15);
}

TEST(the_default_classifier_takes_a_shift) {
  core::Random random(1);
  const Matrix x = test::random_matrix(random, 24, 1);
  std::vector<Index> labels(24);
  for (Index i = 0; i < 24; ++i) labels[i] = x(i, 0) > 0 ? 1 : 0;
  const Vector weights(24, 2.0);
  const Classifier model = fit_classifier(x, labels, {.shift_weights = weights});
  const Matrix plain = fit_classifier(x, labels).p_values(x);
  CHECK(std::ranges::equal(model.p_values(x, {{}, weights}).row(5), plain.row(5)));
  CHECK(model.counts(0.9, 0, 100).any_label && !model.counts(0.9, 0, 2).any_label);
  CHECK(model.guarantee().statement.starts_with("for a row of the shifted population"));
  CHECK_REJECTS("both or to neither", model.predict_set(x));
}

}  // namespace
