// The weights of groups, and what weighted answers promise.
#include "leaveout/conformal/weights.hpp"

#include <algorithm>
#include <map>

#include "conformal/calibration/strata.hpp"
#include "conformal/calibration/whole_weights.hpp"
#include "core/checks.hpp"

namespace leaveout::conformal {

Vector group_weights(std::span<const Index> groups, Strata strata) {
  require_groups(groups);
  Vector weights(groups.size());
  for (const auto& [stratum, rows] : rows_by_stratum("strata", strata, std::ssize(groups))) {
    std::map<Index, double> sizes;
    for (const Index row : rows) sizes[groups[row]] += 1;
    for (const Index row : rows) weights[row] = 1 / sizes[groups[row]];
  }
  return weights;
}

double effective_size(VectorView weights) {
  require_weights("shift_weights", weights, std::ssize(weights));
  const double largest = weights.empty() ? 0 : std::ranges::max(weights);
  if (largest == 0) return 0;
  double sum = 0;
  double squares = 0;
  for (const double weight : weights) {
    sum += weight / largest;
    squares += (weight / largest) * (weight / largest);
  }
  return sum * sum / squares;
}

Guarantee weighted_guarantee(Guarantee unweighted, Weighting weighting) {
  if (weighting == Weighting::none) return unweighted;
  Guarantee claim{unweighted.kind};
  if (weighting == Weighting::groups) {
    claim.statement =
        core::join("for a row drawn at random from a new group, ", unweighted.statement,
                   "; where coverage is by stratum or class, the row is drawn from the group's "
                   "rows in that. Groups count equally however many such rows they have, and a "
                   "single group may fall far short");
    claim.assumptions = {"the groups are exchangeable, and the test row's group is a new one",
                         "nothing was learned from a scored group or from the test row's"};
  } else {
    claim.statement = "for a row of the shifted population, " + unweighted.statement;
    claim.assumptions = {
        "all rows are independent, the training rows come from one population, and y given X and "
        "any stratum is the same in both populations",
        "shift_weights are exactly the shifted density of X and any stratum over the training "
        "density, times one factor for all rows; estimated weights make this heuristic"};
  }
  // The first assumption of both guarantees is that the rows are exchangeable.
  for (Index k = 1; k < std::ssize(unweighted.assumptions); ++k) {
    claim.assumptions.push_back(std::move(unweighted.assumptions[k]));
  }
  return claim;
}

}  // namespace leaveout::conformal
