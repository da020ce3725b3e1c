#include "leaveout/conformal/online.hpp"

#include <algorithm>
#include <random>

#include "check.hpp"

namespace leaveout::conformal {
namespace {

TEST(online_steps_resume_from_a_file_and_equal_the_backtest) {
  core::Random random(0);
  const Matrix y = test::random_matrix(random, 60, 3);
  const Matrix predictions = test::random_matrix(random, 60, 3);
  const OnlineIntervals batch = online_intervals(
      y, predictions, {.horizons = {2}, .period = 5, .warm_start_steps = 20}, {.threads = 2});
  OnlineConformal live({.horizon = 2, .period = 5}, 3);
  CHECK_REJECTS("call predict_interval before", live.update(y.row(0)));
  live.warm_start(y.view().middle_rows(0, 20), predictions.view().middle_rows(0, 20));
  const auto path = std::filesystem::temp_directory_path() /
                    core::join("online", std::random_device()(), ".leaveout");
  for (Index t = 20; t < 60; ++t) {
    const Matrix ends = live.predict_interval(predictions.row(t));
    CHECK(std::ranges::equal(batch.intervals.row(t), VectorView(ends.data(), 6)));
    if (t == 40) {
      save_online(live, path);
      live = load_online(path);
      std::filesystem::remove(path);
    }
    live.update(y.row(t));
  }
  CHECK(live.guarantee().statement == batch.guarantee.statement);
}

TEST(a_cancelled_warm_start_changes_nothing) {
  const Matrix ones(20'000, 1, 1.0);
  OnlineConformal live;
  int polls = 0;
  try {
    live.warm_start(ones, ones, {.should_stop = [&] { return ++polls > 3; }});
  } catch (const Cancelled&) {
    CHECK(std::isinf(live.predict_interval(ones.row(0))(0, 0)));
  }
  CHECK(live.n_steps() == 1);
}

// Outcomes that stay just inside, or just outside while they can, drive the surplus to each limit.
TEST(the_online_bound_is_nearly_reached_but_never_passed) {
  for (const bool inside : {true, false}) {
    OnlineConformal live({.confidence_level = 0.5, .horizon = 3});
    double closest = 0;
    for (int t = 0; t < 1500; ++t) {
      const double prediction = t % 2;
      const Matrix ends = live.predict_interval({&prediction, 1});
      double y = prediction + (t % 3 == 0 ? 1 : -1);
      if (std::isfinite(ends(0, 1)) && inside) y = ends(0, 1);
      if (std::isfinite(ends(0, 1)) && !inside) y = std::nextafter(ends(0, 1), test::kInf);
      live.update(Vector{std::min(y, 1e150)});
      const OnlineCoverage found = live.coverage()[0];
      if (found.n_counted > 0)
        closest = std::max(closest, std::abs(found.coverage - 0.5) / found.coverage_bound);
    }
    CHECK(closest > 0.7 && closest <= 1);
  }
}

}  // namespace
}  // namespace leaveout::conformal
