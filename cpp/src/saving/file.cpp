#include "saving/file.hpp"

#include <cerrno>
#include <random>
#include <utility>

#include "core/checks.hpp"

namespace leaveout::saving {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const fs::path& path, int cause) {
  throw fs::filesystem_error("cannot use the archive", path, {cause, std::generic_category()});
}

void check(bool succeeded, const fs::path& path) {
  if (!succeeded) fail(path, errno);
}

// Opening a pipe could block for ever, and renaming a file onto a device would remove the device.
fs::file_status require_regular_or_absent(const fs::path& path) {
  core::require(path.native().find(fs::path::value_type{}) == fs::path::string_type::npos,
                "the path holds a zero byte");
  if (path.empty()) fail(path, ENOENT);
  const fs::file_status status = fs::status(path);
  if (fs::is_directory(status)) fail(path, EISDIR);
  core::require(!fs::exists(status) || fs::is_regular_file(status), quoted_name(path),
                " is not a regular file, so it cannot be a leaveout archive");
  return status;
}

// Unlike fs::canonical, this also follows a link to a file that does not exist yet.
fs::path follow_links(const fs::path& path) {
  constexpr int kMaxLinks = 64;
  fs::path target = path;
  for (int links = 0; fs::is_symlink(target); ++links) {
    if (links == kMaxLinks) fail(path, ELOOP);
    target = target.parent_path() / fs::read_symlink(target);
  }
  return target;
}

}  // namespace

std::string quoted_name(const fs::path& path) {
  const std::u8string name = path.u8string();
  return core::join("'", std::string(name.begin(), name.end()), "'");
}

InputFile::InputFile(fs::path path) : path_(std::move(path)) {
  require_regular_or_absent(path_);
  file_.reset(open_existing(path_, false));
  check(file_ != nullptr, path_);
}

std::uint64_t InputFile::size() const {
  const std::int64_t length = length_of(file_.get());
  check(length >= 0, path_);
  return length;
}

void InputFile::read(char* destination, std::size_t count) {
  if (std::fread(destination, 1, count, file_.get()) == count) return;
  check(std::ferror(file_.get()) == 0, path_);
  throw InvalidArgument(quoted_name(path_) + " was truncated while it was read");
}

ReplacingFile::ReplacingFile(fs::path path) : path_(std::move(path)) {
  replaced_ = require_regular_or_absent(path_);
  // A rename would replace even a file that is protected against writing.
  if (fs::exists(replaced_)) check(OpenFile(open_existing(path_, true)) != nullptr, path_);
  // Another thread may change the working directory before `commit`.
  target_ = follow_links(fs::absolute(path_));
  std::random_device random;
  temporary_ = target_.parent_path() / core::join(".leaveout-", random(), "-", random(), ".tmp");
  file_.reset(create_new(temporary_, fs::exists(replaced_)));
  check(file_ != nullptr, path_);
}

ReplacingFile::~ReplacingFile() {
  file_.reset();
  std::error_code ignored;
  if (!temporary_.empty()) fs::remove(temporary_, ignored);
}

void ReplacingFile::write(std::size_t offset, std::string_view piece) {
  if (offset != position_) {
    check(std::fseek(file_.get(), static_cast<long>(offset), SEEK_SET) == 0, path_);
  }
  check(std::fwrite(piece.data(), 1, piece.size(), file_.get()) == piece.size(), path_);
  position_ = offset + piece.size();
}

void ReplacingFile::commit() {
  if (fs::exists(replaced_)) copy_owner(target_, file_.get());
  check(std::fflush(file_.get()) == 0 && flush_to_disk(file_.get()), path_);
  check(std::fclose(file_.release()) == 0, path_);
  // Some file systems have no permissions to set.
  std::error_code ignored;
  if (fs::exists(replaced_)) fs::permissions(temporary_, replaced_.permissions(), ignored);
  fs::rename(temporary_, target_);
  temporary_.clear();
  flush_folder(target_.parent_path());
}

}  // namespace leaveout::saving
