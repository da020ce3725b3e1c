// A ridge regression on a few features, whose rows fade as new ones arrive.
#pragma once

#include <array>

namespace leaveout::conformal::online {

template <int Size>
struct FadingRidge {
  using Features = std::array<double, Size>;
  static constexpr double kPenalty = 10;
  static constexpr int kPairs = Size * (Size + 1) / 2;

  // The lower triangle of Σ w·xxᵀ by rows, and Σ w·target·x.
  std::array<double, kPairs> gram = {};
  Features moments = {};
  Features coefficients = {};

  double predict(const Features& x) const {
    double sum = 0;
    for (int i = 0; i < Size; ++i) sum += coefficients[i] * x[i];
    return sum;
  }

  void add(const Features& x, double target, double weight, double memory) {
#pragma GCC unroll 8
    for (int i = 0, pair = 0; i < Size; ++i) {
      const double weighted = weight * x[i];
      for (int j = 0; j <= i; ++j, ++pair) gram[pair] = memory * gram[pair] + weighted * x[j];
      moments[i] = memory * moments[i] + weighted * target;
    }
    solve();
  }

 private:
  // Gaussian elimination. The penalty keeps every pivot positive. Unrolling the triangular loops
  // saves about a quarter of a step's time.
  void solve() {
    std::array<double, kPairs> rest = gram;
    const auto at = [&](int i, int j) -> double& { return rest[i * (i + 1) / 2 + j]; };
    Features right = moments;
    Features inverse;
#pragma GCC unroll 8
    for (int k = 0; k < Size; ++k) {
      inverse[k] = 1 / (at(k, k) + kPenalty);
      for (int i = k + 1; i < Size; ++i) {
        const double factor = at(i, k) * inverse[k];
        for (int j = k + 1; j <= i; ++j) at(i, j) -= factor * at(j, k);
        right[i] -= factor * right[k];
      }
    }
#pragma GCC unroll 8
    for (int k = Size - 1; k >= 0; --k) {
      for (int i = Size - 1; i > k; --i) right[k] -= at(i, k) * right[i];
      right[k] *= inverse[k];
    }
    coefficients = right;
  }
};

}  // namespace leaveout::conformal::online
