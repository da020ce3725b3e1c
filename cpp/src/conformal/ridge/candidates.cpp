#include "conformal/ridge/candidates.hpp"

#include "core/checks.hpp"

namespace leaveout::conformal {

CandidateFinder::CandidateFinder(const PreparedRidge::Kept& kept, const RidgeForm* form,
                                 const IntervalRequest& request, Index stratum, int band)
    : kept_(kept),
      form_(form),
      request_(request),
      stratum_(stratum),
      shortlisters_(request.confidence_levels.size()) {
  for (const double level : request.confidence_levels) {
    ranks_.push_back(kept.weights.ranks(stratum, level, band));
  }
}

void CandidateFinder::find(Index level, int tier, Candidates& found, const Execution& execution) {
  const std::scoped_lock lock(lock_);
  found.shortlist = &kept_.shortlists.get(key(level, tier), found.spare,
                                          [&] { return shortlister(level).for_tier(tier); });
  if (form_ == nullptr) return;
  const Shortlist& shortlist = *found.shortlist;
  const double shift = kept_.fit.options.score_offset;
  if (request_.side == Side::both && !kept_.fit.dual &&
      can_be_rounded(shortlist, shift, form_->size())) {
    found.rounded = &kept_.rounded_lists.get(key(level, tier), found.spare_rounded, [&] {
      return round_list(shortlist, shift, directions_of(shortlist.rows, execution), form_->size());
    });
  } else {
    found.directions = directions_of(shortlist.rows, execution);
  }
}

core::Memo<Shortlist>::Key CandidateFinder::key(Index level, int tier) const {
  return {stratum_, ranks_[level].first, ranks_[level].last,
          static_cast<Index>(request_.side) * Shortlister::kTiers + tier};
}

Shortlister& CandidateFinder::shortlister(Index level) {
  std::optional<Shortlister>& own = shortlisters_[level];
  if (own) return *own;
  Shortlister spare;
  const Shortlister& first = kept_.shortlisters.get(key(level, 0), spare, [&] {
    return Shortlister(kept_.fit, kept_.scored.at(stratum_), kept_.weights.copies(), ranks_[level],
                       request_.side);
  });
  return &first == &spare ? own.emplace(std::move(spare)) : own.emplace(first);
}

void CandidateFinder::compute_directions(std::span<const Index> rows, const Execution& execution) {
  const Index size = form_->size();
  const Index count = std::ssize(rows);
  core::require_memory(16.0 * size * count, "these intervals", "use fewer rows");
  std::vector<Vector> directions(count);
  const auto pass = [&](Index begin, Index end, int) {
    Matrix block = Matrix::uninitialized(end - begin, size);
    form_->directions(rows.subspan(begin, end - begin), block);
    for (Index i = begin; i < end; ++i) {
      directions[i].assign(block.row(i - begin).begin(), block.row(i - begin).end());
      const double weight = inverse_deviation(kept_.fit, rows[i]);
      for (double& value : directions[i]) value *= weight;
    }
  };
  core::parallel_blocks(sized_for_whitening(execution, count, size), count, rows_per_task(size),
                        pass);
  for (Index i = 0; i < count; ++i) {
    if (kept_.directions.keep({rows[i]}, directions[i], core::bytes_of(directions[i])) == nullptr) {
      own_directions_[rows[i]] = std::move(directions[i]);
    }
  }
}

std::vector<const double*> CandidateFinder::directions_of(std::span<const Index> rows,
                                                          const Execution& execution) {
  const auto known = [&](Index row) -> const Vector* {
    const auto own = own_directions_.find(row);
    return own != own_directions_.end() ? &own->second : kept_.directions.find({row});
  };
  std::vector<Index> fresh;
  for (const Index row : rows) {
    // The copies of a row are listed side by side.
    if (known(row) == nullptr && (fresh.empty() || fresh.back() != row)) fresh.push_back(row);
  }
  if (!fresh.empty()) compute_directions(fresh, execution);
  std::vector<const double*> directions;
  directions.reserve(rows.size());
  for (const Index row : rows) directions.push_back(known(row)->data());
  return directions;
}

}  // namespace leaveout::conformal
