// The header of an archive: JSON that holds the tree, and each array's type, shape and place.
#pragma once

#include "saving/tree.hpp"

namespace leaveout::saving {

// The header follows its own length, a little-endian number of this many bytes.
inline constexpr std::size_t kLengthBytes = 8;
// In every version of the format the header begins with these bytes. The checksum comes next.
inline constexpr std::string_view kSignature =
    R"({"__metadata__":{"format":"leaveout","checksum":")";
inline constexpr std::size_t kChecksumOffset = kLengthBytes + kSignature.size();

// The checksum's digits are zeros, and the arrays follow each other in the order of `parts`.
std::string write_header(const Parts& parts);

int version_in(const Record& header);
// The arrays come in the order of their bytes, and have no data yet.
Parts parts_in(const Record& header);

// These throw InvalidArgument for a shape that is negative or beyond the limits.
Index bytes_of(const NamedArray& named);
Index bytes_of(const std::vector<NamedArray>& arrays);

void require_little_endian();

}  // namespace leaveout::saving
