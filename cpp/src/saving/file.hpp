// Files on disk. A failure of the file system throws std::filesystem::filesystem_error, and a path
// to something other than a regular file or a folder, such as a pipe, throws InvalidArgument.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "saving/platform.hpp"

namespace leaveout::saving {

// The path in quotes, for messages.
std::string quoted_name(const std::filesystem::path& path);

class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);

  // Of the file that was opened, even if another has taken its name since.
  std::uint64_t size() const;
  void read(char* destination, std::size_t count);

 private:
  std::filesystem::path path_;
  OpenFile file_;
};

// Writes a temporary file beside the target, which takes the target's place only in `commit`.
// A symbolic link is followed, and a file that is replaced passes on its permissions.
class ReplacingFile {
 public:
  explicit ReplacingFile(std::filesystem::path path);
  ReplacingFile(const ReplacingFile&) = delete;
  ReplacingFile& operator=(const ReplacingFile&) = delete;
  ~ReplacingFile();

  // Only an offset near the start may differ from the end of the last piece.
  void write(std::size_t offset, std::string_view piece);
  void commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path target_;
  std::filesystem::file_status replaced_;
  // Empty after `commit`.
  std::filesystem::path temporary_;
  OpenFile file_;
  std::size_t position_ = 0;
};

}  // namespace leaveout::saving
