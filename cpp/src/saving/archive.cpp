#include "saving/archive.hpp"

#include "core/machine.hpp"
#include "saving/file.hpp"
#include "saving/packer.hpp"
#include "saving/unpacker.hpp"

namespace leaveout::saving {

std::string pack(const Record& record) {
  const Packer packer(record);
  std::string bytes;
  bytes.reserve(packer.size());
  core::prefer_huge_pages(bytes.data(), packer.size());
  packer.write([&](std::size_t offset, std::string_view piece) {
    // At the end of the bytes, this appends.
    bytes.replace(offset, piece.size(), piece);
  });
  return bytes;
}

Record unpack(std::string_view bytes) {
  const auto source = [&](char* destination, std::size_t count) {
    bytes.remove_prefix(bytes.copy(destination, count));
  };
  return unpack_from(source, bytes.size(), "the saved data");
}

void write_archive(const Record& record, const std::filesystem::path& path) {
  const Packer packer(record);
  ReplacingFile file(path);
  packer.write([&](std::size_t offset, std::string_view piece) { file.write(offset, piece); });
  file.commit();
}

Record read_archive(const std::filesystem::path& path) {
  InputFile file(path);
  const auto source = [&](char* destination, std::size_t count) { file.read(destination, count); };
  return unpack_from(source, file.size(), quoted_name(path));
}

}  // namespace leaveout::saving
