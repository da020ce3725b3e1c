// Follows the fit as a test row's label moves away from its prediction. walk_start.hpp and
// watchlist.hpp define the words.
//
// With A the Hessian of the rows that are now inside, let b_i = x_iᵀA⁻¹x_j and q = x_jᵀA⁻¹x_j. A
// step δ in the test row's pull lowers each residual by b_i·δ, and takes the label (1 + q)·δ
// further from the prediction. That distance is the label's offset. At a knot, a residual reaches
// ±ε and its row changes sides. That is a rank-one change of A, which updates b and q without A
// being formed. Once the pull is ε the fit stops moving, however far the label goes.
//
// Between two knots a contender's score is the larger of two straight lines, for the two signs of
// its residual, and the test row's score is a straight line. So the contender cannot fall behind
// and catch up again unnoticed, and the offset at which it falls behind is found by interpolation.
#pragma once

#include "conformal/huber/test_rows.hpp"
#include "conformal/huber/watchlist.hpp"

namespace leaveout::conformal {

enum class WalkOutcome { finished, needs_wider_tier, needs_fallback };

// Serves one thread and one watchlist, for any number of test rows.
class Walk {
 public:
  Walk(const WalkStart& start, std::shared_ptr<const Watchlist> list);

  const Watchlist& list() const { return *list_; }
  // The values that it keeps from one test row to the next.
  Index memory() const { return (n_columns_ + 8) * list_->size(); }

  // `rates` holds b for each listed row, and `crosses` ridge's c_ij for each contender. For each
  // level, `beyond` says how far the row's k lies past the list's first. Writes the offsets of the
  // lower ends, one for each level, and then those of the upper ends. Those that the list does not
  // want are 0.
  WalkOutcome find_offsets(const TestRow& row, VectorView rates, VectorView crosses,
                           std::span<const Index> beyond, std::span<double> offsets,
                           const Execution& execution);

 private:
  struct Knot {
    // The switcher, or −1 for the end of the walk, and the step that leads there.
    Index row;
    double step;
  };
  // One change of sides has lowered A⁻¹ by weight·(A⁻¹x)(A⁻¹x)ᵀ, for the x of `row`.
  struct Switch {
    Index row;
    double weight;
  };

  WalkOutcome walk(const TestRow& row, const Execution& execution);
  Knot next_knot() const;
  void advance(double step, double test_slope);
  bool switch_sides(Index row);
  bool is_within_radius(const TestRow& row) const;
  bool is_unique() const;
  // x_iᵀM⁻¹x for each listed row i, where x is this switcher's.
  const Vector& column(Index row);
  void select(std::span<const Index> beyond, std::span<double> offsets);

  const WalkStart& start_;
  std::shared_ptr<const Watchlist> list_;
  double epsilon_;
  double first_doubt_;
  std::vector<Vector> columns_;
  Index n_columns_ = 0;

  // For each contender: the slopes of its score, and what the slack adds to it.
  Vector inner_;
  Vector outer_;
  Vector lifts_;

  // The state of the walk. A contender's crossing is the last offset at which it fell behind.
  double pull_ = 0;
  double offset_ = 0;
  double leverage_ = 0;
  double doubt_ = 0;
  Vector residuals_;
  Vector rates_;
  Vector sides_;
  Vector scores_;
  Vector crossings_;
  std::vector<Switch> switches_;
  // For each switch, x_iᵀA⁻¹x for every listed row.
  Vector history_;
  std::vector<Index> switched_rows_;
  std::vector<Weighted> ranked_;
};

}  // namespace leaveout::conformal
