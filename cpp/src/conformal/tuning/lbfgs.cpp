// L-BFGS is Newton's method without a Hessian. It estimates the inverse Hessian from the last ten
// secants, each a step taken and the change in the gradient that came with it. The step that it
// proposes is shortened until the value falls by enough (Armijo's rule).
#include "conformal/tuning/lbfgs.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "core/linalg.hpp"

namespace leaveout::conformal {
namespace {

struct Secant {
  Vector step;
  Vector change;
  // step·change. Only secants where it is positive are kept, so that proposals point downhill.
  double curvature;
};

// a + scale·b.
Vector add(Vector a, double scale, const Vector& b) {
  for (Index k = 0; k < std::ssize(a); ++k) a[k] += scale * b[k];
  return a;
}

// The two-loop recursion: an estimate of the inverse Hessian times the gradient.
Vector newton_step(const std::deque<Secant>& history, Vector step) {
  if (history.empty()) return step;
  Vector weights(history.size());
  for (Index k = std::ssize(history) - 1; k >= 0; --k) {
    weights[k] = core::dot(history[k].step, step) / history[k].curvature;
    step = add(step, -weights[k], history[k].change);
  }
  const Secant& last = history.back();
  const double scale = last.curvature / core::dot(last.change, last.change);
  for (double& value : step) value *= scale;
  for (Index k = 0; k < std::ssize(history); ++k) {
    const double back = core::dot(history[k].change, step) / history[k].curvature;
    step = add(step, weights[k] - back, history[k].step);
  }
  return step;
}

}  // namespace

Vector minimize(const Objective& objective, Vector start, int iterations, double tolerance) {
  // No parameter moves further than this in one step. They are logarithms, so that is already a
  // factor of 4.5.
  constexpr double kLongestMove = 1.5;
  Vector point = std::move(start);
  Vector gradient(point.size());
  double value = objective(point, gradient);
  std::deque<Secant> history;
  for (int iteration = 0, slow = 0; iteration < iterations && slow < 2; ++iteration) {
    const Vector step = newton_step(history, gradient);
    const double descent = core::dot(step, gradient);
    if (!std::isfinite(value) || !(descent > 0) || !std::isfinite(descent)) break;
    double length = 1;
    for (const double move : step) length = std::min(length, kLongestMove / std::abs(move));

    Vector next;
    Vector next_gradient(point.size());
    double next_value = 0;
    for (int tries = 0;; ++tries, length *= 0.3) {
      if (tries == 8) return point;
      next = add(point, -length, step);
      next_value = objective(next, next_gradient);
      if (next_value <= value - 1e-4 * length * descent) break;
    }
    Secant secant{add(next, -1, point), add(next_gradient, -1, gradient), 0};
    secant.curvature = core::dot(secant.step, secant.change);
    if (secant.curvature > 1e-10) history.push_back(std::move(secant));
    if (history.size() > 10) history.pop_front();
    slow = value - next_value < tolerance ? slow + 1 : 0;
    point = std::move(next);
    gradient = std::move(next_gradient);
    value = next_value;
  }
  return point;
}

}  // namespace leaveout::conformal
