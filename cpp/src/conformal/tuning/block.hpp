// The Gaussian-process likelihood of one block of rows, small enough to stay in the cache.
//
// The labels have the covariance amplitude·C, where C is the kernel's matrix plus a constant, which
// stands for the intercept, plus alpha·I.
#pragma once

#include <functional>
#include <vector>

#include "conformal/features/kernel_values.hpp"
#include "leaveout/conformal/ridge.hpp"

namespace leaveout::conformal {

struct Covariance {
  Kernel kernel;
  double alpha = 1;
  double constant = 0;
  double amplitude = 1;
};

// Minus the log likelihood, up to a constant, and its derivatives in the logarithms of the weights
// of the parts of amplitude·C and of the length scales.
struct BlockSlopes {
  double value = 0;
  double shape = 0;
  double linear = 0;
  double rough = 0;
  // This one is in alpha itself.
  double alpha = 0;
  // One for each column. The poly kernel has only its first length.
  Vector lengths;
  Vector additive;
};

// Memory that one thread reuses from block to block, since fresh memory is slow.
struct BlockScratch {
  // For each pair of rows: the kernel's shape, exp(−4r), and the factor that the derivatives in the
  // length scales share.
  Vector shape;
  Vector rough;
  Vector slope;
  Vector matrix;
  Vector spare;
};

// Another loss than the likelihood. Given C⁻¹, it returns its value and leaves in the matrix its
// derivatives in the entries of C, which need not be symmetric.
using BlockLoss = std::function<double(Matrix& inverse)>;

class Block {
 public:
  Block(MatrixView x, std::vector<Index> rows);

  // The block's places in the x and y of all blocks.
  const std::vector<Index>& rows() const { return rows_; }

  // The value is infinite if C cannot be factored.
  BlockSlopes evaluate(const Covariance& covariance, VectorView y, BlockScratch& scratch) const;
  BlockSlopes evaluate(const Covariance& covariance, const BlockLoss& loss,
                       BlockScratch& scratch) const;
  // C⁻¹, or nothing if C cannot be factored.
  Matrix inverse(const Covariance& covariance, BlockScratch& scratch) const;

 private:
  class Pass;

  std::vector<Index> rows_;
  Matrix x_;
  // xᵀx′, strip by strip.
  Vector products_;
};

}  // namespace leaveout::conformal
