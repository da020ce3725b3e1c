#include "kernels/logistic.hpp"

#include "kernels/pack.hpp"

namespace leaveout::kernels::LEAVEOUT_LEVEL {
namespace {

// exp(−|z|), kept clear of subnormal numbers, which are slow.
EIGEN_ALWAYS_INLINE Pack decay(const Pack& z) { return (-z.abs()).max(-300.0).exp(); }

// σ(z), without a branch: the numerator is 1 for z > 0, and exp(−|z|) otherwise.
EIGEN_ALWAYS_INLINE Pack sigmoid(const Pack& z, const Pack& decayed) {
  return (z * 1e100).min(1.0).max(decayed) / (1.0 + decayed);
}

void add_losses(double* margins, Index rows, double* losses) {
  for (Index c = 0; c < kLogisticWidth; c += kLanes) {
    // ln(1 + exp(−z)) = max(−z, 0) + ln(1 + exp(−|z|)). The second terms are summed as the
    // logarithm of one product. Its factors are at most 2, so 1,000 of them cannot overflow.
    Pack linear = Pack::Zero();
    Pack product = Pack::Ones();
    for (Index i = 0; i < rows; ++i) {
      double* const at = margins + i * kLogisticWidth + c;
      const Pack flipped = -load(at);
      const Pack decayed = decay(flipped);
      linear += flipped.max(0.0);
      product *= 1.0 + decayed;
      store(at, sigmoid(flipped, decayed));
    }
    store(losses + c, load(losses + c) + linear + product.log());
  }
}

void probabilities(double* margins, Index size, double sign, double* losses) {
  for (Index i = 0; i < size; i += kLanes) {
    const Pack z = load(margins + i);
    const Pack decayed = decay(z);
    store(margins + i, sigmoid(z, decayed));
    if (losses != nullptr) store(losses + i, (-sign * z).max(0.0) + (1.0 + decayed).log());
  }
}

}  // namespace

const Logistic logistic = {add_losses, probabilities};

}  // namespace leaveout::kernels::LEAVEOUT_LEVEL
