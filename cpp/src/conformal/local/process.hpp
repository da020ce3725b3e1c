// The Gaussian process that predicts a row's residual from those of its neighbours.
//
// All labels in this folder are mapped, centred and divided by their spread. A *residual* is a
// label minus the trend. A *point* is a scaled row, with each column divided by its length scale.
#pragma once

#include <array>
#include <optional>

#include "conformal/local/row_tree.hpp"
#include "conformal/local/twins.hpp"
#include "conformal/tuning/block.hpp"

namespace leaveout::conformal {

// With the row itself they fill three panels.
inline constexpr Index kNeighbors = 95;

struct Process {
  Covariance covariance;
  // The part of alpha by which twins differ. The rest of the noise they share.
  double twin_alpha = 0;
  RowTree tree;
  // For each row of the tree: the trend there, and the members of TwinLabels.
  Vector trends;
  Vector counts;
  Vector means;
  Vector scatters;

  TwinLabels labels_of(Index row) const { return {counts[row], means[row], scatters[row]}; }
};

// How many numbers describe the noise around a row.
inline constexpr Index kClues = 13;

// What the neighbours say of a row.
struct Reading {
  // The process's prediction of the residual, and that prediction's standard deviation.
  double residual = 0;
  double deviation = 1;
  std::array<double, kClues> clues{};
};

// One label that a reading must not see, and the row of the tree that holds it.
struct HiddenLabel {
  Index row;
  double label;
};

// A row's neighbours and then the row itself, with the memory to form their kernel matrix.
struct Neighborhood {
  explicit Neighborhood(Index cols);

  // Writes the upper triangle, with the constant but without the linear and additive parts.
  void fill(const Covariance& covariance, View<double> system);

  Matrix points;
  Matrix panel;
  Matrix values;
};

// One thread's means of reading. The process must outlive it.
class Reader {
 public:
  explicit Reader(const Process& process);

  Reading read(VectorView point, double trend, std::optional<HiddenLabel> hidden = {});

 private:
  struct Known {
    double squared_distance;
    double trend;
    TwinLabels labels;
  };

  void gather(VectorView point, std::optional<HiddenLabel> hidden);
  void fill_system(double jitter);
  void find_clues(double trend, Reading& reading) const;

  const Process& process_;
  RowTree::Scratch search_;
  // Nearest first.
  std::vector<Known> known_;
  // The row itself is last, its nearest neighbour before it, and so on.
  Neighborhood near_;
  Matrix system_;
};

}  // namespace leaveout::conformal
