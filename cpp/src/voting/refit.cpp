// The rounds of a refit, for any learner; leaveout/voting/refit.hpp states the rule.
//
// A fit *reproduces* a row if its residual there is no more than rounding error. Such residuals say
// nothing about the noise, and rows are never dropped for differences among them.
#include "leaveout/voting/refit.hpp"

#include <algorithm>
#include <cmath>

#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "core/statistics.hpp"
#include "voting/lost_values.hpp"
#include "voting/rules.hpp"

namespace leaveout::voting {
namespace {

// The standard deviation of normal noise, over its median absolute value.
constexpr double kSpreadPerMedian = 1.4826;

// The rounding error of a residual: a solver's, which follows how much y varies, and that of
// storing a prediction as large as this row's y.
class RoundingLevel {
 public:
  explicit RoundingLevel(VectorView y) {
    const Index size = std::min<Index>(255, std::ssize(y));
    Vector sample;
    for (Index i = 0; i < size; ++i) sample.push_back(y[i * std::ssize(y) / size]);
    const double centre = core::select(sample, size / 2);
    for (double& value : sample) value = std::abs(value - centre);
    solver_error_ = 1e-10 * core::select(sample, (size - 1) / 2);
  }

  double operator()(double y) const { return solver_error_ + 1e-14 * std::abs(y); }

 private:
  double solver_error_ = 0;
};

// Makes the residuals absolute, and counts the rows that are reproduced.
Index take_sizes(std::span<double> residuals, VectorView y, RoundingLevel rounding) {
  Index reproduced = 0;
  for (Index row = 0; row < std::ssize(y); ++row) {
    const double size = residuals[row] = std::abs(residuals[row]);
    if (size > rounding(y[row])) continue;
    core::require(!std::isnan(size), "the prediction for row ", row,
                  " is NaN; a refit needs a number or infinity for every row");
    ++reproduced;
  }
  return reproduced;
}

// The spread of all sizes but the `n_ignored` smallest. The largest always counts.
double spread_of(VectorView sizes, Index n_ignored) {
  const Index last = std::ssize(sizes) - 1;
  return kSpreadPerMedian * core::value_of_rank(sizes, (std::min(n_ignored, last) + last) / 2);
}

bool has_two_values(VectorView y) {
  const auto other = std::ranges::find_if(y, [&](double value) { return value != y[0]; });
  return std::all_of(other, y.end(),
                     [&](double value) { return value == y[0] || value == *other; });
}

Guarantee refit_guarantee(const RefitReport& report, Index n_rows, double cut) {
  Guarantee guarantee;
  guarantee.kind = GuaranteeKind::heuristic;
  guarantee.statement =
      report.n_refits == 0
          ? "the refit failed, so this is the winner of the vote; no bound on its error is proven"
          : core::join("a fit on the ", n_rows - std::ssize(report.dropped_rows), " of ", n_rows,
                       " rows within ", cut,
                       " spreads of an earlier fit, starting from the winner of a vote; it is not "
                       "a candidate, and no bound on its error is proven");
  guarantee.assumptions = {
      "the rows are i.i.d.", "the winner of the vote was not spoiled by wild rows",
      "rows far from the fit are errors; under skewed noise, or if rare large values are real, "
      "predictions are biased and totals are wrong"};
  return guarantee;
}

}  // namespace

void require_cut(double cut) {
  core::require(cut >= 1 && std::isfinite(cut), "cut=", cut, " must be finite and at least 1");
}

RefitReport run_refit(VectorView y, Index winner_size, const RefitSteps& steps,
                      const RefitOptions& options, const Execution& execution) {
  const Index n_rows = std::ssize(y);
  core::require_count("the number of rows of y", n_rows, 1, kMostRows);
  core::require_finite("y", y);
  require_size("winner_size", winner_size, n_rows);
  require_cut(options.cut);
  core::require(steps.n_parameters >= 0, "n_parameters=", steps.n_parameters,
                " must be at least 0");
  core::require(steps.write_residuals && steps.fit_without, "a step is empty; pass two functions");
  core::require_memory(24.0 * static_cast<double>(n_rows), "the refit", "use fewer rows");

  const RoundingLevel rounding(y);
  Vector sizes(n_rows);
  RefitReport report;
  for (; report.n_refits < kMostRefits; ++report.n_refits) {
    core::checkpoint(execution, "refitting", report.n_refits, kMostRefits);
    steps.write_residuals(sizes);
    const Index reproduced = take_sizes(sizes, y, rounding);
    const bool is_first = report.n_refits == 0;
    const bool is_exact = 2 * reproduced >= n_rows;
    if (is_exact && !is_first) break;
    const Index memorised = is_first ? std::min(reproduced, winner_size) : 0;
    const double limit =
        is_exact && has_two_values(y)
            ? HUGE_VAL
            : options.cut * spread_of(sizes, std::max(memorised, steps.n_parameters));
    std::vector<Index> dropped;
    for (Index row = 0; row < n_rows; ++row) {
      if (sizes[row] > limit && sizes[row] > options.cut * rounding(y[row])) dropped.push_back(row);
    }
    if (!is_first && dropped == report.dropped_rows) break;
    if (!steps.fit_without(dropped)) {
      report.warnings.push_back(core::join(
          "the refit on ", n_rows - std::ssize(dropped), " rows overflowed or abstained, so the ",
          "result is ", is_first ? "the winner of the vote" : "the fit before it",
          "; look for extreme values in the data"));
      break;
    }
    report.dropped_rows = std::move(dropped);
  }
  core::checkpoint(execution, "refitting", kMostRefits, kMostRefits);
  if (auto warning = lost_outcome_warning(y, report.dropped_rows)) {
    report.warnings.push_back(std::move(*warning));
  }
  report.guarantee = refit_guarantee(report, n_rows, options.cut);
  return report;
}

}  // namespace leaveout::voting
