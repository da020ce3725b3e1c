// Structs cross to Python and back as records, and in no other way: a binding takes and returns
// saving::Record, which Python sees as None, bool, int, float, str, ndarray, list and dict.
#pragma once

#include <pybind11/pybind11.h>

#include "saving/fields.hpp"

namespace leaveout::bindings {

using saving::read;
using saving::Record;
using saving::to_record;

// Arrays are shared, not copied, in both directions. A tuple counts as a list.
Record record_from(pybind11::handle value);
pybind11::object object_from(const Record& record);

}  // namespace leaveout::bindings

template <>
struct pybind11::detail::type_caster<leaveout::saving::Record> {
  PYBIND11_TYPE_CASTER(leaveout::saving::Record, const_name("object"));

  bool load(handle source, bool /*convert*/) {
    value = leaveout::bindings::record_from(source);
    return true;
  }
  static handle cast(const leaveout::saving::Record& record, return_value_policy /*policy*/,
                     handle /*parent*/) {
    return leaveout::bindings::object_from(record).release();
  }
};
