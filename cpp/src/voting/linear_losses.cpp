// One matrix product gives every candidate's residual on a run of rows, and a Ballot sums their
// losses. For squared losses on large votes, the vote's own Gram matrix is a cheaper way to
// their differences.
//
// Let e be the residual of a reference model, and δ a candidate's weights less the reference's. The
// candidate's squared losses then exceed the reference's by 2·δᵀ·Σ z·e + δᵀ·(Σ z·zᵀ)·δ. This has no
// Σ e² to swamp it. But its terms can cancel, so a vote whose gaps may have lost their digits is
// summed again row by row.
//
// If the Gram matrix of z is there already, Σ z·e is its product with the reference. That cancels
// where e is tiny beside y, and such a vote is summed again with e.
#include "voting/linear_losses.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/checks.hpp"
#include "core/linalg.hpp"
#include "core/statistics.hpp"
#include "kernels/voting.hpp"
#include "voting/ballot.hpp"

namespace leaveout::voting {
namespace {

struct RowLosses {
  const Design& design;
  // A column for each candidate, padded with copies of the last.
  Matrix weights;
  bool squared;

  // Writes a row of losses for each of these, less its smallest.
  void write(Rows rows, View<double> tile) const {
    constexpr Index kTogether = 32;
    Matrix z(kTogether, design.width());
    for (Index done = 0; done < tile.rows; done += kTogether) {
      const Index size = std::min(kTogether, tile.rows - done);
      design.write_rows(rows, done, size, z.data());
      kernels::tiles().product(z.data(), design.width(), size, weights.rows(), false,
                               weights.data(), tile.cols, &tile(done, 0));
      kernels::voting().residuals_to_excess_losses(&tile(done, 0), size, tile.cols, squared);
    }
  }
};

Matrix padded_columns(MatrixView candidates) {
  Matrix columns(candidates.cols, core::round_up(candidates.rows, kernels::tiles().padding));
  for (Index j = 0; j < columns.cols(); ++j) {
    const VectorView weights = candidates.row(std::min(j, candidates.rows - 1));
    for (Index k = 0; k < columns.rows(); ++k) columns(k, j) = weights[k];
  }
  return columns;
}

Matrix totals_by_rows(const RowLosses& losses, const Ballot& ballot, const Execution& execution) {
  const MatrixView weights = losses.weights;
  const Index n_rows = std::ssize(ballot.rows());
  // The work is divided into spans, stripes and waves, as subsample_grams.cpp explains.
  std::vector<Matrix> totals = {ballot.blank_totals()};
  const Index span = std::clamp<Index>((1 << 27) / (weights.rows * weights.cols), 64, 1 << 14);
  const Index affordable =
      std::clamp<Index>((1 << 21) / (totals[0].rows() * ballot.width()), 1, 16);
  const Index stripes = std::min(affordable, core::ceil_div(n_rows, span));
  while (std::ssize(totals) < stripes) totals.push_back(ballot.blank_totals());

  for (Index wave = 0; wave < n_rows; wave += stripes * span) {
    core::checkpoint(execution, "voting", wave, n_rows);
    const Index busy = std::min(stripes, core::ceil_div(n_rows - wave, span));
    core::parallel_for(execution, busy, [&](Index stripe, int worker) {
      const auto fill = [&](Index first, View<double> tile) {
        if (worker == 0) core::checkpoint(execution);
        losses.write(ballot.rows().subspan(first, tile.rows), tile);
      };
      const Index begin = wave + stripe * span;
      ballot.add(begin, std::min(n_rows, begin + span), fill, totals[stripe]);
    });
  }
  core::checkpoint(execution, "voting", n_rows, n_rows);
  for (Index stripe = 1; stripe < stripes; ++stripe) {
    for (Index i = 0; i < totals[0].rows() * totals[0].cols(); ++i) {
      totals[0].data()[i] += totals[stripe].data()[i];
    }
  }
  return std::move(totals[0]);
}

// Sums the squared losses of a few votes at a time.
class VoteSums {
 public:
  VoteSums(const RowLosses& losses, MatrixView candidates)
      : losses_(losses), label_(losses.design.n_features()), offsets_(candidates) {
    // The median of each weight lies near most candidates, however wild the others are.
    Matrix by_weight = core::transpose(candidates);
    for (Index k = 0; k < candidates.cols; ++k) {
      reference_.push_back(core::select(by_weight.row(k), candidates.rows / 2));
      for (Index j = 0; j < candidates.rows; ++j) offsets_(j, k) -= reference_[k];
    }
    reference_.resize(losses.design.width());
  }

  // The votes are of one size, so their k-th rows lie near each other. Taking them in step finds
  // those pages of memory still at hand, and changes no sum.
  void write(const RovePlan& plan, std::span<const Index> votes, View<double> totals,
             const Execution& execution) const {
    const Index width = losses_.design.width();
    const Index vote_size = plan.votes().sizes()[0];
    std::vector<std::vector<Index>> rows;
    for (const Index vote : votes) rows.push_back(rows_of_vote(plan, vote));
    Matrix grams(std::ssize(votes), width * width);
    Matrix z(width <= 32 ? 32 : kRowsInBlock, width);
    for (Index first = 0; first < vote_size; first += kRowsInBlock) {
      for (Index k = 0; k < grams.rows(); ++k) {
        core::checkpoint(execution);
        add_to_gram(rows[k], first, std::min(first + kRowsInBlock, vote_size), z, &grams(k, 0));
      }
    }
    for (Index k = 0; k < grams.rows(); ++k) {
      const Matrix gram = mirrored(grams.row(k));
      if (!from_gram(gram, lengths_of(gram), totals.row(votes[k])))
        from_rows(rows[k], totals.row(votes[k]), execution);
    }
  }

  // From the Gram matrix of z itself. False if that is not enough.
  bool try_write(VectorView lower, std::span<double> totals) const {
    Matrix gram = mirrored(lower);
    const Vector with_residual = core::times(gram, VectorView(reference_).first(gram.cols()));
    Vector lengths = lengths_of(gram);
    // The rounding is that of the terms of e, however small their sum.
    double terms = 0;
    for (Index k = 0; k < gram.rows(); ++k) terms += std::abs(reference_[k]) * lengths[k];
    lengths[label_] = terms;
    for (Index k = 0; k < gram.rows(); ++k) gram(k, label_) = gram(label_, k) = with_residual[k];
    return from_gram(gram, lengths, totals);
  }

 private:
  static constexpr Index kRowsInBlock = 256;

  // Of the rows z, with e in place of the label. Narrow rows pass through `z` a few at a time, so
  // that the next ones arrive meanwhile.
  void add_to_gram(Rows rows, Index begin, Index end, View<double> z, double* gram) const {
    std::array<double, kRowsInBlock> residuals;  // NOLINT(*-member-init): written before use.
    for (Index first = begin; first < end; first += z.rows) {
      const Index count = std::min(z.rows, end - first);
      losses_.design.write_rows(rows, first, count, z.data);
      kernels::voting().row_dots(z.data, count, z.cols, reference_.data(), 0, residuals.data());
      for (Index i = 0; i < count; ++i) z(i, label_) = residuals[i];
      kernels::tiles().add_gram(z.data, count, offsets_.cols(), z.cols, gram, {});
    }
  }

  Matrix mirrored(VectorView lower) const {
    Matrix gram(offsets_.cols(), offsets_.cols());
    for (Index i = 0; i < gram.rows(); ++i) {
      for (Index k = 0; k <= i; ++k)
        gram(i, k) = gram(k, i) = lower[i * losses_.design.width() + k];
    }
    return gram;
  }

  static Vector lengths_of(const Matrix& gram) {
    Vector lengths(gram.rows());
    for (Index k = 0; k < gram.rows(); ++k) lengths[k] = std::sqrt(gram(k, k));
    return lengths;
  }

  // False if some gap may have fewer than six correct digits.
  bool from_gram(const Matrix& gram, VectorView lengths, std::span<double> totals) const {
    constexpr double kRounding = 1e-14;
    constexpr double kMostError = 1e-6;
    const Matrix pushed = core::product(core::Product::ab, offsets_, gram);
    Vector errors(totals.size());
    for (Index j = 0; j < offsets_.rows(); ++j) {
      // The label's own offset is 0.
      totals[j] = 2 * pushed(j, label_) + core::dot(pushed.row(j), offsets_.row(j));
      double reach = 0;
      for (Index k = 0; k < gram.rows(); ++k) reach += std::abs(offsets_(j, k)) * lengths[k];
      errors[j] = kRounding * reach * (reach + 2 * lengths[label_]);
    }
    if (!core::all_finite(totals)) return false;
    const Index best = std::ranges::min_element(totals) - totals.begin();
    for (Index j = 0; j < offsets_.rows(); ++j) {
      if (j != best && !(errors[j] + errors[best] <= kMostError * (totals[j] - totals[best])))
        return false;
    }
    return true;
  }

  void from_rows(Rows rows, std::span<double> totals, const Execution& execution) const {
    std::ranges::fill(totals, 0.0);
    Matrix tile(kRowsInBlock, losses_.weights.cols());
    for (Index done = 0; done < std::ssize(rows); done += kRowsInBlock) {
      core::checkpoint(execution);
      const Index count = std::min(kRowsInBlock, std::ssize(rows) - done);
      losses_.write(rows.subspan(done, count), tile.view().middle_rows(0, count));
      for (Index i = 0; i < count; ++i)
        std::ranges::transform(totals, tile.row(i), totals.begin(), std::plus{});
    }
  }

  const RowLosses& losses_;
  Index label_;
  Vector reference_;
  // δ, by candidate.
  Matrix offsets_;
};

}  // namespace

// Compares the multiplications of the two ways. Fetching a row out of order counts as 400.
bool grams_are_cheaper(const RovePlan& plan, Index width, Index n_candidates) {
  if (plan.votes().count() == 0) return false;
  const auto vote_size = static_cast<double>(plan.votes().sizes()[0]);
  const double draws = vote_size * count_all_votes(plan);
  const double by_rows =
      std::min<double>(draws, plan.votes().n_rows()) * n_candidates * (width + 8);
  const double by_grams = draws * (400 + width * width * (0.5 + 4 * n_candidates / vote_size));
  return vote_size >= 256 && by_grams < by_rows;
}

Matrix total_losses(const Design& design, const RovePlan& plan, MatrixView candidates, bool squared,
                    const Execution& execution, MatrixView grams) {
  if (plan.votes().count() == 0) return {};
  const RowLosses losses{design, padded_columns(candidates), squared};
  if (grams.rows == 0 && !(squared && grams_are_cheaper(plan, design.width(), candidates.rows)))
    return totals_by_rows(losses, Ballot(plan, candidates.rows, execution), execution);
  const VoteSums sums(losses, candidates);
  Matrix totals(count_all_votes(plan), candidates.rows);
  std::vector<Index> left;
  for (Index vote = 0; vote < totals.rows(); ++vote) {
    core::checkpoint(execution);
    if (grams.rows == 0 || !sums.try_write(grams.row(vote), totals.row(vote))) left.push_back(vote);
  }
  if (left.empty()) core::checkpoint(execution, "voting", totals.rows(), totals.rows());
  // The votes that are summed together take at most 2 MB, unless one alone does.
  const Index n_left = std::ssize(left);
  const Index room = plan.votes().sizes()[0] + design.width() * design.width();
  const Index together = std::max<Index>(
      std::min((1 << 18) / room, core::ceil_div(n_left, 2 * core::worker_count(execution))), 1);
  const auto sum_votes = [&](Index task, int, const Execution& inner) {
    const std::span<const Index> rest = std::span(left).subspan(task * together);
    sums.write(plan, rest.first(std::min(together, std::ssize(rest))), totals, inner);
  };
  core::parallel_polling(execution, core::ceil_div(n_left, together), sum_votes, "voting");
  return totals;
}

}  // namespace leaveout::voting
