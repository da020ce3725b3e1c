#include "leaveout/conformal/exact_huber.hpp"

#include <algorithm>
#include <array>
#include <thread>

#include "check.hpp"
#include "leaveout/conformal/quantile.hpp"

using namespace leaveout;
using namespace leaveout::conformal;

namespace {

// How many rows lie in the interval that the others give them.
Index covered_in_turn(Matrix x, Vector y, const HuberOptions& options, double level) {
  const Index n = x.rows() - 1;
  Index covered = 0;
  for (Index turn = 0; turn <= n; ++turn) {
    std::rotate(x.data(), x.data() + x.cols(), x.data() + x.rows() * x.cols());
    std::rotate(y.begin(), y.begin() + 1, y.end());
    const VectorView labels = VectorView(y).first(n);
    const HuberFit fit = fit_huber(x.view().middle_rows(0, n), labels, options);
    const Matrix ends =
        PreparedExactHuber(fit, labels)
            .predict_interval(x.view().middle_rows(n, 1), {.confidence_levels = {level}});
    covered += ends(0, 0) <= y[n] && y[n] <= ends(0, 1) ? 1 : 0;
  }
  return covered;
}

}  // namespace

TEST(exact_huber_covers_enough_rows_when_each_is_the_test_row_in_turn) {
  core::Random random(1);
  Index excess = 0;
  for (int trial = 0; trial < 48; ++trial) {
    Matrix x = test::random_matrix(random, 6 + random.below(20), 1 + random.below(5));
    Vector y = test::random_vector(random, x.rows());
    const bool tied = trial % 5 == 0;
    for (Index i = 0; tied && i < x.rows(); ++i) {
      y[i] = std::round(y[i]);
      for (double& value : x.row(i)) value = std::round(value / 2);
    }
    HuberOptions options{.alpha = std::exp(2 * random.normal()),
                         .epsilon = std::exp(random.normal()),
                         .fit_intercept = trial % 3 != 0,
                         .kernel = {.type = static_cast<KernelType>(trial % 4), .degree = 2}};
    if (trial % 8 > 4) options.kernel.landmarks = test::random_matrix(random, 5, x.cols());
    const Index beyond = covered_in_turn(x, y, options, 0.7) - conformal_rank(x.rows() - 1, 0.7);
    CHECK(beyond >= 0);
    if (!tied) excess += beyond;
  }
  // Only a fallback covers more.
  CHECK(excess <= 10);
}

TEST(exact_huber_gives_threads_the_answers_of_one_batch) {
  core::Random random(2);
  const Matrix x = test::random_matrix(random, 3000, 4);
  const Vector y = test::random_vector(random, x.rows());
  const MatrixView pilot = x.view().middle_rows(0, 100);
  const HuberOptions options = tune_exact_huber(pilot, VectorView(y).first(100), x.rows(),
                                                {.model = {.kernel = KernelType::linear}});
  CHECK_NEAR(options.epsilon, 1.345, 0.4);
  const HuberFit fit = fit_huber(x, y, options);
  const Matrix expected = PreparedExactHuber(fit, y).predict_interval(pilot);
  const PreparedExactHuber shared(fit, y);
  std::vector<Matrix> answers(pilot.rows);
  std::array<std::thread, 4> threads;
  for (Index first = 0; first < 4; ++first) {
    threads[first] = std::thread([&, first] {
      for (Index j = first; j < pilot.rows; j += 4) {
        answers[j] = shared.predict_interval(pilot.middle_rows(j, 1));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (Index j = 0; j < pilot.rows; ++j)
    CHECK(std::ranges::equal(answers[j].row(0), expected.row(j)));
}

TEST(exact_huber_rejects_bad_arguments) {
  core::Random random(3);
  const Matrix x = test::random_matrix(random, 20, 2);
  const Vector y = test::random_vector(random, 20);
  const HuberFit fit = fit_huber(x, y);
  const HuberFit unfitted;
  const std::vector<Index> strata(20);
  CHECK_REJECTS("not fitted", PreparedExactHuber(unfitted, y));
  CHECK_REJECTS("y has", PreparedExactHuber(fit, VectorView(y).first(19)));
  CHECK_REJECTS("training_strata", PreparedExactHuber(fit, y, Strata(strata).first(3)));
  CHECK_REJECTS("training_noise_scales", PreparedExactHuber(fit, y, {}, y));
  const PreparedExactHuber prepared(fit, y);
  CHECK_REJECTS("columns", prepared.predict_interval(x.view().block(0, 0, 20, 1)));
  CHECK_REJECTS("training_strata", prepared.predict_interval(x, {.training_strata = strata}));
  CHECK_REJECTS("confidence_level", prepared.predict_interval(x, {.confidence_levels = {90}}));
  CHECK(prepared.predict_interval(x.view().middle_rows(0, 0)).rows() == 0);
}
