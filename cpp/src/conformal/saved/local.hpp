// The saved form of a LocalModel. Its tree is saved as its rows alone, in their order.
#pragma once

#include "conformal/saved/fits.hpp"
#include "leaveout/conformal/local.hpp"

namespace leaveout::conformal {

saving::Record saved_form(const LocalModel& model);

// The record may come from a damaged file, so all of it is checked.
template <>
LocalModel restore<LocalModel>(const saving::Record& saved, const Execution& execution);

}  // namespace leaveout::conformal
