// The scales are fitted by a smooth form of quantile regression. An error's *excess* on one side
// rises from 0 to 1 as the error goes from 0.4 to 1.4 times that side's scale. The fit makes the
// excess on each side average kMeanExcess, and leaves it uncorrelated with every ramp. Since the
// excess is bounded, a wild label has little pull.
//
// Each Newton step takes the Hessian to be a multiple of the ramps' correlation matrix. The step is
// then a least-squares problem, which coordinate descent solves with a lasso penalty. That leaves
// out the ramps whose use is no more than chance, so noise that is alike everywhere gets none.
#include "conformal/local/spread.hpp"

#include <cmath>
#include <numeric>

#include "conformal/features/scaling.hpp"
#include "core/linalg.hpp"
#include "core/statistics.hpp"

namespace leaveout::conformal {
namespace {

constexpr double kExcessStart = 0.4;
// That of normal errors whose 95% quantile is the scale.
constexpr double kMeanExcess = 0.09;

// A ramp with its values on the rows, standardised.
struct Candidate {
  Ramp ramp;
  Vector values;
  double mean = 0;
  double deviation = 0;
  double promise = 0;
};

// Ramps between neighbouring quantiles of one input.
std::vector<Candidate> ramps_of(MatrixView inputs, Index input, Index pieces) {
  const Index n = inputs.rows;
  Vector sample;
  for (Index i = 0; i < n; i += core::ceil_div(n, 1000)) sample.push_back(inputs(i, input));
  std::ranges::sort(sample);
  const auto knot = [&](Index k) {
    return sample[static_cast<Index>((0.005 + 0.99 * k / pieces) * std::ssize(sample))];
  };
  std::vector<Candidate> found;
  for (Index k = 0; k < pieces; ++k) {
    if (!(knot(k) < knot(k + 1))) continue;
    Candidate& next = found.emplace_back(Candidate{{input, knot(k), knot(k + 1)}, Vector(n)});
    for (Index i = 0; i < n; ++i) next.values[i] = next.ramp.at(inputs.row(i));
    next.mean = core::mean(next.values);
    for (double& value : next.values) value -= next.mean;
    next.deviation = std::sqrt(core::dot(next.values, next.values) / n);
    for (double& value : next.values) value /= next.deviation;
  }
  return found;
}

std::vector<Candidate> choose_candidates(MatrixView inputs, Index favored, VectorView errors,
                                         double typical) {
  constexpr Index kMostOthers = 32;
  std::vector<Candidate> chosen;
  const Index most_pieces = std::max<Index>(inputs.rows / 12, 1);
  Vector sizes(errors.size());
  std::ranges::transform(errors, sizes.begin(),
                         [&](double e) { return std::min(std::abs(e) / typical, 3.0); });
  std::vector<Candidate> others;
  for (Index input = 0; input < inputs.cols; ++input) {
    const Index pieces = std::min<Index>(input == 0 ? 8 : 3, most_pieces);
    for (Candidate& candidate : ramps_of(inputs, input, pieces)) {
      candidate.promise = std::abs(core::dot(candidate.values, sizes));
      (input < favored ? chosen : others).push_back(std::move(candidate));
    }
    std::ranges::stable_sort(others, std::greater{}, &Candidate::promise);
    others.resize(std::min(std::ssize(others), kMostOthers));
  }
  std::ranges::move(others, std::back_inserter(chosen));
  return chosen;
}

// One of the two sums, in terms of the standardised ramps.
struct Sum {
  double constant = 0;
  Vector weights;

  Vector values(MatrixView design) const {
    Vector result = weights.empty() ? Vector(design.cols) : core::transpose_times(design, weights);
    for (double& value : result) value += constant;
    return result;
  }

  // Moves by the penalised least-squares fit of `wanted`, a change for each row.
  void step(MatrixView design, MatrixView correlations, VectorView wanted, double penalty) {
    constant += core::mean(wanted);
    if (weights.empty()) return;
    Vector pulls = core::times(design, wanted);
    for (double& pull : pulls) pull /= static_cast<double>(design.cols);
    for (int sweep = 0; sweep < 4; ++sweep) {
      for (Index k = 0; k < design.rows; ++k) {
        const double free = weights[k] + pulls[k];
        const double change = free - std::clamp(free, -penalty, penalty) - weights[k];
        if (change == 0) continue;
        weights[k] += change;
        for (Index j = 0; j < design.rows; ++j) pulls[j] -= change * correlations(k, j);
      }
    }
  }
};

}  // namespace

LogScales Spread::at(VectorView inputs) const {
  LogScales sums = constant;
  for (const Ramp& ramp : ramps) {
    const double value = ramp.at(inputs);
    sums.size += ramp.size * value;
    sums.tilt += ramp.tilt * value;
  }
  return sums;
}

Spread fit_spread(MatrixView inputs, Index favored, VectorView errors, Index least_rows) {
  constexpr int kSteps = 20;
  // For normal errors: how fast the mean excess falls with the logarithm of the scale, and the
  // standard deviation of one row's Newton step.
  constexpr double kSlope = 0.2;
  constexpr double kStepDeviation = 0.75;
  const Index n = inputs.rows;
  Vector sizes(n);
  std::ranges::transform(errors, sizes.begin(), [](double error) { return std::abs(error); });
  const double typical = std::max(core::select(sizes, 9 * n / 10), 1e-12);

  const std::vector<Candidate> candidates =
      n < least_rows ? std::vector<Candidate>()
                     : choose_candidates(inputs, favored, errors, typical);
  const Index count = std::ssize(candidates);
  Matrix design(count, n);
  for (Index k = 0; k < count; ++k) std::ranges::copy(candidates[k].values, design.row(k).begin());
  Matrix correlations = core::product(core::Product::abt, design, design);
  for (Index k = 0; k < count * count; ++k) correlations.data()[k] /= static_cast<double>(n);

  Sum size{std::log(typical), Vector(count)};
  Sum tilt{0, Vector(count)};
  const double penalty = kStepDeviation / std::sqrt(n);
  for (int step = 0; step < kSteps; ++step) {
    Vector grow = size.values(design);
    Vector lean = tilt.values(design);
    for (Index i = 0; i < n; ++i) {
      const double side = errors[i] > 0 ? 1 : -1;
      const double ratio = std::abs(errors[i]) * std::exp(-grow[i] - side * lean[i]);
      const double excess = std::clamp(ratio - kExcessStart, 0.0, 1.0);
      grow[i] = (excess / 2 - kMeanExcess) / kSlope;
      lean[i] = side * excess / 2 / kSlope;
    }
    size.step(design, correlations, grow, penalty);
    tilt.step(design, correlations, lean, 1.5 * penalty);
  }

  Spread spread{{size.constant, tilt.constant}};
  for (Index k = 0; k < count; ++k) {
    if (size.weights[k] == 0 && tilt.weights[k] == 0) continue;
    Ramp& ramp = spread.ramps.emplace_back(candidates[k].ramp);
    ramp.size = size.weights[k] / candidates[k].deviation;
    ramp.tilt = tilt.weights[k] / candidates[k].deviation;
    spread.constant.size -= ramp.size * candidates[k].mean;
    spread.constant.tilt -= ramp.tilt * candidates[k].mean;
  }
  return spread;
}

}  // namespace leaveout::conformal
