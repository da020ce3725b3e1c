// Damages records at random, in ways that a checksum cannot see.
#pragma once

#include <functional>

#include "leaveout/conformal/archive.hpp"
#include "saving/record.hpp"

namespace leaveout::test {

// Calls `use` on `count` copies of the record. In each, one or two nodes are dropped, retyped,
// resized or made extreme. Returns how many were refused with InvalidArgument; any other exception
// gets out.
Index count_refusals(const saving::Record& record, Index count, std::uint64_t seed,
                     const std::function<void(const saving::Record&)>& use);

// Opens the record of a regressor, and asks it about rows that suit its columns and strata.
void open_and_predict(const saving::Record& record);
// The same for a classifier.
void open_and_classify(const saving::Record& record);

}  // namespace leaveout::test
