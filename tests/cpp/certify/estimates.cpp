#include <memory>
#include <numeric>

#include "check.hpp"
#include "leaveout/certify/fixed_vote.hpp"
#include "leaveout/certify/series.hpp"

using namespace leaveout;
using namespace leaveout::certify;

TEST(certify_estimated_model_gives_the_same_bound_as_heuristic) {
  Vector errors(4000);
  for (Index i = 0; i < 4000; i += 20) errors[i] = 1;
  const auto compare = [&](const std::shared_ptr<const Dependence>& model) {
    const Certificate known = certify_error(errors, *model);
    const Certificate doubted = certify_error(errors, Estimated(model));
    CHECK(known.guarantee.kind == GuaranteeKind::finite_sample);
    CHECK(doubted.guarantee.kind == GuaranteeKind::heuristic);
    CHECK(doubted.upper == known.upper && doubted.method == known.method);
  };
  compare(std::make_shared<ReversibleChain>(5));
  compare(std::make_shared<GeometricMixing>(0.8));
  compare(std::make_shared<Independent>());
  CHECK_REJECTS("model is null", Estimated(nullptr));
}

TEST(certify_short_series_warns) {
  Vector x(100);
  std::iota(x.begin(), x.end(), 0.0);
  CHECK(estimate_integrated_time(x).time == integrated_time(x));
  CHECK(estimate_integrated_time(x).warnings.size() == 1);
  for (Index i = 0; i < 100; ++i) x[i] = static_cast<double>(i % 2);
  CHECK(estimate_integrated_time(x).warnings.empty());
}
