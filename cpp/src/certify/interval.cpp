// Asymptotic intervals for the mean of a stream whose dependence is unknown.
//
// Every method rests on long runs of consecutive rows being nearly independent of each other, even
// though neighbouring rows are not.
//
//   batch means      Cuts the stream into a few batches, and treats their means as a normal sample.
//   effective size   Finds how many independent rows would give the same variance of the mean, and
//                    uses the binomial interval for that many. Unlike batch means, it has a width
//                    even when no error was seen.
//   block bootstrap  Builds many streams from random blocks of this one, read as a circle, and
//                    takes percentiles of their means.
#include "leaveout/certify/interval.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "certify/budget.hpp"
#include "certify/centred.hpp"
#include "certify/resampling.hpp"
#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "core/random.hpp"
#include "core/statistics.hpp"
#include "core/tails.hpp"

namespace leaveout::certify {
namespace {

using core::join;
using core::require;

// The variance of the mean, from batches whose lengths differ by one at most.
double batch_variance(const Centred& x, Index batches) {
  const Index n = x.size();
  double squares = 0;
  for (Index b = 0, begin = 0; b < batches; ++b) {
    const Index end = begin + n / batches + (b < n % batches ? 1 : 0);
    squares += std::pow(x.sum(begin, end) / static_cast<double>(n), 2);
    begin = end;
  }
  return squares * static_cast<double>(batches) / static_cast<double>(batches - 1);
}

// Variances below this share of the series' own are rounding.
bool negligible(double variance, const Centred& x) { return variance <= 1e-26 * x.variance(); }

// The number of independent rows whose mean would have this variance.
double effective_rows(double variance, const Centred& x) {
  return negligible(variance, x) ? static_cast<double>(x.size()) : x.variance() / variance;
}

void by_batch_means(const Centred& x, Index batches, double delta, ErrorInterval& result) {
  double variance = batch_variance(x, batches);
  if (negligible(variance, x)) variance = 0;
  const double radius = core::student_critical_value(batches - 1.0, delta) * std::sqrt(variance);
  result.lower = x.restore(-radius);
  result.upper = x.restore(radius);
  result.effective_size = effective_rows(variance, x);
}

void by_effective_size(const Centred& x, Index batches, double delta, ErrorInterval& result) {
  auto rows = static_cast<double>(x.variance() == 0 ? batches : x.size());
  if (x.variance() > 0) {
    const double variance = batch_variance(x, batches);
    // The variance is itself estimated from few batches. Student's t allows for that, and the
    // binomial interval gets the same allowance as a smaller number of rows.
    const double widening =
        core::student_critical_value(batches - 1.0, delta) / core::normal_critical_value(delta);
    rows = std::min(rows, effective_rows(variance * widening * widening, x));
  }
  result.lower = 1 - core::clopper_pearson_upper((1 - result.estimate) * rows, rows, delta / 2);
  result.upper = core::clopper_pearson_upper(result.estimate * rows, rows, delta / 2);
  result.effective_size = rows;
}

// For each row, the sum of the `length` rows that start there, wrapping round at the end. Resamples
// read this table at random, so single precision helps by halving its size. The rounding is far
// below the resamples' own noise.
std::vector<float> block_sums(const Centred& x, Index length) {
  const Index n = x.size();
  std::vector<float> sums(n);
  double sum = x.sum(0, length);
  for (Index i = 0; i < n; ++i) {
    sums[i] = static_cast<float>(sum);
    sum += x[i + length < n ? i + length : i + length - n] - x[i];
  }
  return sums;
}

// A further resample falls below the one of rank k, from 1, with probability k/(resamples + 1).
// This is the largest k that the level allows, which is 0 if the resamples are too few.
Index tail_rank(const IntervalOptions& options) {
  const double outside = (1 - options.confidence_level) / 2 * (options.n_resamples + 1.0);
  return static_cast<Index>(outside + 1e-9);
}

void by_bootstrap(const Centred& x, const IntervalOptions& options, ErrorInterval& result,
                  const Execution& execution) {
  const Index n = x.size();
  const Index blocks = n / result.block_length;
  const Index rest = n % result.block_length;
  const std::vector<float> whole = block_sums(x, result.block_length);
  const std::vector<float> partial = rest > 0 ? block_sums(x, rest) : std::vector<float>();
  Vector means(options.n_resamples);
  const auto resample = [&](Index begin, Index end, int) {
    core::Random random(options.seed, begin);
    const std::span<double> sums = std::span(means).subspan(begin, end - begin);
    add_draws(whole, std::vector<Index>(sums.size(), blocks), sums, random);
    for (double& sum : sums) {
      sum = (sum + (rest > 0 ? partial[random.below(n)] : 0)) / static_cast<double>(n);
    }
  };
  const Index group = std::clamp<Index>(10'000'000 / blocks, 1, 128);
  core::parallel_blocks(execution, options.n_resamples, group, resample, "resamples");
  double variance = 0;
  for (const double mean : means) variance += mean * mean / static_cast<double>(means.size());
  result.effective_size = effective_rows(variance, x);
  const Index rank = std::max<Index>(0, tail_rank(options) - 1);
  result.lower = x.restore(core::select(means, rank));
  result.upper = x.restore(core::select(means, options.n_resamples - 1 - rank));
  if (tail_rank(options) == 0) {
    result.warnings.push_back(join("n_resamples=", options.n_resamples,
                                   " is too few to reach "
                                   "confidence_level=",
                                   options.confidence_level, "; raise it"));
  }
}

void add_warnings(const Centred& x, bool bootstrap, ErrorInterval& result) {
  if (result.lower == result.upper) {
    result.warnings.emplace_back(
        "the interval has zero width, because the blocks of errors all have one mean; for errors "
        "of 0 or 1 use method='effective_size', or name a dependence model");
  } else if (x.variance() == 0) {
    result.warnings.emplace_back(
        "errors is constant, which shows nothing of its dependence, so the interval is wide; name "
        "a dependence model for a narrower one");
  }
  if (x.variance() == 0) return;
  // Short bootstrap blocks lose a share of about (τ − 1)/(2·length) of the variance.
  const double time = rough_integrated_time(x);
  if (static_cast<double>(result.block_length) >= (bootstrap ? 2 * (time - 1) : 10 * time)) {
    // The blocks may only look long enough, since a short series understates its integrated time.
    if (auto warning = short_series_warning("errors", x, time)) {
      result.warnings.push_back(std::move(*warning));
    }
    return;
  }
  result.warnings.push_back(
      join(bootstrap ? "blocks of " : "batches of ", result.block_length,
           " rows are short beside the integrated time of about ", std::round(10 * time) / 10,
           ", so the interval may be too narrow; use more rows, a longer block_length or a "
           "dependence model"));
}

Guarantee limit_guarantee(const IntervalOptions& options, bool bootstrap) {
  Guarantee guarantee;
  guarantee.kind = GuaranteeKind::asymptotic;
  guarantee.statement = join("the interval holds the stationary mean error, with confidence ",
                             options.confidence_level, " in the limit of many rows");
  guarantee.assumptions = {
      "the stream is stationary, and forgets its past in far fewer rows than a block has",
      training_assumption(std::nullopt), kRowByRowModel,
      "the errors have a finite variance, and their sum over a long block still varies",
      kFixedOptions};
  if (!bootstrap) return guarantee;
  guarantee.assumptions.emplace_back("the stream is many blocks long");
  guarantee.assumptions.emplace_back(
      "the confidence is an average over the seed of the resamples, which was chosen without "
      "looking at these rows");
  if (tail_rank(options) == 0) {
    guarantee.kind = GuaranteeKind::heuristic;
    guarantee.statement = join("the interval is the range of ", options.n_resamples,
                               " resamples, too few for confidence ", options.confidence_level,
                               " on any number of rows");
  }
  return guarantee;
}

}  // namespace

ErrorInterval error_interval(VectorView errors, const IntervalOptions& options,
                             const Execution& execution) {
  core::require_fraction("confidence_level", options.confidence_level);
  core::require_count("n_resamples", options.n_resamples, kFewestResamples, kMostResamples);
  const Centred x("errors", errors);
  const Index n = x.size();
  IntervalMethod method = options.method;
  if (method == IntervalMethod::automatic) {
    method = x.zero_or_one() ? IntervalMethod::effective_size : IntervalMethod::batch_means;
  }
  const bool binomial = method == IntervalMethod::effective_size;
  const bool bootstrap = method == IntervalMethod::block_bootstrap;
  require(!binomial || x.zero_or_one(),
          "method='effective_size' needs errors of 0 or 1; for other losses use 'batch_means'");
  require(binomial || n >= 2, "errors has 1 row; this method needs at least 2");
  const std::optional<Index> given = options.block_length;
  require(!given || (*given >= 1 && *given <= n / 2), "block_length=", given.value_or(0),
          " must be from 1 to ", n / 2, ", half the number of rows");

  const double delta = 1 - options.confidence_level;
  ErrorInterval result{
      .estimate = x.restore(0), .confidence_level = options.confidence_level, .n_samples = n};
  if (bootstrap) {
    result.method = "block_bootstrap";
    result.block_length = given ? *given : politis_white_length(x, execution);
    by_bootstrap(x, options, result, execution);
  } else {
    const Index batches = given ? n / *given : std::min<Index>(10, n);
    result.method = binomial ? "effective_size" : "batch_means";
    result.block_length = n / batches;
    (binomial ? by_effective_size : by_batch_means)(x, batches, delta, result);
  }
  if (x.zero_or_one()) {
    result.lower = std::clamp(result.lower, 0.0, 1.0);
    result.upper = std::clamp(result.upper, 0.0, 1.0);
  }
  add_warnings(x, bootstrap, result);
  result.guarantee = limit_guarantee(options, bootstrap);
  return result;
}

}  // namespace leaveout::certify
