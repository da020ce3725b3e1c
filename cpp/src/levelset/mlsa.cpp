// MLSA over listed candidates under a convex loss; leaveout/levelset/sets.hpp describes the method.
//
// A first pass over the rows sums each candidate's loss. Candidates too far behind the best to
// enter any level set are then dropped. A second pass finds each row's leave-one-out means
// (means.hpp) and scores them, and summary.hpp turns those scores into the result's errors and
// bound. Mixtures (mixer.hpp) go through all this as candidates do, and the result is then put in
// terms of the caller's own.
#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "core/checks.hpp"
#include "core/parallel.hpp"
#include "levelset/means.hpp"
#include "levelset/scoring.hpp"
#include "levelset/summary.hpp"

namespace leaveout::levelset {
namespace {

StepRule step_rule(const Listing& listing, const MlsaOptions& options, const Execution& execution) {
  if (options.tolerances.kind == Tolerances::Kind::given) return {.fixed = 1};
  if (options.tolerances.kind == Tolerances::Kind::theory) {
    return {.fixed = theory_step(listing.predictions, listing.mixer, options, execution)};
  }
  if (options.loss == Loss::log_loss || options.loss == Loss::density) return {.fixed = 1};
  return {.relative = options.loss == Loss::squared_error ? 2.0 : 1.0};
}

void add_assumptions(const MlsaOptions& options, std::vector<std::string>& assumptions) {
  // The theory step of densities follows from the sizes alone. Any other reads every row.
  if (options.tolerances.kind == Tolerances::Kind::theory && options.loss != Loss::density) {
    assumptions.emplace_back(
        "the candidates' predictions for the new row help to set the step, as each left-out row's "
        "do");
    if (options.loss != Loss::log_loss) {
      assumptions.emplace_back("label_range was known beforehand to hold every label");
    }
  }
  if (options.loss == Loss::custom) {
    assumptions.emplace_back("the loss is convex in the prediction");
    assumptions.emplace_back("the loss scores each prediction from it and its own label alone");
  }
}

Grid grid_for(const Listing& listing, const Tolerances& tolerances) {
  if (listing.mixer.mixtures() > 0 && tolerances.kind == Tolerances::Kind::automatic) {
    return {tolerances, listing.predictions.cols, kMixtureLength};
  }
  return {tolerances, listing.mixer.members(), kTheoryLength};
}

// The bound is proven for exact means. Rounding one to a double moves it by up to half a unit in
// the last place, which shows if the candidates differ by little more and the bound is tight. Only
// then is the most that this can cost added, so a perfect fit keeps its bound of 0.
void allow_for_rounded_means(Loss loss, VectorView y, Summary& summary) {
  if (summary.loo_error <= summary.oracle_bound) return;
  const auto [low, high] = std::ranges::minmax(y);
  const double shift = 0x1p-52 * std::max(-low, high);
  double& bound = summary.oracle_bound;
  if (loss == Loss::squared_error) bound += shift * (2 * std::sqrt(bound) + shift);
  if (loss == Loss::absolute_error) bound += shift;
  if (loss == Loss::log_loss) bound += 0x1p-52 / kProbabilityFloor;
  if (loss == Loss::density) bound += 0x1p-50 * (1 + std::abs(bound));
}

// From a result that describes every member of the class, to one about the candidates alone.
void describe_candidates(const Mixer& mixer, VectorView totals, MlsaResult<double>& result) {
  result.n_mixtures = mixer.mixtures();
  result.n_candidates -= result.n_mixtures;
  result.candidate_errors.resize(result.n_candidates);
  result.best_error = std::ranges::min(result.candidate_errors);
  result.level_sizes = level_sets(totals.first(result.n_candidates), result.tolerances).sizes;
  result.model = mixer.collapse(result.model.sets);
}

// Every row's median. Adds the rows' losses and steps to the evidence.
Vector leave_out(const Listing& listing, const CustomLoss& custom_loss, LeftOutMeans& left_out,
                 Index tolerances, Evidence& evidence, const Execution& execution) {
  const Index rows = listing.predictions.rows;
  const Index width = tolerances + 1;
  const bool custom = listing.loss == Loss::custom;
  // Batches bound the memory, and let the user's loss run on this thread between them.
  const Index batch = std::min(rows, core::round_up((Index{1} << 19) / width, kBlockRows));
  Matrix means(batch, width);
  Matrix losses(batch, width);
  Vector medians(rows);
  Vector steps(rows);
  Vector sums(width);
  for (Index first = 0; first < rows; first += batch) {
    const Index count = std::min(batch, rows - first);
    core::parallel_blocks(execution, count, kBlockRows, [&](Index begin, Index end, int worker) {
      left_out.compute(first + begin, means.view().middle_rows(begin, end - begin),
                       std::span(steps).subspan(first + begin), worker);
      for (Index r = begin; r < end; ++r) {
        medians[first + r] = means(r, tolerances);
        if (!custom) score_row(listing.loss, listing.y[first + r], means.row(r), losses.row(r));
      }
    });
    if (custom) {
      losses = score_custom(custom_loss, listing.y.subspan(first, count),
                            means.view().middle_rows(0, count), first, "tolerance", execution);
    }
    for (Index r = 0; r < count; ++r) {
      for (Index k = 0; k < width; ++k) sums[k] += losses(r, k);
      evidence.row_losses[first + r] += losses(r, tolerances);
    }
    core::checkpoint(execution, "averaging", first + count, rows);
  }
  evidence.loo_loss = sums.back();
  evidence.tolerance_losses = std::move(sums);
  evidence.least_step = std::ranges::min(steps);
  evidence.greatest_step = std::ranges::max(steps);
  return medians;
}

MlsaResult<double> fit(const Listing& listing, const MlsaOptions& options,
                       const Execution& execution) {
  const Index rows = listing.predictions.rows;
  const Index cols = listing.mixer.members();
  const Grid grid = grid_for(listing, options.tolerances);
  const StepRule rule = step_rule(listing, options, execution);
  const Totals totals = add_up(listing, execution);
  const double least = std::ranges::min(totals.of_candidates);
  Evidence evidence{
      .rows = rows, .candidates = cols, .spread = totals.spread, .step = rule.step(least, rows)};
  evidence.row_losses = totals.row_offsets;
  for (double& loss : evidence.row_losses) {
    loss = -loss;
    evidence.offset += loss;
  }

  // Leaving out one row changes the difference between two candidates' totals by at most the
  // spread. So a candidate above this limit, which also allows for rounding, is in no row's level
  // set.
  const double widest = rule.step(least, rows - 1) * grid.units().back();
  const double limit = (least + widest + totals.spread) * (1 + 4 * summation_error(rows));
  std::vector<Index> kept;
  for (Index h = 0; h < cols; ++h) {
    const double total = totals.of_candidates[h];
    if (total <= limit) kept.push_back(h);
    evidence.levels.push_back({total, 1});
  }
  std::ranges::sort(evidence.levels, {}, &Level::loss);
  LeftOutMeans left_out(listing, totals, std::move(kept), grid, rule,
                        core::worker_count(execution));

  MlsaResult<double> result;
  result.loo_predictions =
      leave_out(listing, options.custom_loss, left_out, grid.size(), evidence, execution);
  for (Index i = 0; i < rows; ++i) {
    double& prediction = result.loo_predictions[i];
    prediction = finish(listing.loss, prediction, totals.row_offsets[i]);
  }
  for (const double total : totals.of_candidates) {
    result.candidate_errors.push_back((total + evidence.offset) / rows);
  }
  static_cast<Summary&>(result) = summarise(grid, evidence);
  allow_for_rounded_means(listing.loss, listing.y, result);
  add_assumptions(options, result.guarantee.assumptions);
  result.model = {listing.loss, cols, level_sets(totals.of_candidates, result.tolerances),
                  listing.smoothing};
  result.mixed_level_sizes = result.level_sizes;
  if (listing.mixer.mixtures() > 0) {
    describe_candidates(listing.mixer, totals.of_candidates, result);
  }
  return result;
}

}  // namespace

MlsaResult<double> mlsa(MatrixView predictions, VectorView y, const MlsaOptions& options,
                        const Execution& execution) {
  core::require_shape("predictions", predictions);
  require_candidates(predictions.rows, predictions.cols);
  core::require_same_rows("predictions", predictions.rows, "y", std::ssize(y));
  core::require(options.loss != Loss::zero_one && options.loss != Loss::density,
                "loss must be convex here; call mlsa_votes or mlsa_density instead");
  const bool custom = options.loss == Loss::custom;
  core::require(custom == static_cast<bool>(options.custom_loss),
                "custom_loss and Loss::custom go together; set both or neither");
  require_labels(y, options);
  Listing listing{
      predictions, y, options.loss,
      Mixer(predictions.cols, wants_mixtures(options, predictions.rows, predictions.cols))};
  // Two totals for each block of rows.
  core::require_memory(
      16.0 * listing.mixer.mixtures() * core::ceil_div(predictions.rows, kBlockRows),
      "scoring the mixtures", "turn mixtures off, or use fewer rows");
  if (!custom) return fit(listing, options, execution);

  // A bad prediction must be named as such, before the user's loss passes it on.
  Vector values(predictions.cols);
  for (Index i = 0; i < predictions.rows; ++i) read_row(options.loss, 0, predictions, i, values);
  listing.custom_losses =
      score_custom(options.custom_loss, y, predictions, 0, "candidate", execution);
  MlsaResult<double> result = fit(listing, options, execution);
  const Summary& summary = result;
  core::require(summary.loo_error <= summary.oracle_bound * (1 + 1e-6),
                "loss is not convex: the leave-one-out error, ", summary.loo_error,
                ", is above the oracle bound, ", summary.oracle_bound, "; pass a convex loss");
  return result;
}

MlsaResult<double> mlsa_density(MatrixView log_densities, const Tolerances& tolerances,
                                const Execution& execution) {
  core::require_shape("log_densities", log_densities);
  require_candidates(log_densities.rows, log_densities.cols);
  const Vector no_labels(log_densities.rows);
  MlsaResult<double> result = fit({log_densities, no_labels, Loss::density,
                                   Mixer(log_densities.cols, false), 1.0 / log_densities.rows},
                                  {.loss = Loss::density, .tolerances = tolerances}, execution);
  result.guarantee.statement =
      "no row shapes the function that scores it, so the leave-one-out error is unbiased for that "
      "function's on a new row, and never exceeds the oracle bound; the function need not "
      "integrate to 1";
  result.guarantee.assumptions.back() =
      "the candidates and the options were chosen without these rows";
  return result;
}

}  // namespace leaveout::levelset
