// The input is cut into stripes of four 8-byte words, and each word is mixed into its own lane, so
// that the processor works on four at once. At the end the lanes are merged, the bytes after the
// last stripe are mixed in, and the bits are spread over the whole result.
#include "saving/checksum.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace leaveout::saving {
namespace {

constexpr std::size_t kStripe = 32;
constexpr std::uint64_t kPrime1 = 0x9E3779B185EBCA87;
constexpr std::uint64_t kPrime2 = 0xC2B2AE3D27D4EB4F;
constexpr std::uint64_t kPrime3 = 0x165667B19E3779F9;
constexpr std::uint64_t kPrime4 = 0x85EBCA77C2B2AE63;
constexpr std::uint64_t kPrime5 = 0x27D4EB2F165667C5;

// Removes a word from the front of the bytes.
template <class Word>
std::uint64_t take(std::string_view& bytes) {
  Word word = 0;
  std::memcpy(&word, &bytes.front(), sizeof word);
  bytes.remove_prefix(sizeof word);
  return word;
}

std::uint64_t mix(std::uint64_t lane, std::uint64_t word) {
  return std::rotl(lane + word * kPrime2, 31) * kPrime1;
}

}  // namespace

Checksum::Checksum() : lanes_{kPrime1 + kPrime2, kPrime2, 0, 0 - kPrime1} {}

void Checksum::add(std::string_view bytes) {
  length_ += bytes.size();
  if (!unfinished_stripe_.empty()) {
    const std::size_t count = std::min(bytes.size(), kStripe - unfinished_stripe_.size());
    unfinished_stripe_ += bytes.substr(0, count);
    bytes.remove_prefix(count);
    if (unfinished_stripe_.size() < kStripe) return;
    add_stripes(unfinished_stripe_);
  }
  unfinished_stripe_ = add_stripes(bytes);
}

std::string_view Checksum::add_stripes(std::string_view bytes) {
  // Local copies stay in registers.
  auto [first, second, third, fourth] = lanes_;
  while (bytes.size() >= kStripe) {
    first = mix(first, take<std::uint64_t>(bytes));
    second = mix(second, take<std::uint64_t>(bytes));
    third = mix(third, take<std::uint64_t>(bytes));
    fourth = mix(fourth, take<std::uint64_t>(bytes));
  }
  lanes_ = {first, second, third, fourth};
  return bytes;
}

std::uint64_t Checksum::value() const {
  std::uint64_t sum = kPrime5;
  if (length_ >= kStripe) {
    sum = std::rotl(lanes_[0], 1) + std::rotl(lanes_[1], 7) + std::rotl(lanes_[2], 12) +
          std::rotl(lanes_[3], 18);
    for (const std::uint64_t lane : lanes_) sum = (sum ^ mix(0, lane)) * kPrime1 + kPrime4;
  }
  sum += length_;

  std::string_view rest = unfinished_stripe_;
  while (rest.size() >= 8) {
    sum = std::rotl(sum ^ mix(0, take<std::uint64_t>(rest)), 27) * kPrime1 + kPrime4;
  }
  if (rest.size() >= 4) {
    sum = std::rotl(sum ^ (take<std::uint32_t>(rest) * kPrime1), 23) * kPrime2 + kPrime3;
  }
  while (!rest.empty()) sum = std::rotl(sum ^ (take<std::uint8_t>(rest) * kPrime5), 11) * kPrime1;

  sum = (sum ^ (sum >> 33)) * kPrime2;
  sum = (sum ^ (sum >> 29)) * kPrime3;
  return sum ^ (sum >> 32);
}

std::string Checksum::digits() const {
  const std::uint64_t sum = value();
  std::string text;
  for (int shift = 60; shift >= 0; shift -= 4) text += "0123456789abcdef"[(sum >> shift) & 15];
  return text;
}

}  // namespace leaveout::saving
