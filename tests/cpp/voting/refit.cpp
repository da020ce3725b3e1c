#include <algorithm>
#include <cmath>

#include "check.hpp"
#include "leaveout/voting/least_squares.hpp"

namespace leaveout::voting {
namespace {

TEST(voting_refit_around_a_learner_of_ones_own) {
  Vector y;
  for (int row = 0; row < 302; ++row) y.push_back(row < 2 ? 1e9 : row % 15);
  Index most_rows = 302;
  const auto mean = [&](Rows rows) -> std::optional<double> {
    if (std::ssize(rows) > most_rows) return std::nullopt;
    double sum = 0;
    for (const Index row : rows) sum += y[row];
    return sum / static_cast<double>(rows.size());
  };
  const auto predict = [](double answer, Index /*row*/) { return answer; };
  const RoveOptions options{.n_candidates = 12, .n_votes = 20};
  const Refit<double> refit = rove_with_refit(mean, predict, y, options).refit;
  CHECK(refit.fit == 7 && refit.n_refits == 1 && refit.warnings.empty());
  CHECK(refit.dropped_rows == std::vector<Index>({0, 1}));

  most_rows = 200;
  const auto abstained = rove_with_refit(mean, predict, y, options);
  CHECK(abstained.refit.fit == abstained.vote.winner() && abstained.refit.dropped_rows.empty());
  CHECK(abstained.refit.warnings.size() == 1);
  CHECK(abstained.refit.guarantee.statement.starts_with("the refit failed"));
}

TEST(voting_native_refit_ignores_threads_and_wild_rows) {
  core::Random random(2);
  Matrix padded = test::random_matrix(random, 2100, 10);
  const MatrixView x = padded.view().block(0, 0, 2100, 9);
  Vector y = test::random_vector(random, 2100);
  for (Index row = 0; row < x.rows; ++row) y[row] = 0.01 * y[row] + 3 * x(row, 8);
  y[1023] = 1e300;
  padded(2099, 8) = 1e308;
  const RoveOptions options{.n_candidates = 6, .n_votes = 20};
  const auto one = rove_least_squares_with_refit(x, y, {}, options, {}, {.threads = 1}).refit;
  const auto three = rove_least_squares_with_refit(x, y, {}, options, {}, {.threads = 3}).refit;
  CHECK(one.dropped_rows == std::vector<Index>({1023, 2099}));
  CHECK_NEAR(one.fit.coefficients[8], 3, 1e-3);
  CHECK(one.fit.coefficients == three.fit.coefficients);
}

TEST(voting_refit_stops_though_the_rows_never_settle) {
  Index fits = 0;
  const auto write = [&](std::span<double> residuals) {
    std::ranges::fill(residuals, 1.0);
    residuals[fits % 2] = HUGE_VAL;
  };
  const auto fit = [&](Rows /*dropped*/) { return ++fits > 0; };
  CHECK(run_refit(Vector(30), 5, {write, fit}).n_refits == kMostRefits && fits == kMostRefits);
}

TEST(voting_refit_rejects_bad_input) {
  Matrix x(20, 1);
  const Vector y(20);
  const auto write_nan = [](std::span<double> residuals) { residuals[3] = NAN; };
  CHECK_REJECTS("row 3 is NaN", run_refit(y, 5, {write_nan, [](Rows) { return true; }}));
  CHECK_REJECTS("is empty", run_refit(y, 5, {}));
  CHECK_REJECTS("cut=0", rove_least_squares_with_refit(x, y, {}, {}, {.cut = 0}));
  CHECK_REJECTS("winner has 0", refit_least_squares(x, y, {}, 5));
  CHECK_REJECTS("winner_size", refit_least_squares(x, y, {{1}}, 21));
  CHECK_REJECTS("must increase", kept_rows(20, std::vector<Index>{4, 4}));
  CHECK_REJECTS("contain 20", lost_category_warning(x, std::vector<Index>{20}));
  CHECK_REJECTS("2 names", lost_category_warning(x, {}, {"a", "b"}));
}

TEST(voting_short_lists_of_rows_match_their_bits) {
  for (const Pool pool : {Pool::all_rows, Pool::second_half}) {
    const Subsamples subsamples(10000, std::vector<Index>(20, 4), 3, pool);
    for (Index b = 0; b < subsamples.count(); ++b) {
      std::vector<std::uint64_t> bits(157);
      for (const Index row : subsamples.rows(b)) bits[row / 64] |= 1ULL << row % 64;
      CHECK(bits == subsamples.members(b) && std::ranges::is_sorted(subsamples.rows(b)));
    }
  }
}

}  // namespace
}  // namespace leaveout::voting
