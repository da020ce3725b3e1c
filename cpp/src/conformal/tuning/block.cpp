// Minus the log likelihood of labels y with covariance S is ½·yᵀS⁻¹y + ½·log det S, up to a
// constant. Its derivative in any parameter is the sum, over all entries, of ½·(S⁻¹ − a·aᵀ) times
// the derivative of S, where a = S⁻¹y. So one inverse serves every parameter. The code works with
// C = S/amplitude, and calls the matrix of derivatives in its entries the sensitivity.
//
// Only the upper triangle is formed, in strips. A strip is one panel of rows (kernels/panels.hpp)
// against themselves and all earlier rows.
#include "conformal/tuning/block.hpp"

#include <algorithm>
#include <cmath>

#include "conformal/calibration/strata.hpp"
#include "core/linalg.hpp"
#include "core/statistics.hpp"
#include "kernels/tiles.hpp"

namespace leaveout::conformal {
namespace {

struct Strip {
  // The panel holds `lanes` rows from `first` on, and the strip has `height` lines.
  Index first;
  Index lanes;
  Index height;
  // Where it starts in an array that holds all strips.
  Index offset;

  Index size() const { return height * kPanel; }
  VectorView in(const Vector& all) const { return VectorView(all).subspan(offset, size()); }
};

std::vector<Strip> strips_of(Index rows) {
  std::vector<Strip> strips;
  for (Index first = 0, offset = 0; first < rows; first += kPanel) {
    const Index lanes = std::min(kPanel, rows - first);
    offset += strips.emplace_back(Strip{first, lanes, first + lanes, offset}).size();
  }
  return strips;
}

Matrix panel_of(MatrixView rows, const Strip& strip) {
  Matrix panel = Matrix::uninitialized(rows.cols, kPanel);
  load_panel(rows.middle_rows(strip.first, strip.lanes), panel.data());
  return panel;
}

}  // namespace

// One evaluation at one covariance.
class Block::Pass {
 public:
  Pass(const Block& block, const Covariance& covariance, BlockScratch& scratch)
      : block_(block),
        covariance_(covariance),
        kernel_(covariance.kernel),
        scratch_(scratch),
        n_(block.x_.rows()),
        width_(core::round_up(n_, kernels::tiles().padding)),
        strips_(strips_of(n_)),
        stretched_(block.x_),
        additive_(kernel_),
        ramps_(additive_.ramps(block.x_)) {
    for (Index i = 0; i < n_; ++i) {
      for (Index k = 0; k < stretched_.cols(); ++k) stretched_(i, k) /= kernel_.length_scales[k];
    }
    for (Vector* part : {&scratch.shape, &scratch.rough, &scratch.slope}) {
      part->resize(std::max(part->size(), block.products_.size()));
    }
    for (Vector* part : {&scratch.matrix, &scratch.spare}) {
      part->resize(std::max(std::ssize(*part), width_ * std::max(width_, kPanel)));
    }
    matrix_ = {scratch.matrix.data(), width_, width_};
  }

  // Returns ½·log det C, which is infinite if C is not positive definite.
  double invert() {
    std::fill_n(matrix_.data, width_ * width_, 0.0);
    for (const Strip& strip : strips_) fill(strip);
    // The padding is an identity matrix, which changes nothing.
    for (Index i = 0; i < width_; ++i) matrix_(i, i) += i < n_ ? covariance_.alpha : 1;
    if (!kernels::tiles().factor(matrix_.data, width_, width_)) return kInfinity;
    double half_log = 0;
    for (Index i = 0; i < n_; ++i) half_log += std::log(matrix_(i, i));
    kernels::tiles().invert_factor(matrix_.data, width_, scratch_.spare.data());
    return half_log;
  }

  Matrix inverse() const {
    Matrix full = Matrix::uninitialized(n_, n_);
    for (Index i = 0; i < n_; ++i) {
      for (Index j = 0; j < n_; ++j) full(i, j) = matrix_(std::min(i, j), std::max(i, j));
    }
    return full;
  }

  // For any loss, given its derivatives in the entries of C. They take the inverse's place.
  void differentiate_entries(MatrixView derivatives, BlockSlopes& slopes) {
    for (Index i = 0; i < n_; ++i) {
      for (Index j = i; j < n_; ++j) matrix_(i, j) = derivatives(i, j) + derivatives(j, i);
    }
    differentiate(Vector(n_), slopes);
  }

  Vector solve(VectorView y) const {
    Vector solved(n_);
    for (Index i = 0; i < n_; ++i) {
      const VectorView row = matrix_.row(i);
      solved[i] += core::dot(row.subspan(i, n_ - i), y.subspan(i));
      for (Index j = i + 1; j < n_; ++j) solved[j] += row[j] * y[i];
    }
    return solved;
  }

  // `solved` is C⁻¹y.
  void differentiate(VectorView solved, BlockSlopes& slopes) {
    slopes.lengths.resize(stretched_.cols());
    slopes.additive.resize(stretched_.cols());
    for (Index i = 0; i < n_; ++i) {
      slopes.alpha += 0.5 * (matrix_(i, i) - solved[i] * solved[i] / covariance_.amplitude);
    }
    const Matrix columns = core::transpose(stretched_);
    Vector overlaps(additive_.pairs());
    Vector row_sums(n_);
    for (const Strip& strip : strips_) {
      const std::span<double> weights = sensitivity(strip, solved);
      slopes.shape += core::dot(weights, strip.in(scratch_.shape));
      slopes.linear += kernel_.linear_weight * core::dot(weights, strip.in(block_.products_));
      slopes.rough += kernel_.rough_weight * core::dot(weights, strip.in(scratch_.rough));
      if (additive_.pairs() > 0) {
        kernels::panels().sum_overlaps(ramps_.data(), strip.height, additive_.pairs(),
                                       panel_of(ramps_, strip).data(), weights.data(),
                                       overlaps.data());
      }
      if (kernel_.type == KernelType::poly) {
        slopes.lengths[0] += core::dot(weights, strip.in(scratch_.slope));
      } else {
        add_cross_terms(strip, columns, weights, row_sums, slopes.lengths);
      }
    }
    for (Index i = 0; i < n_; ++i) {
      const VectorView u = stretched_.row(i);
      for (Index k = 0; k < std::ssize(u); ++k) slopes.lengths[k] += row_sums[i] * u[k] * u[k];
    }
    for (Index k = 0; k < additive_.pairs(); ++k) {
      slopes.additive[additive_.columns()[k]] = overlaps[k];
    }
  }

 private:
  void fill_shape(const Strip& strip) {
    double* shape = scratch_.shape.data() + strip.offset;
    double* rough = scratch_.rough.data() + strip.offset;
    double* slope = scratch_.slope.data() + strip.offset;
    if (kernel_.type != KernelType::poly) {
      kernels::panels().squared_distances(stretched_.data(), strip.height, stretched_.cols(),
                                          panel_of(stretched_, strip).data(), shape);
      kernels::panels().radial(kernel_.type == KernelType::matern, kernel_.rough_weight, shape,
                               strip.size(), shape, rough, slope);
      return;
    }
    const VectorView products = strip.in(block_.products_);
    for (Index k = 0; k < strip.size(); ++k) {
      const double product = products[k] / std::pow(kernel_.length_scales[0], 2);
      const double lower_power = std::pow(1 + product, kernel_.degree - 1);
      shape[k] = lower_power * (1 + product);
      rough[k] = 0;
      slope[k] = -2 * kernel_.degree * product * lower_power;
    }
  }

  // Writes the strip's part of C, without alpha.
  void fill(const Strip& strip) {
    fill_shape(strip);
    const VectorView shape = strip.in(scratch_.shape);
    const VectorView rough = strip.in(scratch_.rough);
    const VectorView products = strip.in(block_.products_);
    const double constant = covariance_.constant;
    const double rough_weight = kernel_.rough_weight;
    const double linear_weight = kernel_.linear_weight;
    double* values = scratch_.spare.data();
    for (Index k = 0; k < strip.size(); ++k) {
      values[k] = constant + shape[k] + rough_weight * rough[k] + linear_weight * products[k];
    }
    if (additive_.pairs() > 0) {
      kernels::panels().add_overlaps(ramps_.data(), strip.height, additive_.pairs(),
                                     panel_of(ramps_, strip).data(), values);
    }
    for (Index i = 0; i < strip.height; ++i) {
      std::copy_n(values + i * kPanel, strip.lanes, &matrix_(i, strip.first));
    }
  }

  // The strip's sensitivity. An entry above the diagonal counts for its mirror image too.
  std::span<double> sensitivity(const Strip& strip, VectorView solved) {
    const std::span<double> weights(scratch_.spare.data(), strip.size());
    std::ranges::fill(weights, 0.0);
    for (Index i = 0; i < strip.height; ++i) {
      const double scaled = solved[i] / covariance_.amplitude;
      const double* inverse = &matrix_(i, strip.first);
      const double* others = &solved[strip.first];
      double* line = &weights[i * kPanel];
      const Index diagonal = i - strip.first;
      for (Index j = std::max<Index>(diagonal, 0); j < strip.lanes; ++j) {
        line[j] = inverse[j] - scaled * others[j];
      }
      if (diagonal >= 0) line[diagonal] /= 2;
    }
    return weights;
  }

  // The derivative in a column's log length scale is Σ m_ij·(u_i − u_j)², where u is the stretched
  // column and m is the sensitivity times the slope. Expanding the square leaves −2·Σ m_ij·u_i·u_j,
  // which is one matrix product for all the columns, and the sums of m for each row.
  void add_cross_terms(const Strip& strip, MatrixView columns, std::span<double> weights,
                       Vector& row_sums, Vector& lengths) const {
    const VectorView slope = strip.in(scratch_.slope);
    std::array<double, kPanel> lane_sums{};
    for (Index i = 0; i < strip.height; ++i) {
      const std::span<double> line = weights.subspan(i * kPanel, kPanel);
      row_sums[i] += core::dot(line, slope.subspan(i * kPanel, kPanel));
      for (Index j = 0; j < kPanel; ++j) lane_sums[j] += line[j] *= slope[i * kPanel + j];
    }
    for (Index j = 0; j < strip.lanes; ++j) row_sums[strip.first + j] += lane_sums[j];
    Matrix cross = Matrix::uninitialized(columns.rows, kPanel);
    kernels::tiles().product(columns.data, columns.stride, columns.rows, strip.height, false,
                             weights.data(), kPanel, cross.data());
    for (Index k = 0; k < columns.rows; ++k) {
      lengths[k] -= 2 * core::dot(cross.row(k).first(strip.lanes),
                                  columns.row(k).subspan(strip.first, strip.lanes));
    }
  }

  const Block& block_;
  const Covariance& covariance_;
  const Kernel& kernel_;
  BlockScratch& scratch_;
  Index n_;
  Index width_;
  std::vector<Strip> strips_;
  // The rows, with each column divided by its length scale.
  Matrix stretched_;
  AdditivePart additive_;
  Matrix ramps_;
  // The upper triangle of C, and then of its inverse.
  View<double> matrix_;
};

Block::Block(MatrixView x, std::vector<Index> rows)
    : rows_(std::move(rows)), x_(core::gather_rows(x, rows_)) {
  for (const Strip& strip : strips_of(x_.rows())) {
    products_.resize(strip.offset + strip.size());
    kernels::tiles().product(x_.data(), x_.cols(), strip.height, x_.cols(), false,
                             panel_of(x_, strip).data(), kPanel, &products_[strip.offset]);
  }
}

BlockSlopes Block::evaluate(const Covariance& covariance, VectorView y,
                            BlockScratch& scratch) const {
  Pass pass(*this, covariance, scratch);
  BlockSlopes slopes{.value = pass.invert()};
  if (std::isinf(slopes.value)) return slopes;
  const Vector labels = core::gather<double>(y, rows_);
  const Vector solved = pass.solve(labels);
  slopes.value += 0.5 * (core::dot(labels, solved) / covariance.amplitude +
                         static_cast<double>(x_.rows()) * std::log(covariance.amplitude));
  pass.differentiate(solved, slopes);
  return slopes;
}

BlockSlopes Block::evaluate(const Covariance& covariance, const BlockLoss& loss,
                            BlockScratch& scratch) const {
  Pass pass(*this, covariance, scratch);
  if (std::isinf(pass.invert())) return {.value = kInfinity};
  Matrix derivatives = pass.inverse();
  BlockSlopes slopes{.value = loss(derivatives)};
  pass.differentiate_entries(derivatives, slopes);
  return slopes;
}

Matrix Block::inverse(const Covariance& covariance, BlockScratch& scratch) const {
  Pass pass(*this, covariance, scratch);
  return std::isinf(pass.invert()) ? Matrix() : pass.inverse();
}

}  // namespace leaveout::conformal
