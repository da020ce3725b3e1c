// A dense network, one row at a time. Without hidden layers it is a linear model.
#pragma once

#include <span>
#include <vector>

#include "leaveout/conformal/sgd.hpp"

namespace leaveout::conformal {

// Holds scratch space, so each thread needs its own. An input row ends in 1 if there is an
// intercept.
class Network {
 public:
  // Checks the sizes of the layers.
  Network(const SgdOptions& options, Index cols);

  Index inputs() const { return layers_.front().inputs; }
  Index size() const { return size_; }
  // The weights `given`, or default ones if it is empty, projected into the ball of radius
  // max_norm.
  Vector initial_weights(VectorView given) const;

  double forward(VectorView weights, VectorView row);
  // Adds `push` times the gradient of the last prediction, which was made from `row`, to the
  // weights. Then projects them into the ball.
  void backward(std::span<double> weights, VectorView row, double push);

 private:
  struct Layer {
    Index first_weight;
    Index inputs;
    Index units;
    // The units' values, followed by a 1 for the next layer's bias.
    Vector values;
    // `push` times the derivative of the prediction in each unit's weighted sum.
    Vector slopes;
  };

  void project(std::span<double> weights) const;

  std::vector<Layer> layers_;
  Index size_ = 0;
  bool tanh_;
  double max_norm_;
  std::uint64_t seed_;
};

// The learning rate for a row of this norm, capped so that a linear model's step never moves two
// sets of weights apart.
double step_size(const SgdOptions& options, double norm);

// From the rows' norms. Each training row counts `copies` times: 1, except in tuning. Far rows
// take no step, so they stretch no distance.
StabilityBound sgd_bound(const SgdOptions& options, VectorView training_norms,
                         VectorView test_norms, double copies = 1,
                         std::span<const Index> far_rows = {});

// ‖x‖ of the scaled rows, with the intercept's 1.
Vector input_norms(const SgdOptions& options, MatrixView x, const Execution& execution);

}  // namespace leaveout::conformal
