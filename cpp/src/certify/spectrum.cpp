// Bounds the eigenvalues of a reversible chain from above, since too small a value would make a
// certificate false. A small chain gets a dense eigensolver and a margin for rounding.
//
// A large chain gets the Lanczos iteration, which needs only products with S, here with the
// eigenvalue 1 removed. From a random unit vector v, each step makes a new unit vector p(S)·v, for
// a polynomial p of one degree more. The extreme roots of p are the usual estimates of the extreme
// eigenvalues, but they approach them from inside, which is the unsafe side.
//
// The bound comes from p itself. If the eigenvector of λ has a component γ along v, then
// |γ·p(λ)| ≤ 1, since p(S)·v has norm 1. And |γ| < η has probability below η·√size. Beyond its
// roots |p| only grows, so except with that probability, λ lies before the point where |p| reaches
// 1/η. The iteration stops when that point is close to the extreme root.
//
// That argument is for exact arithmetic and an average over v, whereas v has a fixed seed and the
// margins for rounding are rules of thumb. MarkovChain::solver_assumptions tells the user so.
#include "certify/spectrum.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "core/random.hpp"
#include "core/tails.hpp"

namespace leaveout::certify {
namespace {

constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

// S with its eigenvector √π projected out.
class Deflated {
 public:
  Deflated(const Reversible& chain, const Execution& execution)
      : matrix_(chain.symmetric), root_(chain.stationary), execution_(execution) {
    for (double& value : root_) value = std::sqrt(value);
  }

  void apply(const Vector& x, Vector& product) const {
    const double along_root = core::dot(root_, x);
    const Index rows = std::max<Index>(1, matrix_.size() * 200'000 / std::ssize(matrix_.values));
    core::parallel_blocks(execution_, matrix_.size(), rows, [&](Index begin, Index end, int) {
      for (Index i = begin; i < end; ++i) {
        double sum = -along_root * root_[i];
        for (Index k = matrix_.starts[i]; k < matrix_.starts[i + 1]; ++k) {
          sum += matrix_.values[k] * x[matrix_.columns[k]];
        }
        product[i] = sum;
      }
    });
  }

  // A few minutes of work.
  Index most_steps() const {
    return std::clamp<Index>(100'000'000'000 / std::ssize(matrix_.values), 1000, 1'000'000);
  }

 private:
  const Sparse& matrix_;
  Vector root_;
  const Execution& execution_;
};

void add_multiple(Vector& target, double factor, const Vector& source) {
  for (Index i = 0; i < std::ssize(target); ++i) target[i] += factor * source[i];
}

double scale_to_unit(Vector& x) {
  const double norm = std::sqrt(core::dot(x, x));
  const double factor = norm > 1e-150 ? 1 / norm : 0;
  for (double& value : x) value *= factor;
  return norm;
}

// The coefficients of the three-term Lanczos recurrence, which define p.
struct Recurrence {
  Vector diagonal;
  Vector norms;

  // The least t, up to 1, such that sign·t lies beyond all roots of p on that side and ln|p| there
  // is at least `level`. Each pivot over its norm is the ratio of two successive polynomials of the
  // recurrence, and the pivots are all positive exactly when the point is beyond the roots.
  double crossing(double sign, double level, Pacer pace) const {
    return core::bisect(-1, 1, [&](double t) {
      pace(std::ssize(diagonal));
      double pivot = 1;
      double log_size = 0;
      for (Index i = 0; i < std::ssize(diagonal); ++i) {
        pivot = t - sign * diagonal[i] - (i > 0 ? norms[i - 1] * norms[i - 1] / pivot : 0);
        if (pivot <= 0) return false;
        log_size += std::log(pivot / norms[i]);
      }
      return log_size >= level;
    });
  }
};

Spectrum lanczos(const Reversible& chain, const Execution& execution) {
  constexpr double kRisk = 1e-9;
  constexpr double kAccuracy = 1e-4;  // Of each gap, relative to itself.
  // As a level, this makes `crossing` return the extreme root itself.
  constexpr double kRoots = -std::numeric_limits<double>::infinity();
  const Index size = chain.symmetric.size();
  // ln(1/η), with the risk shared between the two ends of the spectrum.
  const double level = std::log(2 * std::sqrt(static_cast<double>(size)) / kRisk);
  const Deflated matrix(chain, execution);
  Vector previous(size);
  Vector current(size);
  Vector next(size);
  core::Random random(0);
  for (double& value : current) value = random.normal();
  scale_to_unit(current);

  Recurrence p;
  const Pacer pace(execution);
  for (Index step = 1, next_look = 8;; ++step) {
    matrix.apply(current, next);
    if (step > 1) add_multiple(next, -p.norms.back(), previous);
    p.diagonal.push_back(core::dot(next, current));
    add_multiple(next, -p.diagonal.back(), current);
    p.norms.push_back(std::max(scale_to_unit(next), 1e-150));
    std::swap(previous, current);
    std::swap(current, next);
    const bool last = step == matrix.most_steps() || p.norms.back() <= 1e-150;
    if (step < next_look && !last) continue;
    next_look += next_look / 4;
    const double second = p.crossing(1, level, pace);
    const double radius = std::max(second, p.crossing(-1, level, pace));
    const double inner_second = p.crossing(1, kRoots, pace);
    const double inner_radius = std::max(inner_second, p.crossing(-1, kRoots, pace));
    if (last || (second - inner_second <= kAccuracy * (1 - inner_second) &&
                 radius - inner_radius <= kAccuracy * (1 - inner_radius))) {
      const double rounding = 16 * kEpsilon * static_cast<double>(step);
      return {second + rounding, radius + rounding, kRisk};
    }
  }
}

}  // namespace

Spectrum bound_spectrum(const Reversible& chain, const Execution& execution) {
  const Index size = chain.symmetric.size();
  if (size == 1) return {};
  if (size > kMostDenseStates) return lanczos(chain, execution);
  const Vector values = core::symmetric_eigen(expand(chain.symmetric), false).values;
  const double rounding = 8 * kEpsilon * static_cast<double>(size);
  return {values[size - 2] + rounding, std::max(values[size - 2], -values[0]) + rounding};
}

double resolvent_form(const Reversible& chain, Vector x, const Execution& execution) {
  // Conjugate gradients, with x as the residual. Each step adds its share of the form.
  const Deflated matrix(chain, execution);
  Vector direction = x;
  Vector image(x.size());
  double form = 0;
  double residual = 1;
  for (Index step = 0; residual > 1e-24; ++step) {
    core::require<SizeLimitExceeded>(
        step < matrix.most_steps(),
        "the chain mixes too slowly to solve for its integrated time in ", step,
        " steps; it is at most 2 * relaxation_time - 1");
    matrix.apply(direction, image);
    for (Index i = 0; i < std::ssize(x); ++i) image[i] = direction[i] - image[i];
    const double length = residual / core::dot(direction, image);
    form += length * residual;
    add_multiple(x, -length, image);
    const double before = std::exchange(residual, core::dot(x, x));
    const double keep = residual / before;
    for (Index i = 0; i < std::ssize(x); ++i) direction[i] = x[i] + keep * direction[i];
  }
  return form;
}

}  // namespace leaveout::certify
