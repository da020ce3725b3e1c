// Taking a wild row out of a Gram matrix by subtraction would lose the other rows' digits. So each
// *span* of consecutive rows keeps its own matrix, which is formed anew if one of its rows changes,
// and the spans are added up in order. After the first round few of them change.
//
// A row far out in x can lie near the fit by chance, and then hold it there. Its leverage h shows
// that: with g = h/(1 − h), a row gets the weight min(1, 5·median(g)/g).
#include "voting/trimmed_fit.hpp"

#include <algorithm>
#include <cmath>

#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "core/statistics.hpp"
#include "kernels/tiles.hpp"
#include "kernels/voting.hpp"
#include "voting/normal_equations.hpp"
#include "voting/row_space.hpp"

namespace leaveout::voting {
namespace {

constexpr Index kRowsInCache = 64;
// Beyond this width a blocked product beats the register tiles.
constexpr Index kWidestTiled = 64;

double leverage_odds(double leverage) { return leverage / std::max(1 - leverage, 1e-6); }

}  // namespace

TrimmedFit::TrimmedFit(const Design& design, const Execution& execution)
    : design_(design),
      execution_(execution),
      span_rows_(std::max<Index>(1024, 8 * design.width())) {}

Vector TrimmedFit::without(Rows dropped) {
  const Index d = design_.n_features();
  n_down_weighted_ = 0;
  if (design_.n_rows() - std::ssize(dropped) <= d) {
    return row_space_weights(design_, kept_rows(design_.n_rows(), dropped), execution_);
  }
  Discounts discounts;
  for (const Index row : dropped) discounts.push_back({row, 0});
  const Matrix unweighted = gram(discounts);
  Vector weights = residual_weights(unweighted, d, execution_);
  if (weights.empty()) return {};
  discounts = leverage_discounts(unweighted, dropped);
  n_down_weighted_ = std::ssize(discounts) - std::ssize(dropped);
  return n_down_weighted_ == 0 ? weights : residual_weights(gram(discounts), d, execution_);
}

void TrimmedFit::write_residuals(Vector weights, std::span<double> residuals) const {
  weights.resize(design_.width());
  const double unit = std::ldexp(1.0, design_.y_exponent());
  for_each_chunk([&](Index first, View<double> z) {
    const std::span<double> part = residuals.subspan(first, z.rows);
    kernels::voting().row_dots(z.data, z.rows, z.cols, weights.data(), 0, part.data());
    for (double& residual : part) residual *= unit;
    if (core::all_finite(part)) return;
    for (double& residual : part) residual = std::isnan(residual) ? HUGE_VAL : residual;
  });
}

void TrimmedFit::for_each_chunk(const std::function<void(Index, View<double>)>& visit) const {
  const Index width = design_.width();
  const Index block = kRowsInCache * core::ceil_div(1 << 15, width * width);
  core::parallel_blocks(execution_, design_.n_rows(), block, [&](Index begin, Index end, int) {
    Matrix z(kRowsInCache, width);
    for (Index first = begin; first < end; first += kRowsInCache) {
      const Index size = std::min(kRowsInCache, end - first);
      design_.write_block(first, size, z.data());
      visit(first, z.view().middle_rows(0, size));
    }
  });
}

Matrix TrimmedFit::gram(const Discounts& discounts) {
  const Index width = design_.width();
  const Index spans = core::ceil_div(design_.n_rows(), span_rows_);
  const bool is_first = span_discounts_.empty();
  if (is_first) {
    core::require_memory(8.0 * static_cast<double>((spans + 6) * width * width), "the refit",
                         "use fewer columns, or no refit");
    span_grams_ = Matrix::uninitialized(spans, width * width);
    span_discounts_.resize(spans);
  }
  std::vector<Index> changed;
  auto first = discounts.begin();
  for (Index span = 0; span < spans; ++span) {
    const auto last = std::ranges::lower_bound(first, discounts.end(), (span + 1) * span_rows_, {},
                                               &Discount::row);
    if (Discounts own(first, last); is_first || span_discounts_[span] != own) {
      span_discounts_[span] = std::move(own);
      changed.push_back(span);
    }
    first = last;
  }
  const Index count = std::ssize(changed);
  const Index batch = core::ceil_div(1 << 11, width * width);
  const auto form = [&](Index task, int, const Execution& inner) {
    for (Index k = task * batch; k < std::min(count, (task + 1) * batch); ++k) {
      form_span(changed[k], inner);
    }
  };
  core::parallel_polling(execution_, core::ceil_div(count, batch), form, {});
  Matrix sum(width, width);
  for (Index span = 0; span < spans; ++span) {
    kernels::voting().add_lower(&span_grams_(span, 0), width, sum.data());
  }
  return sum;
}

void TrimmedFit::form_span(Index span, const Execution& execution) {
  const Index width = design_.width();
  const Index end = std::min(design_.n_rows(), (span + 1) * span_rows_);
  const Discounts& discounts = span_discounts_[span];
  auto next = discounts.begin();
  std::ranges::fill(span_grams_.row(span), 0.0);
  Matrix z(kRowsInCache, width);
  for (Index first = span * span_rows_; first < end; first += kRowsInCache) {
    if (width > kWidestTiled) core::checkpoint(execution);
    const Index size = std::min(kRowsInCache, end - first);
    design_.write_block(first, size, z.data());
    for (; next != discounts.end() && next->row < first + size; ++next) {
      // A dropped row may have overflowed, and ∞·0 is NaN.
      for (double& value : z.view().row(next->row - first)) {
        value = next->factor == 0 ? 0 : value * next->factor;
      }
    }
    kernels::tiles().add_gram(z.data(), size, design_.size(), width, &span_grams_(span, 0), {});
  }
}

TrimmedFit::Discounts TrimmedFit::leverage_discounts(MatrixView gram, Rows dropped) {
  const Index n_rows = design_.n_rows();
  const Matrix whitening = leverage_map(gram, design_.n_features(), execution_);
  leverages_.resize(n_rows);
  for_each_chunk([&](Index first, View<double> z) {
    Matrix white = Matrix::uninitialized(z.rows, z.cols);
    if (z.cols > kWidestTiled) {
      core::multiply(core::Product::ab, z, whitening, white);
    } else {
      kernels::tiles().product(z.data, z.cols, z.rows, design_.size(), false, whitening.data(),
                               z.cols, white.data());
    }
    kernels::voting().row_dots(white.data(), z.rows, z.cols, white.data(), z.cols,
                               &leverages_[first]);
  });
  // Dropped rows go below all others, out of the median's way.
  constexpr double kDropped = -1;
  for (const Index row : dropped) leverages_[row] = kDropped;
  const Index n_dropped = std::ssize(dropped);
  const double most_odds =
      5 * leverage_odds(core::value_of_rank(leverages_, n_dropped + (n_rows - n_dropped - 1) / 2));
  const double most_leverage = most_odds / (1 + most_odds);

  Discounts discounts;
  for (Index row = 0; row < n_rows; ++row) {
    const double leverage = leverages_[row];
    if (leverage == kDropped) {
      discounts.push_back({row, 0});
    } else if (leverage > most_leverage && leverage_odds(leverage) > most_odds) {
      discounts.push_back({row, std::sqrt(most_odds / leverage_odds(leverage))});
    }
  }
  return discounts;
}

}  // namespace leaveout::voting
