// An archive is a record as bytes, in the layout of safetensors; docs/archive.md describes it.
//
// The same record always gives the same bytes, and reading them gives that record exactly. Each
// array that is read owns aligned, writable memory.
//
// A record that cannot be stored, and an archive that is damaged, foreign or of a later format,
// throw InvalidArgument. A failure of the file system throws std::filesystem::filesystem_error.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "saving/record.hpp"

namespace leaveout::saving {

inline constexpr int kFormatVersion = 2;

std::string pack(const Record& record);
Record unpack(std::string_view bytes);

// If this fails, a file that was at `path` stays as it was.
void write_archive(const Record& record, const std::filesystem::path& path);
Record read_archive(const std::filesystem::path& path);

}  // namespace leaveout::saving
