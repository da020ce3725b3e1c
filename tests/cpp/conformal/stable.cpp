#include <algorithm>

#include "check.hpp"
#include "leaveout/conformal/bagging.hpp"
#include "leaveout/conformal/huber.hpp"
#include "leaveout/conformal/metrics.hpp"
#include "leaveout/conformal/multi_split.hpp"
#include "leaveout/conformal/quantile.hpp"
#include "leaveout/conformal/sgd.hpp"

using namespace leaveout;
using namespace leaveout::conformal;

namespace {

// A caller's own model: the mean of the labels, clipped to ±1.
struct ClippedMean {
  double mean;
  Index rows;
};

Vector predict(const ClippedMean& fit, MatrixView x, const Execution&) {
  return Vector(x.rows, fit.mean);
}

std::vector<StabilityBound> stability_bounds(const ClippedMean& fit, MatrixView x,
                                             const Execution&) {
  return {bagging_bound(1.0 / (fit.rows + 1), -1, 1, fit.rows, x.rows)};
}

// Refits with the last row of x under several labels, and compares with the bound without it.
template <class Fitter>
void check_bound(MatrixView x, Vector y, const Fitter& fit) {
  const Index n = x.rows - 1;
  const auto before = fit(x.middle_rows(0, n), VectorView(y).first(n));
  const std::vector<StabilityBound> bounds = stability_bounds(before, x.middle_rows(n, 1));
  require_bounds(bounds, n, 1);
  const StabilityBound& bound = bounds.front();
  const Vector old = predict(before, x);
  for (const double label : {-1e12, 0.3, 1e12}) {
    y[n] = label;
    const Vector moved = predict(fit(x, y), x);
    for (Index i = 0; i <= n; ++i) {
      CHECK_NEAR(moved[i], old[i], (i < n ? bound.train[i] * bound.test[0] : bound.own[0]) + 1e-6);
    }
  }
}

}  // namespace

TEST(stable_bounds_hold_on_strided_rows_of_any_shape) {
  core::Random random(1);
  for (int trial = 0; trial < 32; ++trial) {
    const Matrix padded = test::random_matrix(random, 2 + random.below(40), 9);
    const MatrixView x = padded.view().block(0, 1, padded.rows(), 1 + random.below(7));
    const Vector y = test::random_vector(random, x.rows);
    HuberOptions huber{.alpha = std::exp(2 * random.normal()),
                       .epsilon = std::exp(random.normal()),
                       .fit_intercept = trial % 3 != 0,
                       .kernel = {.type = static_cast<KernelType>(trial % 4), .degree = 2},
                       .bound = trial % 6 == 0 ? HuberBound::published : HuberBound::curvature};
    if (trial % 8 > 4) huber.kernel.landmarks = test::random_matrix(random, 5, x.cols);
    check_bound(x, y, [&](MatrixView a, VectorView b) { return fit_huber(a, b, huber); });
    const SgdOptions sgd{.learning_rate = 0.01 * std::exp(3 * random.normal()),
                         .epochs = 3,
                         .hidden_layers = std::vector<Index>(trial % 3, 2),
                         .bound = NetworkBound::proven,
                         .max_norm = 2,
                         .seed = random.bits()};
    check_bound(x, y, [&](MatrixView a, VectorView b) { return fit_sgd(a, b, sgd); });
  }
}

TEST(stable_intervals_take_a_callers_own_model) {
  core::Random random(2);
  const Matrix x(19, 1);
  Vector y = test::random_vector(random, 19);
  const Matrix ends = stable_intervals(ClippedMean{0, 19}, x, y, x.view().middle_rows(0, 2));
  for (double& label : y) label = std::abs(label);
  CHECK_NEAR(ends(1, 1), conformal_quantile(y, 0.9) + 2 * 0.1, 1e-6);
  CHECK(ends(0, 0) == -ends(1, 1));
}

TEST(stable_models_tune_on_a_pilot_and_cover) {
  core::Random random(3);
  const Matrix all = test::random_matrix(random, 1150, 3);
  Vector labels = test::random_vector(random, all.rows());
  for (Index i = 0; i < all.rows(); ++i) labels[i] += 5 * all(i, 0);
  const MatrixView x = all.view().middle_rows(0, 150);
  const VectorView y = VectorView(labels).first(150);
  std::vector<Index> strata(150, 0);
  std::fill_n(strata.begin(), 40, kUnscored);
  const auto check = [&](const auto& fit) {
    const Matrix ends =
        stable_intervals(fit, x, y, all.view().middle_rows(150, 1000), {{0.9}, strata});
    CHECK(coverage(VectorView(labels).last(1000), ends) > 0.82);
    CHECK(mean_width(ends) < 4.5);
  };
  check(
      fit_huber(x, y, tune_huber(x.middle_rows(0, 40), y.first(40), 150, {{KernelType::linear}})));
  check(fit_sgd(x, y, tune_sgd(x.middle_rows(0, 40), y.first(40), 150)));
  CHECK(coverage_guarantee(SgdOptions{}).kind == GuaranteeKind::finite_sample);
  CHECK(coverage_guarantee(SgdOptions{.hidden_layers = {3}}).kind == GuaranteeKind::heuristic);
}

TEST(stable_calls_answer_or_refuse_extreme_values) {
  core::Random random(4);
  const auto extreme = [&] { return std::pow(10.0, 150.0 * (random.below(5) - 2)); };
  int answered = 0;
  for (int trial = 0; trial < 120; ++trial) {
    Matrix x = test::random_matrix(random, 12, 2);
    Vector y = test::random_vector(random, 12);
    const double x_unit = extreme();
    const double y_unit = extreme();
    for (Index i = 0; i < (trial % 2 == 0 ? 12 : 1); ++i) x(i, 0) *= x_unit, y[i] *= y_unit;
    const auto check = [&](const auto& fit) {
      const Matrix ends = stable_intervals(fit, x, y, x);
      for (Index j = 0; j < 12; ++j) CHECK(ends(j, 0) <= ends(j, 1));
      ++answered;
    };
    try {
      const Kernel kernel{.type = static_cast<KernelType>(random.below(4))};
      if (trial % 6 == 0) check(fit_huber(x, y, tune_huber(x, y, 12, {{kernel.type}})));
      if (trial % 6 == 1) check(fit_sgd(x, y, tune_sgd(x, y, 12)));
      check(fit_sgd(x, y, {.learning_rate = extreme(), .epochs = 2, .epsilon = extreme()}));
      check(fit_huber(x, y, {.alpha = extreme(), .epsilon = extreme(), .kernel = kernel}));
    } catch (const InvalidArgument& error) {
      if (std::string_view(error.what()).find("overflow") == std::string_view::npos) throw;
    }
  }
  CHECK(answered > 150);
}

TEST(stable_calls_reject_bad_arguments) {
  const Matrix x(3, 2, 1.0);
  const Vector y = {1, 2, 3};
  CHECK_REJECTS("epsilon", fit_huber(x, y, {.epsilon = 0}));
  CHECK_REJECTS("fit_intercept", fit_huber(x, y, {.bound = HuberBound::published}));
  CHECK_REJECTS("fit_intercept", stability_bounds(fit_huber(x, y), x, HuberBound::published));
  CHECK_REJECTS("y has 2 rows", fit_huber(x, VectorView(y).first(2)));
  CHECK_REJECTS("not fitted", predict(HuberFit{}, x));
  CHECK_REJECTS("fitted on 2", stability_bounds(fit_huber(x, y), Matrix(1, 3)));
  HuberFit huber = fit_huber(x, y);
  huber.solution.gradient.pop_back();
  CHECK_REJECTS("damaged", stability_bounds(huber, x));
  CHECK_REJECTS("max_norm", fit_sgd(x, y, {.hidden_layers = {2}, .bound = NetworkBound::proven}));
  CHECK_REJECTS("initial_weights has 1", fit_sgd(x, y, {.initial_weights = {1}}));
  CHECK_REJECTS("hidden layer", fit_sgd(x, y, {.hidden_layers = {-1}}));
  CHECK_REJECTS("not fitted", predict(SgdFit{}, x));
  SgdFit sgd = fit_sgd(x, y);
  sgd.weights.pop_back();
  CHECK_REJECTS("damaged", predict(sgd, x));
  CHECK_REJECTS("bag_size", draw_bags(3, {.bag_size = 4}));
  CHECK_REJECTS("prediction range", bagging_bound(0.5, 1, 0, 3, 1));
  CHECK_REJECTS("test row 0", stable_intervals(y, y, {}));
  CHECK_REJECTS("lower <= upper", merge_splits(x, Matrix(3, 2), y));
  CHECK_REJECTS("n_splits", merge_splits(Matrix(3, 0), Matrix(3, 0), y));
}
