// XXH64 with seed 0, a checksum that keeps up with memory. It detects damage, not forgery.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace leaveout::saving {

// Arrays are copied in pieces, each summed while it is still in the processor's cache.
inline constexpr std::ptrdiff_t kPieceBytes = 1 << 17;

class Checksum {
 public:
  static constexpr std::size_t kDigits = 16;

  Checksum();
  // The result does not depend on how the bytes are cut into pieces.
  void add(std::string_view bytes);
  // In lower-case hexadecimal.
  std::string digits() const;

 private:
  // Returns the bytes that do not fill a stripe.
  std::string_view add_stripes(std::string_view bytes);
  std::uint64_t value() const;

  std::array<std::uint64_t, 4> lanes_;
  std::string unfinished_stripe_;
  std::uint64_t length_ = 0;
};

}  // namespace leaveout::saving
