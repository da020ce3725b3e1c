#include "conformal/ridge/end_selector.hpp"

#include <algorithm>

#include "conformal/ridge/used_lanes.hpp"
#include "kernels/tiles.hpp"

namespace leaveout::conformal {
namespace {

double* with_room(Matrix& panel, Index depth) {
  if (panel.rows() < depth) panel = Matrix::uninitialized(depth, kPanel);
  return panel.data();
}

float* with_room(std::vector<float>& panel, Index depth) {
  if (std::ssize(panel) < depth * kPanel) panel.resize(depth * kPanel);
  return panel.data();
}

}  // namespace

EndValues EndSelector::select(const RankedGroup& group,
                              const std::array<const double*, kPanel>& z) {
  if (const std::optional<double> settled = group.candidates.shortlist->settled) {
    EndValues ends;
    ends.below.fill(*settled);
    ends.above.fill(*settled);
    return ends;
  }
  if (takes_rows_alone_) {
    rows_ = z;
  } else if (group.candidates.rounded != nullptr) {
    kernels::panels().load_rows_rounded(z.data(), size_, with_room(rounded_z_, size_));
  } else {
    kernels::panels().load_rows(z.data(), size_, with_room(z_, size_));
  }
  return side_ == Side::both ? select_both(group) : select_one_side(group);
}

EndValues EndSelector::select(const RankedGroup& group, const Matrix& panel, const double* shrink) {
  kernels::panels().round_lanes(panel.data(), size_, shrink, with_room(rounded_z_, size_));
  return select_both(group);
}

EndValues EndSelector::select_both(const RankedGroup& group) {
  const Shortlist& shortlist = *group.candidates.shortlist;
  const Shortlist::Middle& middle = shortlist.middle;
  if (middle.count > 0 && middle_credit_ > -4) {
    const EndValues ends = select_among(group, middle.first, middle.count);
    bool is_found = true;
    for (Index lane = 0; lane < std::ssize(group.rows); ++lane)
      is_found &= middle.holds(ends.below[lane]) && middle.holds(ends.above[lane]);
    middle_credit_ += is_found ? 1 : -2;
    if (is_found) return ends;
  }
  return select_among(group, 0, std::ssize(shortlist.rows));
}

// Writes the ρ of these listed rows and each lane to below_.
void EndSelector::find_rho(const RankedGroup& group, Index first, Index count) {
  double* rho = with_room(below_, count);
  if (takes_rows_alone_) {
    for (const Index listed : std::span(group.candidates.shortlist->rows).subspan(first, count)) {
      const double weight = inverse_deviation(fit_, listed);
      for (const double* row : rows_) *rho++ = row[listed] * weight;
    }
    return;
  }
  const auto product = [&](const double* z, Index width, double* out) {
    kernels::tiles().picked_product(group.candidates.directions.data() + first, count, size_, z,
                                    width, out);
  };
  product_with_used_lanes(z_.data(), size_, std::ssize(group.rows), count, rho, product);
}

// Among these listed rows, if those before them count as lower and those after them as higher.
EndValues EndSelector::select_among(const RankedGroup& group, Index first, Index count) {
  if (group.candidates.rounded != nullptr) return select_rounded(group, first, count);
  const Shortlist& shortlist = *group.candidates.shortlist;
  find_rho(group, first, count);
  EndValues ends;
  kernels::ends().select_ends(below_.data(), shortlist.scores.data() + first,
                              fit_.options.score_offset, count,
                              std::min(shortlist.rank - first, count - 1), with_room(above_, count),
                              ends.below.data(), ends.above.data());
  // The vectorised selection ignores copies, and gives −1 where it fails. In both cases the general
  // selection takes over.
  const auto resolve = [&](double& found, const Matrix& values, Index lane) {
    if (found >= 0 && shortlist.copies.empty()) return;
    weighted_.resize(count);
    for (Index i = 0; i < count; ++i)
      weighted_[i] = {values(i, lane), copies_at(shortlist.copies, first + i)};
    found = select_weighted(weighted_,
                            group.finder.rank_of(group.rows[lane], group.level, shortlist) - first);
  };
  for (Index lane = 0; lane < std::ssize(group.rows); ++lane) {
    resolve(ends.below[lane], below_, lane);
    resolve(ends.above[lane], above_, lane);
  }
  return ends;
}

EndValues EndSelector::select_rounded(const RankedGroup& group, Index first, Index count) {
  const RoundedList& list = *group.candidates.rounded;
  const Index rank = group.candidates.shortlist->rank - first;
  std::array<float, kPanel> below{};
  std::array<float, kPanel> above{};
  float* rho = with_room(rounded_below_, count);
  kernels::tiles().rounded_product(&list.directions[first * size_], count, size_, rounded_z_.data(),
                                   rho);
  kernels::ends().select_curves(rho, &list.curves[first], count, rank,
                                with_room(rounded_above_, count), below.data(), above.data());
  const auto resolve = [&](double found, const std::vector<float>& values, Index lane) {
    if (found == -1) {
      weighted_.resize(count);
      for (Index i = 0; i < count; ++i) weighted_[i] = {values[i * kPanel + lane], 1};
      found = select_weighted(weighted_, rank);
    }
    return list.unit + list.unit * found;
  };
  EndValues ends;
  for (Index lane = 0; lane < std::ssize(group.rows); ++lane) {
    ends.below[lane] = resolve(below[lane], rounded_below_, lane);
    ends.above[lane] = resolve(above[lane], rounded_above_, lane);
  }
  return ends;
}

EndValues EndSelector::select_one_side(const RankedGroup& group) {
  const Shortlist& shortlist = *group.candidates.shortlist;
  const Index listed = std::ssize(shortlist.rows);
  find_rho(group, 0, listed);
  weighted_.resize(listed);
  EndValues ends;
  for (Index lane = 0; lane < std::ssize(group.rows); ++lane) {
    for (Index i = 0; i < listed; ++i) {
      weighted_[i] = {toward(side_, meeting_score(shortlist.scores[i], below_(i, lane))),
                      copies_at(shortlist.copies, i)};
    }
    ends.below[lane] = ends.above[lane] =
        select_weighted(weighted_, group.finder.rank_of(group.rows[lane], group.level, shortlist));
  }
  return ends;
}

}  // namespace leaveout::conformal
