// Eigenvalues and linear systems of a reversible chain.
//
// Both work on the symmetric matrix S of transitions.hpp, which has the chain's eigenvalues. The
// largest is 1, with the eigenvector √π. The second largest is λ₂ and the smallest is λ_min; the
// nearer either is to 1 in size, the more slowly the chain forgets its start.
#pragma once

#include "certify/transitions.hpp"

namespace leaveout::certify {

// Upper bounds on λ₂ and on max(λ₂, |λ_min|), which are wrong with probability `risk` at most.
struct Spectrum {
  double second = 0;
  double radius = 0;
  double risk = 0;
};

Spectrum bound_spectrum(const Reversible& chain, const Execution& execution);

// xᵀ(I − S)⁻¹x for the chain's symmetric matrix S, and a unit vector x orthogonal to √π.
double resolvent_form(const Reversible& chain, Vector x, const Execution& execution);

}  // namespace leaveout::certify
