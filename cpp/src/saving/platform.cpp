#include "saving/platform.hpp"

#ifdef _WIN32
#include <io.h>
#else
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#endif

namespace leaveout::saving {

namespace fs = std::filesystem;

#ifdef _WIN32

std::FILE* open_existing(const fs::path& path, bool writable) {
  return _wfopen(path.c_str(), writable ? L"r+bN" : L"rbN");
}

std::FILE* create_new(const fs::path& path, bool /*owner_only*/) {
  return _wfopen(path.c_str(), L"wbxN");
}

std::int64_t length_of(std::FILE* file) { return _filelengthi64(_fileno(file)); }

bool flush_to_disk(std::FILE* file) { return _commit(_fileno(file)) == 0; }

void flush_folder(const fs::path& /*folder*/) {}

void copy_owner(const fs::path& /*model*/, std::FILE* /*file*/) {}

#else

std::FILE* open_existing(const fs::path& path, bool writable) {
  return std::fopen(path.c_str(), writable ? "r+be" : "rbe");
}

std::FILE* create_new(const fs::path& path, bool owner_only) {
  const int descriptor =
      open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, owner_only ? 0600 : 0666);
  if (descriptor < 0) return nullptr;
  std::FILE* file = fdopen(descriptor, "wb");
  if (file == nullptr) {
    close(descriptor);
    unlink(path.c_str());
  }
  return file;
}

std::int64_t length_of(std::FILE* file) {
  struct stat facts{};
  return fstat(fileno(file), &facts) == 0 ? facts.st_size : -1;
}

// A file system that cannot flush says EINVAL.
bool flush_to_disk(std::FILE* file) { return fsync(fileno(file)) == 0 || errno == EINVAL; }

void flush_folder(const fs::path& folder) {
  const OpenFile file(open_existing(folder, false));
  if (file) flush_to_disk(file.get());
}

void copy_owner(const fs::path& model, std::FILE* file) {
  struct stat facts{};
  if (stat(model.c_str(), &facts) != 0) return;
  if (fchown(fileno(file), facts.st_uid, facts.st_gid) == 0) return;
  // Only the superuser may give a file away, but any member of a group may choose that group.
  [[maybe_unused]] const int result = fchown(fileno(file), geteuid(), facts.st_gid);
}

#endif

}  // namespace leaveout::saving
