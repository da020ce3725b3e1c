#include "kernels/voting.hpp"

#include <cmath>

#include "kernels/pack.hpp"

namespace leaveout::kernels::LEAVEOUT_LEVEL {
namespace {

constexpr double kInfinity = HUGE_VAL;

void standardise(const Regression& data, const Index* rows, Index first, Index count, Index width,
                 double* z) {
  const auto [x, stride, features, y, centres, factors] = data;
  for (Index i = 0; i < count; ++i, z += width) {
    const Index row = rows != nullptr ? rows[i] : first + i;
    const double* source = x + row * stride;
    Index j = 0;
    for (; j + kLanes <= features; j += kLanes) {
      store(z + j, (load(source + j) - load(centres + j)) * load(factors + j));
    }
    for (; j < features; ++j) z[j] = (source[j] - centres[j]) * factors[j];
    z[features] = (y[row] - centres[features]) * factors[features];
    z[features + 1] = 1;
  }
}

void gather(const double* block, Index width, const std::uint16_t* rows, Index count,
            double* picked) {
  for (Index i = 0; i < count; ++i, picked += width) {
    const double* source = block + rows[i] * width;
    for (Index j = 0; j < width; j += kLanes) store(picked + j, load(source + j));
  }
}

void add_lower(const double* part, Index width, double* sum) {
  for (Index i = 0; i < width; ++i, part += width, sum += width) {
    for (Index j = 0; j <= i; j += kLanes) store(sum + j, load(sum + j) + load(part + j));
  }
}

void residuals_to_losses(double* values, Index size, bool squared) {
  // The losses are at least 0, so their sum is NaN only if one of them is.
  Pack sum = Pack::Zero();
  for (Index i = 0; i < size; i += kLanes) {
    const Pack residual = load(values + i);
    const Pack loss = squared ? Pack(residual.square()) : Pack(residual.abs());
    store(values + i, loss);
    sum += loss;
  }
  if (sum.sum() >= 0) return;
  for (Index i = 0; i < size; ++i) values[i] = values[i] >= 0 ? values[i] : kInfinity;
}

bool transpose_losses(const double* losses, Index stride, Index candidates, Index rows, double sign,
                      Index width, double* tile) {
  bool has_nan = false;
  for (Index j = 0; j < width; j += kLanes) {
    const double* sources[kLanes];
    for (Index lane = 0; lane < kLanes; ++lane) {
      sources[lane] = losses + (j + lane < candidates ? j + lane : candidates - 1) * stride;
    }
    Pack sizes = Pack::Zero();
    for (Index i = 0; i < rows; ++i) {
      Pack loss;
      for (Index lane = 0; lane < kLanes; ++lane) loss[lane] = sources[lane][i];
      store(tile + i * width + j, sign * loss);
      sizes += loss.abs();
    }
    has_nan |= !(sizes.sum() >= 0);
  }
  return has_nan;
}

void subtract_row_minima(double* tile, Index rows, Index width) {
  for (Index i = 0; i < rows; ++i, tile += width) {
    Pack lows = load(tile);
    for (Index j = kLanes; j < width; j += kLanes) lows = lows.min(load(tile + j));
    const double lowest = lows.minCoeff();
    if (lowest > -kInfinity && lowest < kInfinity) {
      for (Index j = 0; j < width; j += kLanes) store(tile + j, load(tile + j) - lowest);
    } else {
      for (Index j = 0; j < width; ++j) tile[j] = tile[j] == lowest ? 0 : kInfinity;
    }
  }
}

void add_rows(const double* tile, Index width, const std::uint32_t* positions, Index count,
              Index first, double* total) {
  for (Index i = 0; i < count; ++i) {
    const double* row = tile + (positions[i] - first) * width;
    for (Index j = 0; j < width; j += kLanes) store(total + j, load(total + j) + load(row + j));
  }
}

}  // namespace

const Voting voting = {
    standardise,         gather,  add_lower, residuals_to_losses, transpose_losses,
    subtract_row_minima, add_rows};

}  // namespace leaveout::kernels::LEAVEOUT_LEVEL
