// Coverage for a test row that is not exchangeable with the training rows, by weighing the scores.
// score_calibration.hpp has the rule. The model is fitted without the weights.
//
// A shift of the covariates (Tibshirani and others, 2019). Give each row, training and test, the
// test density of its x over the training density, times any one factor. The split methods take
// them, and so do the exact ones and the default classifier.
//
// A new group (Lee, Barber and Willett, 2023). Split by draw_group_split, give the scored rows
// their group_weights, and give each test row the weight 1. Every group then weighs 1, so the rule
// treats the scored groups and the new one alike. Only a split has this proof.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "leaveout/conformal/calibration.hpp"

namespace leaveout::conformal {

enum class Weighting { none, shift, groups };

// `groups` has a number from 0 on for each row. Returns the stratum of each calibration row, and
// kUnscored for the rows to fit on. Of G groups, ⌈share·G⌉ calibrate, raised to `least` or to two
// thirds of them, whichever is less. One is always left to fit on.
std::vector<Index> draw_group_split(std::span<const Index> groups, double share = 0.25,
                                    Index least = 19, Strata strata = {}, std::uint64_t seed = 0);

// For each row, 1 over the number of rows of its group and stratum. For class-conditional sets,
// give each pair of a stratum and a class a stratum of its own here. kUnscored rows get 0.
Vector group_weights(std::span<const Index> groups, Strata strata = {});

// (Σw)²/Σw²: how many rows of equal weight would give a threshold that is as steady.
double effective_size(VectorView weights);

// What becomes of coverage_guarantee or set_guarantee under these weights.
Guarantee weighted_guarantee(Guarantee unweighted, Weighting weighting);

}  // namespace leaveout::conformal
