// Bounds how far one more row, with any label, can move the predictions of a Huber fit.
// leaveout/conformal/huber.hpp states the bounds, and problem.hpp defines the words.
//
// The new row pulls on the weights with a force of at most ε, and the objective's curvature
// resists. A training row adds curvature only while its residual stays within ±ε, so the curvature
// H that can be counted on depends on how far the weights move. The curvature bound therefore
// assumes that they stay in a ball of radius r in the norm of M, and derives H from that. It
// accepts r for a test row if the movement that H allows, κ·b_j, is indeed less than r.
//
// A larger ball has less curvature, so the radii are tried in increasing order. Their sequence
// depends on the fit alone, and hence no row's bound depends on the other test rows. A row that no
// radius serves gets the bound from the penalty alone.
#include <cmath>
#include <iterator>
#include <numeric>
#include <utility>

#include "conformal/calibration/strata.hpp"
#include "conformal/huber/bound_blocks.hpp"
#include "conformal/ridge/form.hpp"
#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "core/memo.hpp"
#include "core/reserve.hpp"
#include "core/statistics.hpp"

namespace leaveout::conformal {
namespace {

constexpr int kMostRadii = 40;
// The ratio between successive trials, both of the radius and of the intercept's shift.
constexpr double kGrowth = 1.5;

double norm(VectorView values) {
  double length = 0;
  for (const double value : values) length = std::hypot(length, value);
  return length;
}

// How much of a row's plain norm the nugget adds to its curved one.
double nugget_share(const HuberProblem& problem) {
  return std::sqrt(problem.nugget / problem.alpha);
}

// NaN comes only from overflow, where nothing is known.
void add_row(StabilityBound& bound, Index row, double test, double own) {
  bound.rows.push_back(row);
  bound.test.push_back(std::isnan(test) ? kInfinity : test);
  bound.own.push_back(std::isnan(own) ? kInfinity : own);
}

// The bound from the penalty alone. Let B be the movement of the penalised weights, R the largest
// training norm, and D a shift of the intercept at which the training rows already resist with
// more than ε. The intercept moves by at most D + R·B, and strong convexity gives
// alpha·B² ≤ (ε‖x_j‖ + ‖g‖)·B + (ε + |g₀|)·(D + R·B). Without an intercept, R = D = 0.
class PenaltyBound {
 public:
  PenaltyBound(const HuberProblem& problem, const HuberSolution& solution, double weight)
      : alpha_(problem.alpha),
        pull_(weight * problem.epsilon),
        error_(norm(VectorView(solution.gradient).subspan(problem.intercept))) {
    if (problem.intercept == 0) return;
    intercept_pull_ = pull_ + std::abs(solution.gradient[0]);
    largest_norm_ = std::ranges::max(solution.plain_norms);
    if (largest_norm_ == 0) largest_norm_ = 1e-100;
    shift_ = std::max(resisted_shift(problem, solution, 1), resisted_shift(problem, solution, -1));
  }

  // The parts of a StabilityBound, from plain norms. The prediction at x_i moves by at most
  // (‖x_i‖ + R)·B + D, which train·test is never below.
  double train(double plain) const { return plain + largest_norm_; }
  double test(double plain) const {
    return movement(plain) + (largest_norm_ > 0 ? shift_ / largest_norm_ : 0);
  }
  double own(double plain) const { return (plain + largest_norm_) * movement(plain) + shift_; }
  // Never above that, and quicker to find.
  double least_own(double plain) const { return plain * (pull_ * plain / (2 * alpha_)); }

 private:
  // B, as the positive root of the quadratic above.
  double movement(double plain) const {
    const double half = (pull_ * plain + error_ + intercept_pull_ * largest_norm_) / (2 * alpha_);
    return half + std::hypot(half, std::sqrt(intercept_pull_ / alpha_) * std::sqrt(shift_));
  }

  // The first trial shift of all predictions, up for side = 1 and down for −1, at which the
  // training rows' total force exceeds the new row's pull. Infinite if there is none.
  double resisted_shift(const HuberProblem& problem, const HuberSolution& solution,
                        double side) const {
    const Index n = std::ssize(solution.residuals);
    double shift = 2 * pull_ / n + 1e-300;
    while (std::isfinite(shift)) {
      double force = 0;
      for (const double residual : solution.residuals)
        force += problem.force(shift - side * residual);
      if (force > pull_ * (1 + 1e-6)) return shift;
      shift *= kGrowth;
    }
    return kInfinity;
  }

  double alpha_;
  double pull_;
  double error_;
  double intercept_pull_ = 0;
  double largest_norm_ = 0;
  double shift_ = 0;
};

// What holds within one radius: the inverse Cholesky factor of H, and a κ with M ⪯ κ²H.
struct BallCurvature {
  Matrix whitener;
  double kappa = kInfinity;

  Index bytes() const { return 8 * whitener.rows() * whitener.cols(); }
};

// Power iteration estimates the largest eigenvalue of H⁻¹M, but from below. So the estimate is
// raised until H − M/κ² has a Cholesky factor, which proves M ⪯ κ²H. `root` is the factor of H,
// and `whitener` its inverse. Returns infinity if no attempt succeeds.
double prove_kappa(const Matrix& h, const Matrix& root, const Matrix& whitener,
                   const Matrix& metric, const Execution& execution) {
  Vector vector(h.rows());
  for (Index k = 0; k < h.rows(); ++k) vector[k] = (2 + std::sin(k)) / root(k, k);
  double square = 1;
  Vector pushed(h.rows());
  Vector whitened(h.rows());
  Vector next(h.rows());
  for (int step = 0; step < 12; ++step) {
    kernels::rows().dots(core::block_of(metric), vector.data(), pushed.data());
    kernels::rows().dots(core::block_of(whitener), pushed.data(), whitened.data());
    std::ranges::fill(next, 0.0);
    kernels::rows().add_scaled(core::block_of(whitener), whitened.data(), next.data());
    square = core::dot(next, pushed) / core::dot(vector, pushed);
    std::ranges::transform(next, vector.begin(), [&](double value) { return value / square; });
  }
  square = 1.03 * std::max(square, 1.0);
  for (int attempt = 0; attempt < 8; ++attempt, square *= 1 + 0.1 * attempt * attempt) {
    Matrix gap = h;
    for (Index i = 0; i < h.rows(); ++i) {
      for (Index j = 0; j <= i; ++j) gap(i, j) -= metric(i, j) / square;
    }
    if (core::cholesky(gap, execution)) return std::sqrt(square);
  }
  return kInfinity;
}

// Within the ball, residual i moves by at most radius·‖x_i‖_{M⁻¹}. The row's weight in H is the
// share of that movement for which it surely stays within ±ε. The whitener is empty if H cannot be
// factored.
BallCurvature curvature_within(const HuberProblem& problem, const HuberSolution& solution,
                               double radius, const Execution& execution) {
  const auto weigh = [&, epsilon = problem.epsilon, radius](Index first,
                                                            std::span<double> weights) {
    for (Index k = 0; k < std::ssize(weights); ++k) {
      const double room = epsilon - std::abs(solution.residuals[first + k]);
      weights[k] = std::min(room / (radius * solution.metric_norms[first + k]), 1.0);
    }
  };
  Matrix h = curvature(problem, weigh, execution);
  // Curvature that may be no more than rounding is not counted.
  for (Index k = 0; k < h.rows(); ++k) h(k, k) *= 1 - rounding_margin(problem);
  Matrix root = h;
  if (!core::cholesky(root, execution)) return {};
  BallCurvature ball{invert_lower(root, execution)};
  ball.kappa = prove_kappa(h, root, ball.whitener, solution.metric, execution);
  return ball;
}

// The larger of two radii. One is about what a test row of typical norm needs. The other costs only
// about 1% of the curvature, and with many training rows it serves nearly every test row at once.
double first_radius(const HuberProblem& problem, const HuberSolution& solution, double weight) {
  const Vector& norms = solution.metric_norms;
  const Index zeros = std::ranges::count(norms, 0.0);
  Vector others;
  if (zeros > 0) std::ranges::remove_copy(norms, std::back_inserter(others), 0.0);
  const double typical = zeros == std::ssize(norms) ? 1 : core::median(zeros > 0 ? others : norms);
  return problem.epsilon * std::max(weight * typical, 0.02 / typical);
}

Norms measure_bystanders(const HuberProblem& problem, const Bystanders& bystanders,
                         MatrixView whitener, const Execution& execution) {
  if (bystanders.count == 0) return {};
  return measure_rows(problem, bystanders.source, all_rows(bystanders.count), whitener, execution);
}

Vector all_plain_norms(const HuberProblem& problem, const HuberSolution& solution,
                       const Bystanders& bystanders, const Execution& execution) {
  Vector norms = core::large_copy(solution.plain_norms, bystanders.count);
  const Vector beside = measure_bystanders(problem, bystanders, {}, execution).plain;
  norms.insert(norms.end(), beside.begin(), beside.end());
  return norms;
}

}  // namespace

struct KeptBounds {
  explicit KeptBounds(Index most_bytes) : balls(most_bytes) {}

  core::Lazy<PenaltyBound> penalty;
  core::Lazy<double> first_radius;
  core::Lazy<double> mean_plain_norm;
  // By the number of the radius.
  core::Memo<BallCurvature> balls;
};

std::shared_ptr<const KeptBounds> keep_bounds(Index most_bytes) {
  return std::make_shared<const KeptBounds>(most_bytes);
}

namespace {

// The training factors within one radius.
struct CurvedFactors {
  const HuberProblem& problem;
  const HuberSolution& solution;
  const Bystanders& bystanders;
  const BallCurvature& ball;
  const Execution& execution;

  // In parts, so that only the result takes fresh memory.
  Vector all() const {
    const auto [n, size] = std::pair(problem.features.rows, problem.features.cols);
    Vector factors;
    core::reserve_large(factors, n + bystanders.count);
    factors.resize(n);
    const auto write = [&](Index begin, Index end, int) {
      std::vector<Index> rows(end - begin);
      std::iota(rows.begin(), rows.end(), begin);
      std::ranges::copy(of_fitted(rows, core::serial()), &factors[begin]);
    };
    core::parallel_blocks(sized_for_whitening(execution, n, size), n, rows_per_task(size), write);
    return then_bystanders(std::move(factors));
  }

  Vector of(std::span<const Index> rows) const {
    const Index n = problem.features.rows;
    std::vector<Index> fitted;
    std::ranges::copy_if(rows, std::back_inserter(fitted), [n](Index row) { return row < n; });
    const Vector own = of_fitted(fitted, execution);
    const Vector beside = fitted.size() < rows.size() ? then_bystanders({}) : Vector();
    Vector factors;
    factors.reserve(rows.size());
    auto next = own.begin();
    for (const Index row : rows) factors.push_back(row < n ? *next++ : beside[row - n]);
    return factors;
  }

  // M ⪯ κ²H gives ‖x‖_{H⁻¹} ≤ κ·‖x‖_{M⁻¹}. That is doubled, to be far from any rounding.
  Vector at_most() const {
    Vector factors = core::large_copy(solution.metric_norms, bystanders.count);
    const double share = nugget_share(problem);
    for (Index i = 0; i < std::ssize(factors); ++i)
      factors[i] = 2 * ball.kappa * factors[i] + share * solution.plain_norms[i];
    return then_bystanders(std::move(factors));
  }

  Vector of_fitted(std::span<const Index> rows, const Execution& run) const {
    Vector factors =
        measure_rows(problem, training_panels(problem), rows, ball.whitener, run).curved;
    const double share = nugget_share(problem);
    for (Index k = 0; k < std::ssize(rows); ++k)
      factors[k] += share * solution.plain_norms[rows[k]];
    return factors;
  }

  Vector then_bystanders(Vector factors) const {
    const Norms norms = measure_bystanders(problem, bystanders, ball.whitener, execution);
    const double share = nugget_share(problem);
    for (Index k = 0; k < bystanders.count; ++k)
      factors.push_back(norms.curved[k] + (share > 0 ? share * norms.plain[k] : 0));
    return factors;
  }
};

void curvature_bounds(const HuberProblem& problem, const HuberSolution& solution,
                      const PanelSource& source, Index n_test, double weight,
                      const Execution& execution, const Bystanders& bystanders,
                      const KeptBounds& kept, const BlockSink& sink) {
  const PenaltyBound& penalty =
      kept.penalty.get([&] { return PenaltyBound(problem, solution, weight); });
  const double share = nugget_share(problem);
  // A row that fails waits for a radius above its κ·b_j, since that value grows with the radius.
  std::vector<std::pair<Index, double>> waiting;
  std::vector<Index> rows = all_rows(n_test);
  // The rows that no radius serves.
  std::vector<Index> rest;
  double radius = kept.first_radius.get([&] { return first_radius(problem, solution, weight); });
  if (!(radius > 0)) rest.swap(rows);
  for (int step = 0; step < kMostRadii; ++step, radius *= kGrowth) {
    if (step > 0) {
      rows.clear();
      for (const auto& [row, needed] : waiting) {
        if (needed < radius) rows.push_back(row);
      }
      std::erase_if(waiting, [&](const auto& row) { return row.second < radius; });
      std::ranges::sort(rows);
    }
    if (rows.empty()) continue;
    BallCurvature spare;
    const BallCurvature& ball = kept.balls.get(
        {step}, spare, [&] { return curvature_within(problem, solution, radius, execution); });
    if (ball.whitener.rows() == 0) {
      rest.insert(rest.end(), rows.begin(), rows.end());
      continue;
    }
    Norms norms = measure_rows(problem, source, rows, ball.whitener, execution);
    const double error = norm(core::times(ball.whitener, solution.gradient));
    // The rows that pass are written over those that have been read.
    Index passed = 0;
    for (Index k = 0; k < std::ssize(rows); ++k) {
      const double test = weight * problem.epsilon * norms.curved[k] + error;
      const double own = test * (norms.curved[k] + share * norms.plain[k]);
      // Once the penalty alone bounds the row's own prediction better, larger radii will not help.
      const bool useful =
          own <= penalty.least_own(norms.plain[k]) || own <= penalty.own(norms.plain[k]);
      if (!useful) {
        rest.push_back(rows[k]);
      } else if (ball.kappa * test < radius) {
        rows[passed] = rows[k];
        norms.curved[passed] = test;
        norms.plain[passed++] = own;
      } else {
        waiting.emplace_back(rows[k], ball.kappa * test);
      }
    }
    if (passed == 0) continue;
    StabilityBound bound{
        std::exchange(rows, {}), {}, std::move(norms.curved), std::move(norms.plain)};
    bound.rows.resize(passed);
    bound.test.resize(passed);
    bound.own.resize(passed);
    const CurvedFactors train{problem, solution, bystanders, ball, execution};
    sink(step, std::move(bound),
         {[&] { return train.all(); }, [&](std::span<const Index> some) { return train.of(some); },
          [&] { return train.at_most(); }});
  }

  for (const auto& [row, needed] : waiting) rest.push_back(row);
  std::ranges::sort(rest);
  if (rest.empty()) return;
  StabilityBound last;
  const Vector plain = measure_rows(problem, source, rest, {}, execution).plain;
  for (Index k = 0; k < std::ssize(rest); ++k) {
    add_row(last, rest[k], penalty.test(plain[k]), penalty.own(plain[k]));
  }
  const auto train = [&] {
    Vector factors = all_plain_norms(problem, solution, bystanders, execution);
    for (double& factor : factors) factor = penalty.train(factor);
    return factors;
  };
  sink(kMostRadii, std::move(last), {train});
}

}  // namespace

std::vector<StabilityBound> huber_bounds(const HuberProblem& problem, const HuberSolution& solution,
                                         HuberBound bound, const PanelSource& source, Index n_test,
                                         double weight, const Execution& execution,
                                         const Bystanders& bystanders) {
  std::vector<StabilityBound> bounds;
  visit_bounds(problem, solution, bound, source, n_test, weight, execution, bystanders,
               KeptBounds(0), collect_in(bounds));
  return bounds;
}

void visit_bounds(const HuberProblem& problem, const HuberSolution& solution, HuberBound bound,
                  const PanelSource& source, Index n_test, double weight,
                  const Execution& execution, const Bystanders& bystanders, const KeptBounds& kept,
                  const BlockSink& sink) {
  if (bound == HuberBound::curvature) {
    curvature_bounds(problem, solution, source, n_test, weight, execution, bystanders, kept, sink);
    return;
  }
  // The bounds of Lee and Zhang, with the solver's remaining gradient added to the pull.
  const auto n = static_cast<double>(problem.features.rows);
  const auto mean_norm = [&] { return core::mean(solution.plain_norms); };
  const double others = bound == HuberBound::published ? kept.mean_plain_norm.get(mean_norm) : 0;
  const double error = norm(solution.gradient);
  const Vector plain = measure_rows(problem, source, all_rows(n_test), {}, execution).plain;
  StabilityBound block;
  for (Index j = 0; j < n_test; ++j) {
    const double pull = 2 * weight * problem.epsilon * (plain[j] + others) * n / (n + 1);
    const double test = (pull + error) / problem.alpha;
    add_row(block, j, test, test * plain[j]);
  }
  sink(0, std::move(block),
       {[&] { return all_plain_norms(problem, solution, bystanders, execution); }});
}

}  // namespace leaveout::conformal
