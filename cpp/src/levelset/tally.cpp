#include "levelset/tally.hpp"

#include "core/checks.hpp"

namespace leaveout::levelset {
namespace {

template <class Sum>
void add_to(Sum* __restrict sums, const int* __restrict terms, Index size) {
  for (Index s = 0; s < size; ++s) sums[s] += terms[s];
}

}  // namespace

void Tally::start(Index rows) {
  if (in_use()) return;
  core::require_memory(8.0 * rows * shells_.size(), "counting votes", "use fewer tolerances");
  census.assign(shells_.largest_excess() + 1, 0);
  everywhere.assign(shells_.size(), 0);
  ones.assign(rows * shells_.size(), 0);
}

template <class Add>
void Tally::enrol(Index balance, const Add& add) {
  const Index loss = model_.n_positives - balance;
  const auto inside = static_cast<std::size_t>(loss - model_.best_loss);
  const auto outside = static_cast<std::size_t>(model_.n_rows - loss - model_.best_loss);
  if (inside < census.size()) {
    ++census[inside];
    add(shells_.of_excess[inside], 1);
  }
  if (outside < census.size()) {
    ++census[outside];
    ++everywhere[shells_.of_excess[outside]];
    add(shells_.of_excess[outside], -1);
  }
}

void Tally::add_constants(MatrixView x) {
  start(x.rows);
  enrol(0, [](int, int) {});
}

void Tally::add_group(MatrixView x, Index j, Index k) {
  start(x.rows);
  if (j != k) return add_quadrants(x, j, k);
  if (model_.rule_class == RuleClass::stumps) return add_stumps(x, j);
  add_intervals(x, j);
}

// Lists the rows in the order in which a sweep over column j meets them. Rows below every cut get
// nothing from it and are left out, and those above every cut need no sorting.
void Tally::sort_rows(MatrixView x, Index j) {
  const VectorView cuts = Column(model_, j).cuts;
  order_.clear();
  for (Index i = 0; i < x.rows; ++i) {
    if (x(i, j) > cuts.front() && x(i, j) <= cuts.back()) order_.emplace_back(x(i, j), i);
  }
  std::ranges::sort(order_, {}, &std::pair<double, Index>::first);
  for (Index i = 0; i < x.rows; ++i) {
    if (x(i, j) > cuts.back()) order_.emplace_back(x(i, j), i);
  }
}

void Tally::add_stumps(MatrixView x, Index j) {
  const Column column(model_, j);
  const Index width = shells_.size();
  sort_rows(x, j);
  running_.assign(width, 0);
  auto row = order_.begin();
  for (Index a = 0; a < column.size(); ++a) {
    enrol(total_balance(model_) - column.balances[a],
          [&](int shell, int sign) { running_[shell] += sign; });
    const bool last = a + 1 == column.size();
    for (; row != order_.end() && (last || row->first <= column.cuts[a + 1]); ++row) {
      add_to(&ones[row->second * width], running_.data(), width);
    }
  }
}

void Tally::add_steps(MatrixView x, Index j) {
  const Column column(model_, j);
  const Index width = shells_.size();
  for (Index b = 0; b < column.size(); ++b) {
    add_to(&steps_[(b + 1) * width], &steps_[b * width], width);
  }
  for (Index i = 0; i < x.rows; ++i) {
    add_to(&ones[i * width], &steps_[column.bin(x(i, j)) * width], width);
  }
}

void Tally::add_intervals(MatrixView x, Index j) {
  const Column column(model_, j);
  const Index width = shells_.size();
  steps_.assign((column.size() + 2) * width, 0);
  for_each_interval(model_, column, [&](Index a, Index b, Index balance) {
    enrol(balance, [&](int shell, int sign) {
      steps_[(a + 1) * width + shell] += sign;
      steps_[(b + 1) * width + shell] -= sign;
    });
  });
  add_steps(x, j);
}

// With u = 1{above cut a of column j} and v = 1{above cut b of column k}, the four quadrants are
// u·v, u − u·v, v − u·v and 1 − u − v + u·v. The sweep runs over a. The coefficients of u collect
// in running_, and those of v in steps_. Those of u·v collect in fine_ for each b, and again in
// coarse_ for each run of kRun cuts, so that a row can sum all the cuts below it from a few of
// each.
void Tally::add_quadrants(MatrixView x, Index j, Index k) {
  constexpr Index kRun = 16;
  const Column first(model_, j);
  const Column second(model_, k);
  const Index width = shells_.size();
  const View<const int> corners = corner_balances(model_, j, k, corners_);
  sort_rows(x, j);
  running_.assign(width, 0);
  steps_.assign((second.size() + 1) * width, 0);
  fine_.assign(second.size() * width, 0);
  coarse_.assign((second.size() / kRun + 1) * width, 0);
  auto row = order_.begin();
  for (Index a = 0; a < first.size(); ++a) {
    const Index below_first = first.balances[a];
    const Index above_first = total_balance(model_) - below_first;
    for (Index b = 0; b < second.size(); ++b) {
      int* const fine = &fine_[b * width];
      int* const coarse = &coarse_[b / kRun * width];
      int* const steps = &steps_[(b + 1) * width];
      const auto terms = [&](int constant, int u, int v, int uv) {
        return [=, this](int shell, int sign) {
          if (constant != 0) everywhere[shell] += sign;
          if (u != 0) running_[shell] += u * sign;
          if (v != 0) steps[shell] += v * sign;
          fine[shell] += uv * sign;
          coarse[shell] += uv * sign;
        };
      };
      const Index below_both = corners(a, b);
      const Index above_first_only = second.balances[b] - below_both;
      enrol(above_first - above_first_only, terms(0, 0, 0, 1));
      enrol(above_first_only, terms(0, 1, 0, -1));
      enrol(below_first - below_both, terms(0, 0, 1, -1));
      enrol(below_both, terms(1, -1, -1, 1));
    }
    const bool last = a + 1 == first.size();
    for (; row != order_.end() && (last || row->first <= first.cuts[a + 1]); ++row) {
      const Index bin = second.bin(x(row->second, k));
      row_ = running_;
      for (Index c = 0; c < bin / kRun; ++c) add_to(row_.data(), &coarse_[c * width], width);
      for (Index b = bin / kRun * kRun; b < bin; ++b) add_to(row_.data(), &fine_[b * width], width);
      add_to(&ones[row->second * width], row_.data(), width);
    }
  }
  add_steps(x, k);
}

}  // namespace leaveout::levelset
