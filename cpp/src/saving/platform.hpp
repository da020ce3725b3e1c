// The operations on files that the standard library lacks. One that reports a failure sets errno.
#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>

namespace leaveout::saving {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using OpenFile = std::unique_ptr<std::FILE, CloseFile>;

// These give nullptr if they fail. A child process does not inherit the file.
std::FILE* open_existing(const std::filesystem::path& path, bool writable);
std::FILE* create_new(const std::filesystem::path& path, bool owner_only);

// In bytes, or -1.
std::int64_t length_of(std::FILE* file);
bool flush_to_disk(std::FILE* file);

// Makes a rename in the folder outlast a power cut, where the system can.
void flush_folder(const std::filesystem::path& folder);
// Gives the file the owner and group of `model`, as far as this process may.
void copy_owner(const std::filesystem::path& model, std::FILE* file);

}  // namespace leaveout::saving
