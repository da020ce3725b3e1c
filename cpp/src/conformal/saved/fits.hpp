// The fitted models as records.
//
// A saved form leaves out the square matrices that one factorisation gives back, which are nearly
// all of a kernel model's size. `restore` computes them again with the code of the fit, so on one
// machine the answers are the same to the last bit.
#pragma once

#include "leaveout/conformal/huber.hpp"
#include "leaveout/conformal/noise.hpp"
#include "leaveout/conformal/sgd.hpp"
#include "saving/record.hpp"

namespace leaveout::conformal {

saving::Record saved_form(const RidgeFit& fit);
saving::Record saved_form(const NoiseScale& noise);
saving::Record saved_form(const HuberFit& fit);
saving::Record saved_form(const SgdFit& fit);

// The record may come from anywhere: one that is no such fit throws InvalidArgument, and one that
// is too large for this machine SizeLimitExceeded. Matrices that it does hold are kept.
template <class Fit>
Fit restore(const saving::Record& record, const Execution& execution);

template <>
RidgeFit restore(const saving::Record& record, const Execution& execution);
template <>
NoiseScale restore(const saving::Record& record, const Execution& execution);
template <>
HuberFit restore(const saving::Record& record, const Execution& execution);
template <>
SgdFit restore(const saving::Record& record, const Execution& execution);

}  // namespace leaveout::conformal
