// What a point's nearest training points say of its class.
#pragma once

#include <optional>
#include <vector>

#include "conformal/local/process.hpp"

namespace leaveout::conformal {

// The distinct training points, stretched by their length scales, and their labels.
struct LabelledPoints {
  RowTree tree;
  // Point k has the entries of `classes` and `counts` from starts[k] to starts[k + 1].
  std::vector<Index> starts;
  std::vector<Index> classes;
  Vector counts;
};

// Overwrites the points. Sets `places` to each one's row of the tree.
LabelledPoints index_points(View<double> points, std::span<const Index> labels, VectorView stretch,
                            std::vector<Index>& places, const Execution& execution);

void require_labelled_points(const LabelledPoints& points, Index n_classes);

// One label that a vote must not see, and the row of the tree that holds it.
struct HiddenClass {
  Index row;
  Index label;
};

// The kinds of vote: kernel ridge on the neighbours' one-hot labels, and each class's share of the
// nearest few and of all of them.
enum Vote : Index { kRidgeVote, kNearVote, kWideVote, kVotes };

// One thread's means of taking votes. Its arguments must outlive it.
class Voter {
 public:
  Voter(const LabelledPoints& points, const Covariance& covariance);

  // Writes a row for each kind of vote, with a column for each class.
  void vote(VectorView point, std::optional<HiddenClass> hidden, View<double> votes);

 private:
  struct Found {
    Index row;
    // Its labels, less a hidden one.
    double count;
  };

  void gather(VectorView point, std::optional<HiddenClass> hidden);
  void find_weights();

  const LabelledPoints& points_;
  const Covariance& covariance_;
  RowTree::Scratch search_;
  // Nearest first, as are the first points of `near_`.
  std::vector<Found> found_;
  Neighborhood near_;
  Matrix system_;
  Vector weights_;
};

}  // namespace leaveout::conformal
