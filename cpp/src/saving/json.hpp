// JSON text to and from a plain record: one without arrays, whose numbers are finite.
//
// Both directions keep the order of keys, and throw InvalidArgument for text that is not UTF-8, a
// key that a map has twice, and more values or depth than limits.hpp allows.
#pragma once

#include "saving/record.hpp"

namespace leaveout::saving {

std::string to_json(const Record& plain);
Record from_json(std::string_view text);

}  // namespace leaveout::saving
