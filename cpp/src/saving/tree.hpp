// A record taken apart into its arrays and its tree, which is all the rest as JSON.
//
// What JSON lacks is written as a marker, a map with one key: {"$array": name} or {"$float":
// "inf"}. A key of the record that begins with "$" gets a second one, so it is never taken for a
// marker.
#pragma once

#include "saving/record.hpp"

namespace leaveout::saving {

struct NamedArray {
  // The array's place in the record as a JSON Pointer, such as "/folds/0/scores".
  std::string name;
  Array array;
};

struct Parts {
  std::string tree;
  std::vector<NamedArray> arrays;
};

Parts take_apart(const Record& record);
// The tree must name each array exactly once.
Record put_together(Parts parts);

}  // namespace leaveout::saving
