#include <algorithm>
#include <tuple>

#include "check.hpp"
#include "core/radix_sort.hpp"
#include "leaveout/levelset/logistic.hpp"
#include "leaveout/levelset/mlsa.hpp"
#include "leaveout/levelset/rules.hpp"
#include "levelset/ball.hpp"

using namespace leaveout;
using namespace leaveout::levelset;

namespace {

using Labels = std::vector<std::uint8_t>;

Labels noisy_labels(core::Random& random, MatrixView x) {
  Labels y(x.rows);
  for (Index i = 0; i < x.rows; ++i) y[i] = x(i, 0) + random.normal() > 0;
  return y;
}

// The votes on row i of every rule, for columns of whole numbers that leave no gaps up to `top`.
Labels list_rules(MatrixView x, Index i, int top, RuleClass rule_class) {
  Labels votes;
  const auto add = [&](bool inside) { votes.insert(votes.end(), {inside, !inside}); };
  add(true);
  for (Index j = 0; j < x.cols; ++j) {
    for (int a = 0; a < top; ++a) {
      const bool above = x(i, j) > a;
      add(above);
      if (rule_class == RuleClass::stumps) continue;
      for (int b = a + 1; b < top; ++b) add(above && x(i, j) <= b);
      for (Index k = 0; rule_class == RuleClass::pairs && k < j; ++k) {
        for (int b = 0; b < 4 * top; ++b) {
          const int cut = b / 4;
          add(above == (b % 2 == 0) && (x(i, k) > cut) == (b % 4 < 2));
        }
      }
    }
  }
  return votes;
}

double loss_without(MatrixView rows, Index skipped, double first, double second) {
  double loss = 0;
  for (Index i = 0; i < rows.rows; ++i) {
    if (i != skipped) loss += std::log1p(std::exp(-rows(i, 0) * first - rows(i, 1) * second));
  }
  return loss;
}

}  // namespace

TEST(levelset_radix_sort_agrees_with_the_standard_one) {
  core::Random random(1);
  Vector spare;
  for (const double offset : {0.0, 1e9, -1e15}) {
    Vector values = test::random_vector(random, 3000);
    for (double& value : values) value += random.below(3) * offset;
    Vector expected = values;
    std::ranges::sort(expected);
    core::radix_sort(values, spare);
    CHECK(values == expected);
  }
}

TEST(levelset_rules_equal_their_listed_matrix) {
  core::Random random(2);
  for (int round = 0; round < 18; ++round) {
    const auto rule_class = static_cast<RuleClass>(round % 3);
    const int top = static_cast<int>(random.below(20));
    Matrix storage(top + 1 + random.below(30), 4);
    const View<double> x = storage.view().block(0, 1, storage.rows(), 1 + random.below(3));
    Labels y(x.rows);
    Labels listed;
    for (Index i = 0; i < x.rows; ++i) {
      for (Index j = 0; j < x.cols; ++j)
        x(i, j) = i <= top ? (i + 5 * j) % (top + 1) : random.below(top + 1);
      y[i] = x(i, 0) > top * random.uniform();
      const Labels votes = list_rules(x, i, top, rule_class);
      listed.insert(listed.end(), votes.begin(), votes.end());
    }
    const View<const std::uint8_t> votes(listed.data(), x.rows, std::ssize(listed) / x.rows);
    const Tolerances grid = {Tolerances::Kind::given, {0, 2, 5}};
    const auto expected = mlsa_votes(votes, std::vector<std::int64_t>(y.begin(), y.end()), grid);
    const RuleResult result = mlsa_rules(x, y, {rule_class, grid}, {.threads = 2});
    CHECK(std::ranges::equal(result.loo_predictions, expected.loo_predictions));
    CHECK(result.level_sizes == expected.level_sizes);
    CHECK(std::ranges::equal(predict(result.model, x), predict_votes(expected.model, votes)));
  }
}

TEST(levelset_left_out_minima_match_a_pattern_search) {
  core::Random random(3);
  for (const double radius : {0.3, 10.0}) {
    Matrix rows = test::random_matrix(random, 120, 2);
    for (Index i = 0; i < rows.rows(); ++i) rows(i, 0) += 0.7;
    rows(0, 0) = -12;
    const Ball ball(rows, radius, {});
    for (Index row = 0; row < 8; ++row) {
      double length = radius / 2;
      double angle = 0;
      double least = 1e300;
      for (int round = 0; round < 240; ++round) {
        const double move = std::pow(0.96, round) * (round % 2 == 0 ? 1 : -1);
        const double l = std::clamp(length + (round % 4 < 2 ? radius * move : 0), 0.01, radius);
        const double a = angle + (round % 4 < 2 ? 0 : move);
        const double loss = loss_without(rows, row, l * std::cos(a), l * std::sin(a));
        if (loss < least) std::tie(least, length, angle) = std::tuple(loss, l, a);
      }
      CHECK_NEAR(ball.least_loss_without(row, 1e-3, {}), least, 2e-3);
    }
  }
}

TEST(levelset_logistic_matches_quadrature_for_any_thread_count) {
  core::Random random(4);
  Matrix storage = test::random_matrix(random, 12, 2);
  const View<double> x = storage.view().block(0, 0, 12, 1);
  const Labels y = noisy_labels(random, x);
  const LogisticOptions options{.radius = 4,
                                .fit_intercept = false,
                                .tolerances = {Tolerances::Kind::given, {1}},
                                .n_draws = 4096};
  const LogisticResult result = mlsa_logistic(x, y, options, {.threads = 1});
  CHECK(result.loo_predictions == mlsa_logistic(x, y, options, {.threads = 3}).loo_predictions);
  constexpr Index kPoints = 801;
  const auto sigmoid = [&](Index i, Index point) {
    return 1 / (1 + std::exp(-(point / 100.0 - 4) * x(i, 0) / result.model.scales[0]));
  };
  Matrix losses(x.rows, kPoints);
  for (Index i = 0; i < x.rows; ++i) {
    for (Index p = 0; p < kPoints; ++p)
      losses(i, p) = -std::log(y[i] != 0 ? sigmoid(i, p) : 1 - sigmoid(i, p));
  }
  const Vector predicted = predict(result.model, x);
  for (Index i = 0; i < x.rows; ++i) {
    const auto mean = [&](const LevelSets& sets) {
      double sum = 0;
      for (const Index point : sets.members) sum += sigmoid(i, point);
      return sum / sets.sizes[0];
    };
    CHECK_NEAR(result.loo_predictions[i], mean(level_sets_without(losses, i, Vector{1})),
               5 * result.monte_carlo_errors[i] + 2e-3);
    Vector totals(kPoints);
    for (Index k = 0; k < x.rows * kPoints; ++k) totals[k % kPoints] += losses.data()[k];
    CHECK_NEAR(predicted[i], mean(level_sets(totals, Vector{1})), 0.02);
  }
}

TEST(levelset_unlisted_calls_reject_bad_input) {
  core::Random random(5);
  const Matrix x = test::random_matrix(random, 6, 2);
  const Labels y = noisy_labels(random, x);
  const MatrixView one_row = x.view().middle_rows(0, 1);
  CHECK_REJECTS("0 or 1", mlsa_rules(one_row, Labels{2}));
  CHECK_REJECTS("6 rows but y has 1", mlsa_logistic(x, Labels{1}));
  CHECK_REJECTS("at least 1 row", mlsa_rules({}, {}));
  CHECK_REJECTS("needs data", mlsa_logistic({nullptr, 6, 2}, y));
  CHECK(mlsa_rules(one_row, Labels{1}).n_candidates == 2);

  const RuleModel rules = mlsa_rules(x, y, {RuleClass::pairs}).model;
  CHECK_REJECTS("1 columns but the fit had 2", predict(rules, x.view().block(0, 0, 6, 1)));
  std::vector<RuleModel> damaged(4, rules);
  damaged[0].bins[3] = 300;
  damaged[1].groups[0] = 2;
  damaged[2].offsets[1] = 99;
  damaged[3] = {};
  for (const RuleModel& model : damaged) CHECK_REJECTS("damaged", predict(model, x));

  LogisticResult lone = mlsa_logistic(one_row, Labels{1}, {.n_draws = 1024});
  CHECK_NEAR(lone.loo_predictions[0], 0.5, 5 * lone.monte_carlo_errors[0]);
  lone.model.weights.pop_back();
  CHECK_REJECTS("damaged", predict(lone.model, x));
}
