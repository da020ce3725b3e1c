// What the walk and its fallback need to know of a few test rows.
#pragma once

#include "conformal/huber/feature_map.hpp"
#include "conformal/huber/walk_start.hpp"

namespace leaveout::conformal {

// A far row is in neither fit, so all its leverages and directions are 0.
struct TestRow {
  double prediction = 0;
  // σ, with the distance of a far row counted.
  double scale = 1;
  // Ridge's h_j.
  double ridge_leverage = 0;
  // x_jᵀM⁻¹x_j is the sum of these two, the parts within the features and outside them.
  double leverage = 0;
  double outside_leverage = 0;
  // That of its outside part, beyond the doubt that the training scores allow for.
  double doubt = 0;

  double stretch() const { return stretch_of(1 / (1 + ridge_leverage)); }
  // How far its residual moves as its score rises by 1, within ±ε and beyond.
  double pull_per_score() const { return scale * (1 + 2 * doubt) / stretch(); }
  double label_per_score() const { return scale * (1 + 2 * doubt) * stretch(); }
  // The p of a training row once this one has joined the fit. `cross` is ridge's c_ij.
  double stretch_beside(double variance, double cross) const {
    return stretch_of(variance + cross * (cross / (1 + ridge_leverage)));
  }
};

// Each matrix has one line for each row.
struct TestBatch {
  std::vector<TestRow> rows;
  // M⁻¹x_j, if there is a hessian, and the same for ridge's matrix.
  Matrix directions;
  Matrix ridge_directions;
  // For each far training row, the part of x_iᵀM⁻¹x_j that lies outside the features, if any does.
  Matrix far_outside;
};

// The given rows of x, which `map` was made for.
TestBatch describe_test_rows(const WalkStart& start, const FeatureMap& map, MatrixView x,
                             std::span<const Index> rows, VectorView noise_scales);

// Turns the offsets of a row's lower and upper ends into the ends, moved outward against rounding.
void place_ends(const WalkStart& start, const TestRow& row, std::span<double> offsets);

}  // namespace leaveout::conformal
