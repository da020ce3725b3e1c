// Reads an archive from its start to its end, and trusts nothing in it.
#pragma once

#include <functional>

#include "saving/record.hpp"

namespace leaveout::saving {

// Copies the next `count` bytes of the archive.
using Source = std::function<void(char* destination, std::size_t count)>;

// Asks for no more than `size` bytes in all. Errors call the archive by `name`.
Record unpack_from(const Source& source, std::uint64_t size, std::string_view name);

}  // namespace leaveout::saving
