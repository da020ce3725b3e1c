#include "leaveout/voting/least_squares.hpp"

#include <algorithm>
#include <limits>

#include "check.hpp"
#include "core/linalg.hpp"
#include "voting/linear_losses.hpp"

namespace leaveout::voting {
namespace {

LinearModel slow_fit(MatrixView x, VectorView y, Rows rows) {
  const Index d = x.cols;
  Matrix gram(d + 1, d + 1);
  Vector right(d + 1);
  for (const Index row : rows) {
    const auto feature = [&](Index j) { return j < d ? x(row, j) : 1.0; };
    for (Index i = 0; i <= d; ++i) {
      right[i] += feature(i) * y[row];
      for (Index j = 0; j <= i; ++j) gram(i, j) += feature(i) * feature(j);
    }
  }
  CHECK(core::cholesky(gram));
  const Vector solution = core::solve_cholesky(gram, right);
  return {Vector(solution.begin(), solution.end() - 1), solution.back()};
}

TEST(voting_native_least_squares_matches_the_generic_path) {
  core::Random random(1);
  for (int trial = 0; trial < 16; ++trial) {
    const Index d = trial == 0 ? 2 : 1 + random.below(19);
    const Index n = trial == 0 ? 70001 : 200 + random.below(trial == 1 ? 5000 : 200);
    const Matrix padded = test::random_matrix(random, n, d + trial % 3);
    const MatrixView x = padded.view().block(0, 0, n, d);
    const Vector y = test::random_vector(random, n);
    const bool squared = trial % 4 < 2;
    const RoveOptions options{.split = trial % 2 == 1,
                              .n_candidates = 1 + random.below(13),
                              .size_rule = SizeRule::ladder,
                              .n_features = d,
                              .seed = random.bits()};
    const auto loss = [&](const LinearModel& fit, Index row) {
      const double residual = y[row] - fit.intercept - core::dot(x.row(row), fit.coefficients);
      return squared ? residual * residual : std::abs(residual);
    };
    const auto slow = rove([&](Rows rows) { return slow_fit(x, y, rows); }, loss, n, options);
    const auto kind = squared ? RegressionLoss::squared_error : RegressionLoss::absolute_error;
    const auto fast = rove_least_squares(x, y, kind, options, {.threads = 1});
    CHECK(fast.winner_index == slow.winner_index);
    CHECK(fast.vote_shares == slow.vote_shares);
    CHECK_NEAR(fast.epsilon, slow.epsilon, 1e-10);
    for (Index j = 0; j < std::ssize(slow.candidates); ++j) {
      const MatrixView some = x.middle_rows(0, 3);
      CHECK_NEAR(predict(fast.candidates[j], some)[2], predict(slow.candidates[j], some)[2], 1e-9);
    }
    const auto threaded = rove_least_squares(x, y, kind, options, {.threads = 3});
    CHECK(threaded.median_gaps == fast.median_gaps);
    CHECK(threaded.winner().coefficients == fast.winner().coefficients);
  }
}

TEST(voting_sums_from_a_votes_gram_matrix_match_those_by_rows) {
  // The last block is so short that some votes have no row in it.
  constexpr Index kRows = 4100;
  core::Random random(4);
  // Clean rows, wild labels, wild rows, candidates that differ only where no vote can tell, and
  // noise that is tiny beside the labels.
  for (int kind = 0; kind < 5; ++kind) {
    Matrix x = test::random_matrix(random, kRows, 3);
    Vector y = test::random_vector(random, kRows);
    const double noise = kind == 4 ? 1e-7 : 1;
    for (Index i = 0; i < kRows && (kind == 1 || kind == 2); i += 1000)
      (kind == 1 ? y[i] : x(i, 0)) *= 1e5;
    for (Index i = 0; i < kRows && kind == 3; ++i) x(i, 2) = x(i, 1) + 1e-9 * random.normal();
    for (Index i = 0; i < kRows && kind == 4; ++i) y[i] = noise * y[i] + x(i, 0);
    const Design design(x, y);
    const RovePlan plan(kRows, {.split = kind == 1, .n_votes = 5, .vote_size = 300});
    Matrix weights(80, 5);
    for (Index j = 0; j < weights.rows(); ++j) {
      const double shared = kind == 3 ? 1e6 * random.normal() : 0;
      const double first = (kind == 4 ? 1 : 0) + 0.1 * noise * random.normal();
      const LinearModel fit{{first, shared + 0.1 * noise * random.normal(), -shared}, 0.2 * noise};
      std::ranges::copy(design.to_weights(fit), weights.row(j).begin());
    }
    const Matrix totals = total_losses(design, plan, weights, true, {.threads = 2});
    CHECK(totals.rows() == (kind == 1 ? 10 : 5));
    const auto is_same = [&](const Matrix& other) {
      return std::equal(totals.data(), totals.data() + totals.rows() * 80, other.data());
    };
    // Other votes are then summed together.
    CHECK(is_same(total_losses(design, plan, weights, true, {.threads = 1})));
    // Sums by rows are far above 0, so this tells which way was taken. In the last kind, the
    // reference happens to beat every candidate by a little.
    const double ceiling = kind < 3 ? 0 : 20 * noise * noise;
    CHECK((std::ranges::min(totals.row(0)) < ceiling) == (kind != 3));

    CHECK(votes_can_join_pass(design, plan));
    const Matrix grams = subsample_grams(design, plan.candidates(), {.threads = 2}, &plan);
    bool has_ended = false;
    const auto progress = [&](std::string_view stage, Index done, Index total) {
      has_ended = stage == "voting" && done == total;
    };
    const Matrix joined =
        total_losses(design, plan, weights, true, {.progress = progress},
                     grams.view().middle_rows(plan.candidates().count(), totals.rows()));
    CHECK(has_ended);
    // The last digits tell whether the votes had to be summed again.
    CHECK(is_same(joined) == (kind >= 3));

    for (Index vote = 0; vote < totals.rows(); ++vote) {
      const auto rows = (vote < 5 ? plan.votes() : plan.calibration()).rows(vote % 5);
      Matrix z(300, design.width());
      design.write_rows(rows, 0, std::ssize(rows), z.data());
      const MatrixView used = z.view().block(0, 0, 300, 5);
      const Vector first = core::times(used, weights.row(0));
      for (Index j = 1; j < weights.rows(); ++j) {
        const Vector own = core::times(used, weights.row(j));
        double gap = 0;
        for (Index i = 0; i < 300; ++i) gap += (own[i] - first[i]) * (own[i] + first[i]);
        const double room = 1e-7 * (noise * noise + std::abs(gap)) * (kind == 4 ? 100 : 1);
        CHECK_NEAR(totals(vote, j) - totals(vote, 0), gap, room);
        CHECK_NEAR(joined(vote, j) - joined(vote, 0), gap, room);
      }
    }
  }
}

TEST(voting_least_squares_abstains_where_sums_overflow) {
  core::Random random(2);
  Matrix x = test::random_matrix(random, 100, 2);
  const Vector y = test::random_vector(random, 100);
  x(7, 1) = 1e300;
  const Subsamples subsamples(100, std::vector<Index>(20, 50), 0);
  const auto fits = fit_least_squares(x, y, subsamples);
  for (Index j = 0; j < 20; ++j) CHECK(fits[j].has_value() == !(subsamples.members(j)[0] >> 7 & 1));
  CHECK(rove_least_squares(x, y).nominations.n_abstentions > 0);
}

TEST(voting_least_squares_survives_extreme_values) {
  const Vector extremes = {0, 1, -1, 5e-324, 1e-200, 1e15, 1e200, -1.7e308, 1.7e308};
  core::Random random(3);
  int finite = 0;
  for (int trial = 0; trial < 200; ++trial) {
    Matrix x(1 + random.below(20), 1 + random.below(4));
    Vector y(x.rows());
    const Index variety = 1 + random.below(9);
    for (double& value : y) value = extremes[random.below(variety)];
    for (Index i = 0; i < x.rows() * x.cols(); ++i) x.data()[i] = extremes[random.below(variety)];
    const RoveOptions options{.split = trial % 2 == 1, .n_candidates = 6, .n_votes = 9};
    try {
      const auto result = rove_least_squares(x, y, RegressionLoss::squared_error, options);
      CHECK(core::all_finite(result.winner().coefficients) && result.epsilon >= 0);
      ++finite;
    } catch (const InvalidArgument& error) {
      CHECK(std::string_view(error.what()).starts_with("least squares overflows"));
    }
  }
  CHECK(finite > 100);
}

TEST(voting_least_squares_rejects_bad_input) {
  Matrix x(200, 2);
  const Vector y(200);
  CHECK_REJECTS("y has 3", rove_least_squares(x, Vector(3)));
  CHECK_REJECTS("needs data", rove_least_squares(MatrixView(nullptr, 200, 2), y));
  CHECK_REJECTS("no columns", rove_least_squares(Matrix(200, 0), y));
  CHECK_REJECTS("maximize", rove_least_squares(x, y, {}, {.maximize = true}));
  CHECK_REJECTS("has 9", fit_least_squares(x, y, Subsamples(9, {3}, 0)));
  CHECK_REJECTS("the fit has 0", predict({}, x));
  x(199, 1) = std::numeric_limits<double>::infinity();
  CHECK_REJECTS("row 199, column 1", rove_least_squares(x, y));
}

}  // namespace
}  // namespace leaveout::voting
