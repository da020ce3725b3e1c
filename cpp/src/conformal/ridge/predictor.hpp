// A predictor is a RidgeFit that can only predict. It has no residuals and no whitener, and keeps
// its training rows only if its kernel is taken against them. Many splits can then be held at once.
#pragma once

#include "leaveout/conformal/huber.hpp"
#include "leaveout/conformal/ridge.hpp"

namespace leaveout::conformal {

inline bool is_predictor(const RidgeFit& fit) { return fit.residuals.empty(); }

RidgeFit predictor_of(const RidgeFit& fit);
// A Huber fit is a function of the same features. The predictor rounds it differently.
RidgeFit predictor_of(const HuberFit& fit);

}  // namespace leaveout::conformal
