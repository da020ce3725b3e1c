// The saved form of a Classifier. The exact model is saved without its factor, and fitted again.
#pragma once

#include "conformal/saved/fits.hpp"
#include "leaveout/conformal/classifier.hpp"

namespace leaveout::conformal {

saving::Record saved_form(const Classifier& classifier);

// The record may come from a damaged file, so all of it is checked.
template <>
Classifier restore<Classifier>(const saving::Record& saved, const Execution& execution);

}  // namespace leaveout::conformal
