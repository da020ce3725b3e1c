// Least squares on all rows but some, again and again as those change.
#pragma once

#include "voting/design.hpp"

namespace leaveout::voting {

// Fits are weights whose dot product with a row of the Design is that row's residual.
class TrimmedFit {
 public:
  TrimmedFit(const Design& design, const Execution& execution);

  // The fit without these rows, and with less weight on rows of high leverage. Empty if the sums
  // overflow.
  Vector without(Rows dropped);
  // The rows whose weight was below 1 in that fit.
  Index n_down_weighted() const { return n_down_weighted_; }
  // In y's own unit, with infinity where a residual overflows.
  void write_residuals(Vector weights, std::span<double> residuals) const;

 private:
  // A row of the Design is multiplied by its factor: 0 drops it, and √w gives it the weight w.
  struct Discount {
    Index row;
    double factor;
    bool operator==(const Discount&) const = default;
  };
  using Discounts = std::vector<Discount>;

  // Visits every row, in chunks that fit the cache: visit(first, z).
  void for_each_chunk(const std::function<void(Index, View<double>)>& visit) const;
  // The Gram matrix of all rows. `discounts` is in the order of the rows.
  Matrix gram(const Discounts& discounts);
  void form_span(Index span, const Execution& execution);
  Discounts leverage_discounts(MatrixView gram, Rows dropped);

  const Design& design_;
  const Execution& execution_;
  Index span_rows_;
  // For each span of rows: its Gram matrix, and the discounts with which that was formed.
  Matrix span_grams_;
  std::vector<Discounts> span_discounts_;
  Vector leverages_;
  Index n_down_weighted_ = 0;
};

}  // namespace leaveout::voting
