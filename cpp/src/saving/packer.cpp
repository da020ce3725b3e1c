#include "saving/packer.hpp"

#include <algorithm>

#include "core/checks.hpp"
#include "saving/checksum.hpp"
#include "saving/excerpt.hpp"
#include "saving/header.hpp"

namespace leaveout::saving {

Packer::Packer(const Record& record) {
  require_little_endian();
  Parts parts = take_apart(record);
  const Index array_bytes = bytes_of(parts.arrays);
  for (const auto& [name, array] : parts.arrays) {
    core::require(array.data != nullptr || array.size() == 0, "the array ", Excerpt{name},
                  " has no data");
  }
  // With the widest elements first, every array is aligned although there are no gaps.
  std::ranges::stable_sort(parts.arrays, std::greater(),
                           [](const NamedArray& named) { return size_of(named.array.element); });
  header_ = write_header(parts);
  arrays_ = std::move(parts.arrays);
  size_ = kLengthBytes + header_.size() + array_bytes;
}

void Packer::write(const Sink& sink) const {
  Checksum checksum;
  std::size_t offset = 0;
  const auto put = [&](std::string_view piece) {
    checksum.add(piece);
    sink(offset, piece);
    offset += piece.size();
  };

  const std::uint64_t length = header_.size();
  put({reinterpret_cast<const char*>(&length), kLengthBytes});
  put(header_);

  // Thanks to this copy the checksum is right even if another thread changes an array meanwhile.
  std::string piece;
  for (const NamedArray& named : arrays_) {
    const auto* data = static_cast<const char*>(named.array.data);
    const Index bytes = bytes_of(named);
    for (Index done = 0; done < bytes; done += kPieceBytes) {
      piece.assign(data + done, std::min(kPieceBytes, bytes - done));
      if (named.array.element == Element::boolean) {
        // NumPy takes any byte but zero for true.
        for (char& flag : piece) flag = static_cast<char>(flag != 0);
      }
      put(piece);
    }
  }
  sink(kChecksumOffset, checksum.digits());
}

}  // namespace leaveout::saving
