#include "leaveout/conformal/drift.hpp"

#include <algorithm>
#include <filesystem>
#include <random>

#include "check.hpp"
#include "conformal/drift/rank_tree.hpp"
#include "leaveout/certify/fixed_vote.hpp"
#include "leaveout/certify/relaxation.hpp"
#include "leaveout/exchangeability.hpp"

namespace leaveout::conformal {
namespace {

TEST(the_rank_tree_counts_as_a_scan_does) {
  core::Random random(0);
  Vector seen = {3, -test::kInf, 3};
  drift::RankTree tree(seen);
  for (int i = 0; i < 400; ++i) {
    const double score = i % 50 == 0 ? test::kInf : std::round(random.normal() * 30);
    seen.push_back(score);
    const drift::Standing standing = tree.add(score);
    CHECK(standing.equal == std::ranges::count(seen, score));
    CHECK(standing.lower == std::ranges::count_if(seen, [&](double x) { return x < score; }));
    CHECK(standing.lower + standing.equal + standing.higher == std::ssize(seen));
  }
}

TEST(a_cancelled_or_saved_alarm_goes_on_as_an_untouched_one) {
  core::Random random(1);
  const Vector scores = test::random_vector(random, 5000);
  DriftAlarm alarm(VectorView(scores).first(100));
  alarm.update(VectorView(scores).subspan(100, 50));
  DriftAlarm untouched = alarm;
  try {
    alarm.update(scores, {.should_stop = [] { return true; }});
  } catch (const Cancelled&) {
    CHECK(alarm.n_steps() == 50);
  }
  const auto path = std::filesystem::temp_directory_path() /
                    core::join("leaveout_alarm_", std::random_device()());
  save_drift_alarm(alarm, path);
  DriftAlarm loaded = load_drift_alarm(path);
  std::filesystem::remove(path);
  const Vector high(30, 9.0);
  CHECK(!alarm.alarmed() && untouched.update(high) && untouched.state().scores_rose);
  for (DriftAlarm* each : {&alarm, &loaded}) {
    CHECK(each->update(high) && each->state().evidence == untouched.state().evidence);
  }
  DriftState damaged = alarm.state();
  damaged.wealth.pop_back();
  CHECK_REJECTS("impossible", DriftAlarm::resume(damaged));
}

TEST(errors_in_a_block_are_found_to_be_ordered) {
  Vector errors(200);
  CHECK(!looks_ordered(errors) && !looks_ordered({}));
  std::fill_n(errors.begin(), 20, 1.0);
  CHECK(check_exchangeability(errors).p_value == 0.001);
  CHECK(certify::certify_error(errors, certify::Independent()).warnings.size() == 1);
  CHECK(certify::max_relaxation_time(errors, 0.2).warnings.size() == 1);
}

}  // namespace
}  // namespace leaveout::conformal
