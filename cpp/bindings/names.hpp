// The names of an enumeration, so that Python checks a user's choice against the engine's list.
#pragma once

#include <pybind11/stl.h>

#include "saving/fields.hpp"

namespace leaveout::bindings {

template <class Enumeration>
pybind11::tuple names_of() {
  return pybind11::cast(saving::Names<Enumeration>::kInOrder);
}

}  // namespace leaveout::bindings
