#include "levelset/scoring.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/checks.hpp"
#include "core/parallel.hpp"

namespace leaveout::levelset {
namespace {

using core::require;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

void require_within(std::string_view name, VectorView values, Index row, double low, double high,
                    std::string_view remedy, std::string_view column = "candidate") {
  // A double, unlike a bool, lets this loop vectorise.
  double outside = 0;
  for (const double value : values) outside = value >= low && value <= high ? outside : 1;
  if (outside == 0) return;
  for (Index h = 0; h < std::ssize(values); ++h) {
    require(values[h] >= low && values[h] <= high, name, " contains ", values[h], " at row ", row,
            ", ", column, " ", h, "; ", remedy);
  }
}

// Mixes `share` of the candidates' mean density into each, and divides by the greatest result.
// Returns the logarithm of that divisor.
double smooth(VectorView log_densities, double share, std::span<double> values) {
  const double peak = std::ranges::max(log_densities);
  if (peak == -kInfinity) {
    std::ranges::fill(values, 1.0);
    return peak;
  }
  double sum = 0;
  for (Index h = 0; h < std::ssize(values); ++h) {
    values[h] = std::exp(log_densities[h] - peak);
    sum += values[h];
  }
  const double floor = share * sum / values.size();
  const double greatest = (1 - share) + floor;
  for (double& value : values) value = ((1 - share) * value + floor) / greatest;
  return peak + std::log(greatest);
}

}  // namespace

double read_row(Loss loss, double smoothing, MatrixView predictions, Index row,
                std::span<double> values) {
  const VectorView given = predictions.row(row);
  if (loss == Loss::density) {
    require_within("log_densities", given, row, -kInfinity, kLargestValue,
                   "each must be a number up to 1e100, or -inf");
    return smooth(given, smoothing, values);
  }
  if (loss == Loss::log_loss) {
    require_within("predictions", given, row, 0, 1, "log_loss needs probabilities from 0 to 1");
    for (Index h = 0; h < predictions.cols; ++h) {
      values[h] = std::clamp(given[h], kProbabilityFloor, 1 - kProbabilityFloor);
    }
    return 0;
  }
  require_within("predictions", given, row, -kLargestValue, kLargestValue,
                 "each must be a number within ±1e100, so replace it or drop the candidate");
  std::ranges::copy(given, values.begin());
  return 0;
}

void score_row(Loss loss, double label, VectorView values, std::span<double> losses) {
  const auto apply = [&](auto function) {
    for (Index h = 0; h < std::ssize(values); ++h) losses[h] = function(values[h]);
  };
  if (loss == Loss::squared_error) {
    apply([label](double value) { return (value - label) * (value - label); });
  } else if (loss == Loss::absolute_error) {
    apply([label](double value) { return std::abs(value - label); });
  } else if (loss == Loss::log_loss && label == 0) {
    apply([](double value) { return -std::log(1 - value); });
  } else {
    apply([](double value) { return -std::log(value); });
  }
}

Matrix score_custom(const CustomLoss& loss, VectorView y, MatrixView predictions, Index first_row,
                    std::string_view column, const Execution& execution) {
  Matrix losses(predictions.rows, predictions.cols, std::nan(""));
  const Index block = core::ceil_div(Index{1} << 17, predictions.cols);
  for (Index begin = 0; begin < predictions.rows; begin += block) {
    core::checkpoint(execution);
    const Index count = std::min(block, predictions.rows - begin);
    loss(y.subspan(begin, count), predictions.middle_rows(begin, count),
         losses.view().middle_rows(begin, count));
    for (Index i = begin; i < begin + count; ++i) {
      require_within("the result of loss", losses.row(i), first_row + i, 0, 1e250,
                     "a loss must be a number from 0 to 1e250", column);
    }
  }
  return losses;
}

void require_labels(VectorView y, const MlsaOptions& options) {
  core::require_finite("y", y);
  const auto [low, high] = options.label_range.value_or(std::pair(-kLargestValue, kLargestValue));
  require(-kLargestValue <= low && low <= high && high <= kLargestValue, "label_range=(", low, ", ",
          high, ") must be (low, high) with low <= high, both within ±1e100");
  for (Index i = 0; i < std::ssize(y); ++i) {
    require(options.loss != Loss::log_loss || y[i] == 0 || y[i] == 1, "y is ", y[i], " at row ", i,
            "; log_loss needs labels 0 and 1");
    require(low <= y[i] && y[i] <= high, "y is ", y[i], " at row ", i, ", outside (", low, ", ",
            high, "); ", options.label_range ? "widen label_range" : "rescale it");
  }
}

double theory_step(MatrixView predictions, const Mixer& mixer, const MlsaOptions& options,
                   const Execution& execution) {
  if (options.loss == Loss::density) return std::log(1.0 * predictions.rows * predictions.cols);
  const auto range = options.loss == Loss::log_loss ? std::pair(0.0, 1.0) : options.label_range;
  if (!range) {
    throw InvalidArgument(
        "tolerances='theory' needs label_range=(low, high), known without looking at y, "
        "because a step read from the labels would leak them");
  }
  // For the built-in losses, the difference between two candidates is largest at an end of the
  // range of labels. For the user's loss, that is known only of the loss itself. Losses are at
  // least 0, so the largest one bounds every difference.
  double step = 0;
  Vector values(mixer.members());
  Vector losses(mixer.members());
  for (const double label : {range->first, range->second}) {
    if (options.loss == Loss::custom) {
      const Matrix all = score_custom(options.custom_loss, Vector(predictions.rows, label),
                                      predictions, 0, "candidate", execution);
      for (Index i = 0; i < all.rows(); ++i) step = std::max(step, std::ranges::max(all.row(i)));
      continue;
    }
    for (Index i = 0; i < predictions.rows; ++i) {
      if (i % 64 == 0) core::checkpoint(execution);
      read_row(options.loss, 0, predictions, i, std::span(values).first(predictions.cols));
      mixer.fill(values);
      score_row(options.loss, label, values, losses);
      const auto [least, greatest] = std::ranges::minmax(losses);
      step = std::max(step, greatest - least);
    }
  }
  return step;
}

}  // namespace leaveout::levelset
