// Nothing is allocated until the archive is known to be long enough to fill it. The tree is parsed
// last, after the checksum has been compared.
#include "saving/unpacker.hpp"

#include <algorithm>
#include <cstring>

#include "core/machine.hpp"
#include "saving/archive.hpp"
#include "saving/checksum.hpp"
#include "saving/excerpt.hpp"
#include "saving/header.hpp"
#include "saving/json.hpp"
#include "saving/limits.hpp"

namespace leaveout::saving {
namespace {

// The bytes up to the end of the checksum.
constexpr std::size_t kOpeningBytes = kChecksumOffset + Checksum::kDigits;

class Unpacker {
 public:
  Unpacker(const Source& source, std::uint64_t size, std::string_view name)
      : source_(source), size_(size), name_(name) {}

  Record run() {
    Parts parts = read_header();
    const Index array_bytes = or_damaged([&] { return bytes_of(parts.arrays); });
    require_size(header_end_ + array_bytes);
    core::require(size_ == header_end_ + array_bytes, name_,
                  " is damaged: ", size_ - header_end_ - array_bytes,
                  " bytes follow its last array");
    core::require_memory(static_cast<double>(array_bytes), name_, "use a machine with more memory");

    for (NamedArray& named : parts.arrays) read_array(named);
    core::require(checksum_.digits() == stored_checksum_, name_,
                  " is damaged: its checksum does not match its contents");
    return or_damaged([&] { return put_together(std::move(parts)); });
  }

 private:
  // Reports a check that fails inside `step` as damage to this archive.
  template <class Step>
  std::invoke_result_t<Step> or_damaged(const Step& step) const {
    try {
      return step();
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(core::join(name_, " is damaged: ", error.what()));
    }
  }

  void require_size(std::uint64_t needed) const {
    core::require(size_ >= needed, name_, " is truncated: it has ", size_,
                  " bytes, but needs at least ", needed);
  }

  void require_signature(std::string_view opening) const {
    core::require(size_ > 0, name_, " is empty, and not a leaveout archive");
    const std::string_view signature =
        opening.substr(std::min(kLengthBytes, opening.size()), kSignature.size());
    if (!signature.empty() && kSignature.starts_with(signature)) return;
    // A pickle begins with this byte and the number of its protocol.
    const bool pickle =
        opening.size() >= 2 && opening[0] == '\x80' && opening[1] >= 2 && opening[1] <= 5;
    std::string_view hint;
    if (signature.empty()) hint = ", or is truncated";
    if (pickle) hint = "; it looks like a pickle, which pickle.load opens if you trust it";
    throw InvalidArgument(core::join(name_, " is not a leaveout archive", hint));
  }

  Parts read_header() {
    std::string bytes(std::min<std::uint64_t>(size_, kOpeningBytes), '\0');
    source_(bytes.data(), bytes.size());
    require_signature(bytes);
    require_size(kOpeningBytes);

    std::uint64_t length = 0;
    std::memcpy(&length, bytes.data(), kLengthBytes);
    or_damaged([&] { require_header_size(length); });
    header_end_ = kLengthBytes + length;
    core::require(header_end_ >= kOpeningBytes, name_, " is damaged: its header is too short");
    require_size(header_end_);
    bytes.resize(header_end_);
    source_(bytes.data() + kOpeningBytes, header_end_ - kOpeningBytes);

    // The checksum was taken with zeros in place of its own digits.
    stored_checksum_ = bytes.substr(kChecksumOffset, Checksum::kDigits);
    bytes.replace(kChecksumOffset, Checksum::kDigits, Checksum::kDigits, '0');
    checksum_.add(bytes);

    const std::string_view text = std::string_view(bytes).substr(kLengthBytes);
    const Record header = or_damaged([&] { return from_json(text); });
    const int version = or_damaged([&] { return version_in(header); });
    core::require(version <= kFormatVersion, name_, " has format version ", version,
                  ", which is newer than version ", kFormatVersion, "; upgrade leaveout");
    return or_damaged([&] { return parts_in(header); });
  }

  void read_array(NamedArray& named) {
    const Index bytes = bytes_of(named);
    const std::shared_ptr<void> block(::operator new(bytes),
                                      [](void* held) { ::operator delete(held); });
    core::prefer_huge_pages(block.get(), bytes);
    for (Index done = 0; done < bytes; done += kPieceBytes) {
      char* const start = static_cast<char*>(block.get()) + done;
      const std::string_view piece(start, std::min(kPieceBytes, bytes - done));
      source_(start, piece.size());
      checksum_.add(piece);
      if (named.array.element != Element::boolean) continue;
      unsigned char bits = 0;
      for (const char flag : piece) bits |= static_cast<unsigned char>(flag);
      core::require(bits <= 1, name_, " is damaged: the array ", Excerpt{named.name},
                    " holds a flag that is neither 0 nor 1");
    }
    named.array.data = block.get();
    named.array.owner = block;
  }

  const Source& source_;
  std::uint64_t size_;
  std::string_view name_;
  std::uint64_t header_end_ = 0;
  std::string stored_checksum_;
  Checksum checksum_;
};

}  // namespace

Record unpack_from(const Source& source, std::uint64_t size, std::string_view name) {
  require_little_endian();
  return Unpacker(source, size, name).run();
}

}  // namespace leaveout::saving
