// Minimises the logistic loss over a ball by Newton's method. Each step minimises the loss's
// quadratic model within the ball, which is easy in the eigenvectors of the Hessian, and is halved
// until the true loss falls by enough.
//
// The level sets also need the least loss without each row. Leaving out one row usually moves the
// minimum very little, so a single step with the Hessian of all rows is tried first. Newton's
// method runs again only where the estimated error of that step is too large.
#include "levelset/ball.hpp"

#include <algorithm>
#include <cmath>

#include "core/checks.hpp"
#include "core/linalg.hpp"

namespace leaveout::levelset {
namespace {

double row_loss(double margin) {
  return std::max(-margin, 0.0) + std::log1p(std::exp(-std::abs(margin)));
}
double row_slope(double margin) { return 1 / (1 + std::exp(margin)); }

struct Point {
  Vector theta;
  Vector margins;
  double loss = 0;
};

Point evaluate(MatrixView rows, Index skipped, Vector theta) {
  Point point{.margins = core::times(rows, theta)};
  point.theta = std::move(theta);
  for (Index i = 0; i < rows.rows; ++i) point.loss += i == skipped ? 0 : row_loss(point.margins[i]);
  return point;
}

struct Step {
  Vector theta;
  double multiplier = 0;
  // The fall in the loss that the quadratic model predicts.
  double gain = 0;
};

// The minimum over the ball of a quadratic with a diagonal Hessian, expanded around `from`. Adding
// λ·‖θ‖²/2 gives a free minimum θ(λ) in closed form. If θ(0) lies outside the ball, Newton's method
// solves 1/‖θ(λ)‖ = 1/radius for the multiplier λ, which it approaches from below.
Step step_in_ball(VectorView curvatures, VectorView gradient, VectorView from, double radius) {
  const Index d = std::ssize(from);
  Step step{Vector(d)};
  double norm = 0;
  for (int round = 0; round < 100; ++round) {
    double slope = 0;
    for (Index j = 0; j < d; ++j) {
      const double stiffness = curvatures[j] + step.multiplier;
      step.theta[j] = (curvatures[j] * from[j] - gradient[j]) / stiffness;
      slope += step.theta[j] * step.theta[j] / stiffness;
    }
    norm = std::sqrt(core::dot(step.theta, step.theta));
    if (norm <= radius * (1 + 1e-14)) break;
    step.multiplier += (norm / radius - 1) * norm * norm / slope;
  }
  for (Index j = 0; j < d; ++j) {
    if (norm > radius) step.theta[j] *= radius / norm;
    const double move = step.theta[j] - from[j];
    step.gain -= move * (gradient[j] + curvatures[j] * move / 2);
  }
  return step;
}

struct Minimum {
  Point point;
  core::SymmetricEigen hessian;
  double multiplier = 0;
};

// Damped Newton steps. It stops when the next would gain less than `accuracy`.
Minimum minimise(MatrixView rows, Index skipped, double radius, Point point, double accuracy,
                 const Execution& execution) {
  constexpr int kMostSteps = 500;
  Vector slopes(rows.rows);
  for (int round = 0; round < kMostSteps; ++round) {
    core::checkpoint(execution);
    for (Index i = 0; i < rows.rows; ++i)
      slopes[i] = i == skipped ? 0 : -row_slope(point.margins[i]);
    const auto weigh = [&](Index first, View<double> block) {
      for (Index i = first; i < first + block.rows; ++i) {
        const double weight = std::sqrt(-slopes[i] * (1 + slopes[i]));
        for (Index j = 0; j < rows.cols; ++j) block(i - first, j) = weight * rows(i, j);
      }
    };
    core::SymmetricEigen hessian =
        core::symmetric_eigen(core::gram(rows.rows, rows.cols, weigh, execution), true);
    const double floor = 1e-13 * (1 / (radius * radius) + hessian.values.back());
    for (double& value : hessian.values) value = std::max(value, floor);
    const Step step = step_in_ball(
        hessian.values, core::times(hessian.vectors, core::transpose_times(rows, slopes)),
        core::times(hessian.vectors, point.theta), radius);

    Vector target = core::transpose_times(hessian.vectors, step.theta);
    bool moved = false;
    double gain = step.gain;
    while (!moved && gain > accuracy + 1e-13 * point.loss) {
      Point trial = evaluate(rows, skipped, target);
      moved = trial.loss <= point.loss - 0.01 * gain;
      for (Index j = 0; j < rows.cols; ++j) target[j] = (target[j] + point.theta[j]) / 2;
      gain /= 2;
      if (moved) point = std::move(trial);
    }
    if (!moved) return {std::move(point), std::move(hessian), step.multiplier};
  }
  throw InvalidArgument(core::join("the least loss was not found in ", kMostSteps,
                                   " steps with radius=", radius, "; lower the radius"));
}

}  // namespace

Ball::Ball(const Matrix& signed_rows, double ball_radius, const Execution& execution)
    : radius(ball_radius) {
  Minimum minimum =
      minimise(signed_rows, kNoRow, radius,
               evaluate(signed_rows, kNoRow, Vector(signed_rows.cols())), 1e-12, execution);
  axes = std::move(minimum.hessian.vectors);
  rows = core::product(core::Product::abt, signed_rows, axes, execution);
  columns = core::transpose(rows);
  center = core::times(axes, minimum.point.theta);
  least_loss = minimum.point.loss;
  multiplier = minimum.multiplier;
  curvatures = std::move(minimum.hessian.values);
  for (Index i = 0; i < rows.rows(); ++i) {
    double width = 0;
    for (Index j = 0; j < dimension(); ++j) {
      width += rows(i, j) * rows(i, j) / (curvatures[j] + multiplier);
    }
    widest_ = std::max(widest_, width);
  }
}

double Ball::least_loss_without(Index row, double accuracy, const Execution& execution) const {
  const VectorView x = rows.row(row);
  const double margin = core::dot(x, center);
  const double slope = row_slope(margin);
  Vector gradient(dimension());
  double leverage = 0;
  for (Index j = 0; j < dimension(); ++j) {
    gradient[j] = slope * x[j] - multiplier * center[j];
    leverage += slope * (1 - slope) * x[j] * x[j] / (curvatures[j] + multiplier);
  }
  // This step uses the Hessian of all rows at the old minimum, which is wrong in two ways. It
  // includes this row's share, the leverage. And the Hessian changes along the step, by a fraction
  // of at most about the largest change in a margin, √(2·gain·widest_).
  Step step = step_in_ball(curvatures, gradient, center, radius);
  const double gain = std::max(step.gain, 0.0);
  const double loss_at_center = least_loss - row_loss(margin);
  if (leverage < 0.5 && gain * (2 * leverage + std::sqrt(2 * gain * widest_)) <= accuracy) {
    return loss_at_center - gain;
  }
  Point start = evaluate(rows, row, std::move(step.theta));
  if (start.loss > loss_at_center) start = evaluate(rows, row, center);
  return minimise(rows, row, radius, std::move(start), accuracy / 2, execution).point.loss;
}

}  // namespace leaveout::levelset
