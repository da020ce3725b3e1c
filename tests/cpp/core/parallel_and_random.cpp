#include <algorithm>
#include <atomic>
#include <map>

#include "check.hpp"
#include "core/parallel.hpp"

namespace leaveout::core {
namespace {

TEST(parallel_for_runs_each_task_once) {
  std::vector<int> runs(1000);
  parallel_for({.threads = 4}, 1000, [&](Index task, int) { ++runs[task]; });
  CHECK(std::ranges::count(runs, 1) == 1000);
}

TEST(parallel_for_reports_the_lowest_failure) {
  const auto body = [](Index task, int) { require(task < 5, "task ", task); };
  for (int trial = 0; trial < 20; ++trial) {
    CHECK_REJECTS("task 5", parallel_for({.threads = 4}, 40, body));
  }
}

TEST(tasks_that_run_apart_all_run_and_report_the_lowest_failure) {
  for (const Index tasks : {0, 1, 3, 7, 41}) {
    std::vector<int> runs(tasks);
    parallel_apart({.threads = 4}, tasks, [&](Index task, int) { ++runs[task]; });
    CHECK(std::ranges::count(runs, 1) == tasks);
  }
  const auto body = [](Index task, int) { require(task < 5, "task ", task); };
  CHECK_REJECTS("task 5", parallel_apart({.threads = 4}, 40, body));
}

TEST(parallel_for_stops_when_asked) {
  int runs = 0;
  try {
    parallel_for({.threads = 1, .should_stop = [&] { return runs == 3; }}, 10,
                 [&](Index, int) { ++runs; });
  } catch (const Cancelled&) {
    runs = -runs;
  }
  CHECK(runs == -3);
}

TEST(subsets_are_uniform) {
  Random random(5);
  std::map<std::vector<Index>, int> counts;
  for (int trial = 0; trial < 10000; ++trial) ++counts[random.subset(5, 2)];
  CHECK(counts.size() == 10);
  for (const auto& [subset, count] : counts) CHECK_NEAR(count, 1000, 4 * 30);  // Four sd.
}

TEST(normals_have_unit_variance) {
  Random random(6);
  double squares = 0;
  for (const double value : test::random_vector(random, 20000)) squares += value * value;
  CHECK_NEAR(squares / 20000, 1, 4 * 0.01);
}

}  // namespace
}  // namespace leaveout::core
