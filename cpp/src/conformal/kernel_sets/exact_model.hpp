// Kernel ridge on one-hot labels, and the ranks of full conformal prediction from that one fit.
//
// Every row is scored by its leave-one-out prediction in the fit that includes the test row with a
// trial label, which treats all rows alike. link.hpp turns a prediction into a score. A row whose
// class occurs once scores +∞, as a test row of a new class would.
#pragma once

#include <functional>
#include <vector>

#include "conformal/kernel_sets/class_kernel.hpp"

namespace leaveout::conformal {

// Scores this close always tie.
inline constexpr double kSetTieTolerance = 1e-5;

// What is saved. The rows that give no score come first.
struct ExactRows {
  ClassKernel kernel;
  Points points;
  std::vector<Index> labels;
  Index n_classes = 0;
  Index n_unscored = 0;
};

// With C the kernel matrix plus the noise, A = C⁻¹ and one-hot labels Y, the fit is B = A·Y.
class ExactModel {
 public:
  // What adding one test row does to the fit, whatever its label. With k its kernel values:
  struct Update {
    // Bᵀk, a value for each class.
    VectorView prediction;
    // u = A·k, for the scored rows alone.
    VectorView influence;
    // The Schur complement s = K(x, x) + noise − kᵀu.
    double variance;
    // More than rounding can part two scores that are equal.
    double tolerance;
  };

  // Checks the rows, which may come from a file.
  ExactModel(ExactRows rows, const Execution& execution);
  // The kernel's values point into the rows.
  ExactModel(const ExactModel&) = delete;
  ExactModel& operator=(const ExactModel&) = delete;

  const ExactRows& rows() const { return rows_; }
  // Those that occur once.
  const std::vector<Index>& lone_classes() const { return lone_classes_; }

  Matrix predict_proba(MatrixView x, const Execution& execution) const;

  // Calls use(test row, update) once for each row of x, from any thread.
  void for_each_update(MatrixView x, const std::function<void(Index, const Update&)>& use,
                       const Execution& execution) const;

  // A scored row's score without any test row.
  double base_score(Index row) const { return scored(row).score; }
  // How far the update can move that score, under any trial label. `furthest` is the largest
  // distance of a predicted value from 0 or 1.
  double reach(Index row, const Update& update, double furthest) const;
  // The row's score under each trial label. `scratch` holds twice as many values as `scores`.
  void scores_after(Index row, const Update& update, std::span<double> scores,
                    std::span<double> scratch) const;

 private:
  struct Scored {
    // A_ii.
    double diagonal;
    // The largest size of an entry of B_i/A_ii, the leave-one-out residual.
    double residual;
    double score;
  };

  const Scored& scored(Index row) const { return scored_[row - rows_.n_unscored]; }
  MatrixView scored_factor() const;
  void factor(const Execution& execution);
  void describe_scored_rows(const Execution& execution);
  // For at most kPanel points: their predictions, and their kernel values unless that view is
  // empty.
  void predict_panel(MatrixView points, View<double> predictions, View<double> values) const;

  ExactRows rows_;
  KernelValues kernel_;
  // The Cholesky factor of C, and Bᵀ.
  Matrix lower_;
  Matrix coefficients_;
  std::vector<Scored> scored_;
  std::vector<Index> lone_classes_;
  // The largest of the rows' K(x, x) over its noise, which bounds the system's condition.
  double stiffness_ = 1;
};

// The score of each label, for a prediction.
Vector odds_scores(VectorView prediction, double sharpness);

}  // namespace leaveout::conformal
