#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "certify/ballots.hpp"
#include "certify/resampling.hpp"
#include "check.hpp"
#include "core/tails.hpp"
#include "leaveout/certify/interval.hpp"
#include "leaveout/certify/learned_vote.hpp"
#include "leaveout/certify/markov_chain.hpp"
#include "leaveout/certify/series.hpp"
#include "leaveout/certify/spaced_sample.hpp"

using namespace leaveout;
using namespace leaveout::certify;

namespace {

template <class Label>
struct RandomVotes {
  RandomVotes(core::Random& random, Index rows, Index cols)
      : cells(rows * (cols + 3)),
        labels(rows),
        ballots{{cells.data(), rows, cols, cols + 3}, labels} {
    for (Label& cell : cells) cell = static_cast<Label>(random.below(3) - 1);
    for (Label& label : labels) label = static_cast<Label>(random.below(3) - 1);
  }
  std::vector<Label> cells;
  std::vector<Label> labels;
  Ballots<Label> ballots;
};

template <class Label>
void check_packed_sums(Index count, Index voters, Index step) {
  core::Random random(count);
  const RandomVotes<Label> data(random, count * step, voters);
  std::vector<std::uint8_t> signs(kSignDraws * kernels::kTileLines);
  std::vector<int> sums(kSignDraws * voters);
  std::vector<int> right(voters);
  for (Index i = 0; i < count; ++i) {
    if (i % kChunkRows == 0) draw_signs(7, i / kChunkRows, signs);
    for (Index h = 0; h < voters; ++h) {
      right[h] = data.ballots.votes(i * step, h) == data.labels[i * step] ? 1 : -1;
    }
    for (Index draw = 0; draw < kSignDraws; ++draw) {
      const int sign =
          2 * (signs[draw * kernels::kTileLines + i % kChunkRows / 8] >> i % 8 & 1) - 1;
      for (Index h = 0; h < voters; ++h) sums[draw * voters + h] += sign * right[h];
    }
  }
  double total = 0;
  for (Index draw = 0; draw < kSignDraws; ++draw) {
    const auto [low, high] = std::ranges::minmax(std::span(sums).subspan(draw * voters, voters));
    total += std::max(-low, high);
  }
  for (const int threads : {1, 2}) {
    CHECK(rademacher_complexity(data.ballots, step, count, 7, {.threads = threads}) ==
          total / (kSignDraws * count));
  }
}

// Either a clear refusal or a number in [0, 1]. Returns whether it was a number.
template <class Call>
int answers(const Call& call) {
  try {
    const double value = call();
    CHECK(value >= 0 && value <= 1);
    return 1;
  } catch (const InvalidArgument&) {
    return 0;
  }
}

}  // namespace

TEST(certify_packed_sums_equal_plain_sums) {
  check_packed_sums<std::int8_t>(1, 1, 1);
  check_packed_sums<std::int8_t>(2100, 35, 2);
  check_packed_sums<std::int32_t>(1024, 9, 1);
  check_packed_sums<std::int32_t>(21, 1161, 3);
  check_packed_sums<std::int8_t>(131, 129, 1);
}

TEST(certify_support_equals_a_plain_sum) {
  core::Random random(0);
  for (const Index voters : {1, 31, 32, 77}) {
    const RandomVotes<std::int8_t> data(random, 20, voters);
    Vector weights(voters);
    for (Index j = 0; j < voters; ++j) weights[j] = 2.0 * (j + 1) / (voters * (voters + 1));
    const Tally counted = tally(data.ballots, weights, {});
    for (Index i = 0; i < 20; ++i) {
      double sum = 0;
      for (Index j = 0; j < voters; ++j) {
        if (data.ballots.votes(i, j) == data.labels[i]) sum += weights[j];
      }
      CHECK_NEAR(counted.support[i], sum, 1e-14);
    }
  }
}

TEST(certify_draws_reach_every_part_of_the_table_evenly) {
  core::Random random(0);
  for (const Index size : {1, 7, 150'001}) {
    for (const Index marked : {size / 7 + 1, size - size / 5}) {
      std::vector<float> table(size);
      std::fill(table.end() - marked, table.end(), 1.0F);
      Vector sums(2000);
      add_draws(table, std::vector<Index>(sums.size(), 199), sums, random);
      const double p = static_cast<double>(marked) / size;
      const double variance = 199 * p * (1 - p);
      double mean = 0;
      double spread = 0;
      for (const double sum : sums) {
        mean += sum / 2000;
        spread += (sum - 199 * p) * (sum - 199 * p) / 2000;
      }
      CHECK_NEAR(mean, 199 * p, 4 * std::sqrt(variance / 2000) + 1e-9);
      CHECK_NEAR(spread, variance, 0.13 * variance);
    }
  }
}

TEST(certify_known_values) {
  Vector errors(4000);
  std::fill_n(errors.begin(), 240, 1.0);
  CHECK_NEAR(certify_error(errors, ReversibleChain(5)).upper, 0.0905, 5e-5);
  CHECK_NEAR(certify_error(Vector(200), Independent()).upper, 1 - std::pow(0.05, 0.005), 1e-10);
  CHECK_NEAR(core::clopper_pearson_upper(0, 1e9, 0.05), -std::expm1(std::log(0.05) / 1e9), 1e-14);
  CHECK_NEAR(core::student_critical_value(9, 0.05), 2.262157, 1e-6);
  CHECK(spaced_sample(100, BetaMixing([](Index lag) { return lag < 20; })).spacing == 20);
  const std::array p = {0.9, 0.1, 0.1, 0.9};
  const MarkovChain chain(MatrixView(p.data(), 2, 2));
  CHECK_NEAR(chain.relaxation_time().value_or(0), 5, 1e-12);
  CHECK_NEAR(chain.beta(37), 0.5 * std::pow(0.8, 37), 1e-15);
  CHECK_NEAR(chain.integrated_time(Vector{0, 1}), 9, 1e-12);
}

TEST(certify_refuses_bad_input) {
  using Integers = std::vector<std::int64_t>;
  CHECK_REJECTS("row starts", MarkovChain(SparseView{Integers{0, 5}, Integers{0}, Vector{1}}));
  CHECK_REJECTS("column 4", MarkovChain(SparseView{Integers{0, 1}, Integers{4}, Vector{1}}));
  CHECK_REJECTS("number of states", MarkovChain(SparseView{}));
  CHECK_REJECTS("lacks 1", MarkovChain::estimate(Integers{0, 2, 2}));
  CHECK_REJECTS("from -1", MarkovChain::estimate(Integers{0, -1}));
  CHECK_REJECTS("beta is empty", BetaMixing(nullptr));
  const std::vector<std::int32_t> labels(4);
  CHECK_REJECTS("class_size=0", certify_vote({labels.data(), 4, 1}, labels, {}, Independent(), {}));
  CHECK_REJECTS("stride", certify_vote({labels.data(), 4, 2, 1}, labels, {}, Independent(), {}));
}

TEST(certify_odd_input_gets_an_answer_or_an_error) {
  core::Random random(1);
  const std::array odd = {0.0, 1.0, 0.5, 1e-300, 1e300, -1.0, std::nan("")};
  const std::array<Index, 5> sizes = {0, 1, 2, 5, std::numeric_limits<Index>::max()};
  int answered = 0;
  for (int round = 0; round < 120; ++round) {
    const auto value = [&](double usual) {
      return random.below(8) > 0 ? usual : odd[random.below(7)];
    };
    const auto size = [&] {
      return random.below(3) > 0 ? std::nullopt : std::optional(sizes[random.below(5)]);
    };
    Vector errors(random.below(30));
    for (double& error : errors) error = static_cast<double>(random.below(2));
    if (!errors.empty()) errors[0] = value(1);
    const RandomVotes<std::int32_t> data(random, std::ssize(errors), random.below(5));
    const Vector weights(data.ballots.votes.cols, value(2));
    const double level = value(0.9);
    const auto model = [&] { return GeometricMixing(value(0.3), value(1)); };
    answered += answers([&] {
      const ErrorOptions options{level, static_cast<ErrorMethod>(round % 4), size()};
      return error_interval(errors, ReversibleChain(value(2), 9), options).lower;
    });
    answered += answers([&] {
      const VoteOptions options{size().value_or(4), level, static_cast<VoteMethod>(round % 3),
                                value(0.2), size()};
      return certify_vote(data.ballots.votes, data.labels, weights, model(), options).upper;
    });
    answered += answers([&] {
      const IntervalOptions options{level, static_cast<IntervalMethod>(round % 4), size(), 20};
      const ErrorInterval found = error_interval(errors, options);
      return found.lower <= found.upper ? 1.0 : -1.0;
    });
    answered += answers([&] {
      return spaced_sample(size().value_or(50), model(), {level, size()}).confidence_level;
    });
    answered +=
        answers([&] { return std::abs(autocorrelation(errors, size().value_or(3)).back()); });
    answered +=
        answers([&] { return 0.5 / integrated_time(errors) / bootstrap_block_length(errors); });
  }
  CHECK(answered > 400);
}

TEST(certify_a_large_chain_can_be_cancelled_before_its_eigenvalues) {
  // Left to run, each of these ends in another error.
  const Execution stopped{.should_stop = [] { return true; }};
  const auto cancelled = [](const auto& call) {
    try {
      call();
    } catch (const Cancelled&) {
      return true;
    }
    return false;
  };
  constexpr Index kStates = 100'000;
  std::vector<std::int64_t> counting(kStates + 1);
  std::iota(counting.begin(), counting.end(), 0);
  const Vector ones(kStates, 1.0);
  const SparseView identity{counting, std::span(counting).first(kStates), ones};
  CHECK(cancelled([&] { return MarkovChain(identity, false, stopped); }));
  CHECK(cancelled([&] { return MarkovChain(Matrix(300, 300), stopped); }));
  std::vector<std::int64_t> path(kStates);
  path.back() = 2;
  CHECK(cancelled([&] { return MarkovChain::estimate(path, stopped); }));
}
