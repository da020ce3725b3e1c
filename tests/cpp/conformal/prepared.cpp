#include "leaveout/conformal/prepared.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <thread>

#include "check.hpp"
#include "core/memo.hpp"

namespace leaveout::conformal {
namespace {

constexpr Index kTraining = 300;
constexpr Index kTest = 40;
// No room, room for a part of what is worked out, and room for all of it.
constexpr std::array<Index, 3> kRooms = {0, 20'000, kMostPreparedBytes};

// The test rows lie ever further out, and the last stratum has no training row.
struct Data {
  explicit Data(int seed) {
    core::Random random(seed);
    x = test::random_matrix(random, kTraining + kTest, 4);
    y = test::random_vector(random, kTraining);
    for (Index i = 0; i < x.rows(); ++i) {
      const bool is_test = i >= kTraining;
      if (is_test) x(i, 0) *= std::pow(1.3, i - kTraining - 10);
      strata.push_back(is_test ? i % 3 : i % 3 - 1);
      scales.push_back(std::exp(0.3 * random.normal()));
    }
  }

  MatrixView training() const { return x.view().middle_rows(0, kTraining); }
  Strata training_strata() const { return Strata(strata).first(kTraining); }
  VectorView training_scales() const { return VectorView(scales).first(kTraining); }

  Matrix x;
  Vector y;
  std::vector<Index> strata;
  Vector scales;
};

bool same(const Matrix& a, const Matrix& b) {
  return a.rows() == b.rows() && std::equal(a.data(), a.data() + a.rows() * a.cols(), b.data());
}

// Three threads ask one object for the same batches at once, and must get what `afresh` gives.
template <class Prepared, class Afresh>
void check_against(const Data& data, const Prepared& prepared, const Afresh& afresh) {
  std::vector<std::pair<MatrixView, IntervalRequest>> calls;
  std::vector<Matrix> expected;
  for (Index first = kTraining, count = 1; first + count <= data.x.rows(); first += count++) {
    const Vector levels = count % 2 == 0 ? Vector{0.8} : Vector{0.5, 0.999, 0.8};
    IntervalRequest request{levels,
                            {},
                            Strata(data.strata).subspan(first, count),
                            VectorView(data.scales).subspan(first, count)};
    calls.emplace_back(data.x.view().middle_rows(first, count), request);
    request.training_strata = data.training_strata();
    expected.push_back(afresh(calls.back().first, request));
  }
  CHECK(std::isfinite(expected[0](0, 0)));
  std::atomic<int> wrong = 0;
  const auto ask = [&] {
    for (std::size_t k = 0; k < 2 * calls.size(); ++k) {
      const auto& [x, request] = calls[k % calls.size()];
      if (!same(prepared.predict_interval(x, request), expected[k % calls.size()])) ++wrong;
    }
  };
  std::array threads = {std::thread(ask), std::thread(ask), std::thread(ask)};
  for (std::thread& thread : threads) thread.join();
  CHECK(wrong == 0);
}

TEST(a_prepared_ridge_gives_the_same_answers_to_every_thread) {
  const Data data(1);
  for (int form = 0; form < 3; ++form) {
    RidgeOptions options{.alpha = 0.3, .score_offset = form == 0 ? 0 : -0.3};
    if (form > 0) options.kernel = {.type = KernelType::matern, .length_scales = {3.0}};
    core::Random random(2);
    if (form > 1) options.kernel.landmarks = test::random_matrix(random, 20, 4);
    const RidgeFit fit = fit_ridge(data.training(), data.y, options, data.training_scales());
    for (const Index room : kRooms) {
      check_against(data, PreparedRidge(fit, data.training_strata(), room),
                    [&](MatrixView x, const IntervalRequest& request) {
                      return predict_interval(fit, x, request);
                    });
    }
  }
}

TEST(a_prepared_huber_fit_gives_the_same_answers_to_every_thread) {
  const Data data(3);
  for (const HuberBound bound : {HuberBound::curvature, HuberBound::published}) {
    const HuberOptions options{.fit_intercept = bound == HuberBound::curvature, .bound = bound};
    const HuberFit fit = fit_huber(data.training(), data.y, options);
    const Vector residuals = residuals_of(data.y, predict(fit, data.training()));
    for (const Index room : kRooms) {
      const PreparedLeaveOneOut prepared(fit, residuals, data.training_strata(),
                                         data.training_scales(), room);
      check_against(data, prepared, [&](MatrixView x, const IntervalRequest& request) {
        return stable_intervals(residuals, predict(fit, x), stability_bounds(fit, x), request,
                                data.training_scales());
      });
    }
  }
}

TEST(rows_taken_alone_agree_with_a_panel) {
  core::Random random(4);
  for (const Index n : {9, 16, 17, 63, 100, 1203}) {
    const Matrix x = test::random_matrix(random, n + 8, 3);
    RidgeOptions options{.alpha = 0.1, .fit_intercept = n % 2 == 1};
    options.kernel = {.type = n == 63 ? KernelType::poly : KernelType::rbf, .length_scales = {2.0}};
    if (n > 16) options.kernel.additive_weights = {0.3, 0, 0.1};
    const RidgeFit fit =
        fit_ridge(x.view().middle_rows(0, n), test::random_vector(random, n), options);
    const Matrix together = predict_interval(fit, x.view().middle_rows(n, 8), {{0.8}});
    const Vector predictions = predict(fit, x.view().middle_rows(n, 8));
    for (Index j = 0; j < 8; ++j) {
      const MatrixView row = x.view().middle_rows(n + j, 1);
      const Matrix alone = predict_interval(fit, row, {{0.8}});
      CHECK(same(alone, predict_interval(fit, row, {{0.8}}, {.threads = 3})));
      CHECK(predict(fit, row)[0] == predictions[j]);
      CHECK_NEAR(alone(0, 0), together(j, 0), 1e-9);
      CHECK_NEAR(alone(0, 1), together(j, 1), 1e-9);
    }
  }
}

TEST(a_few_rows_of_many_features_get_the_digits_of_a_batch) {
  core::Random random(6);
  const Matrix x = test::random_matrix(random, 464, 130);
  const RidgeFit fit = fit_ridge(x.view().middle_rows(0, 400), test::random_vector(random, 400));
  const Matrix together = predict_interval(fit, x.view().middle_rows(400, 64));
  for (const Index count : {1, 5, 16}) {
    const Matrix few = predict_interval(fit, x.view().middle_rows(400, count));
    CHECK(std::equal(few.data(), few.data() + 2 * count, together.data()));
  }
}

TEST(prepared_objects_refuse_what_does_not_match_their_fit) {
  const Data data(5);
  const RidgeFit ridge = fit_ridge(data.training(), data.y);
  CHECK_REJECTS("training_strata", PreparedRidge(ridge, data.strata));
  CHECK_REJECTS("most_bytes", PreparedRidge(ridge, {}, -1));
  CHECK_REJECTS("leave them out",
                PreparedRidge(ridge).predict_interval(data.x, {{0.9}, data.training_strata()}));
  const HuberFit huber = fit_huber(data.training(), data.y);
  CHECK_REJECTS("residuals", PreparedLeaveOneOut(huber, data.scales));
}

TEST(a_memo_keeps_results_until_its_room_is_full) {
  struct Large {
    Index value = 0;
    static Index bytes() { return 1000; }
  };
  const core::Memo<Large> memo(2500);
  int made = 0;
  for (const Index key : {1, 2, 3, 1, 2, 3}) {
    Large spare;
    const auto make = [&] {
      ++made;
      return Large{10 * key};
    };
    CHECK(memo.get({key}, spare, make).value == 10 * key);
  }
  CHECK(made == 4);
}

}  // namespace
}  // namespace leaveout::conformal
