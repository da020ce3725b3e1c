// Archives with any header and a correct checksum, which get past the reader's first checks.
#pragma once

#include <cstring>
#include <limits>
#include <stdexcept>

#include "leaveout/errors.hpp"
#include "saving/archive.hpp"
#include "saving/checksum.hpp"
#include "saving/header.hpp"

namespace leaveout::test {

// A small record with every kind of value.
inline saving::Record sample_record() {
  using saving::Record;
  saving::Array flags = saving::array_of(std::vector<std::uint8_t>{1, 0, 1}, {3});
  flags.element = saving::Element::boolean;
  using Limits = std::numeric_limits<double>;
  Record::List values = {{}, {true}, {std::int64_t{-7}}, {~std::uint64_t{0}}, {-0.0}, {0.1}};
  values.push_back({Limits::quiet_NaN()});
  values.push_back({-Limits::infinity()});
  values.push_back({std::string("\0\xC3\xA9", 3)});
  values.push_back({saving::array_of(std::vector<float>(), {0, 2})});
  Record::Map entries;
  entries.emplace_back("z", Record{flags});
  entries.emplace_back("$array", Record{values});
  entries.emplace_back("a/b", Record{saving::array_of(Vector{1, 2, 3, 4}, {2, 2})});
  return {entries};
}

struct Forgery {
  std::string header;
  std::string data;

  static Forgery of(const saving::Record& record) {
    const std::string bytes = saving::pack(record);
    std::uint64_t length = 0;
    std::memcpy(&length, bytes.data(), sizeof length);
    return {bytes.substr(sizeof length, length), bytes.substr(sizeof length + length)};
  }

  std::string sealed() const {
    using saving::Checksum;
    const std::uint64_t length = header.size();
    std::string bytes(reinterpret_cast<const char*>(&length), sizeof length);
    bytes += header + data;
    if (bytes.size() < saving::kChecksumOffset + Checksum::kDigits) return bytes;
    bytes.replace(saving::kChecksumOffset, Checksum::kDigits, Checksum::kDigits, '0');
    Checksum checksum;
    checksum.add(bytes);
    return bytes.replace(saving::kChecksumOffset, Checksum::kDigits, checksum.digits());
  }
};

// Says whether the reader takes the bytes. What it takes must survive being saved again, which
// also reads every element of every array. Any other outcome is an exception.
inline bool is_accepted(std::string_view bytes) {
  saving::Record record;
  try {
    record = saving::unpack(bytes);
  } catch (const InvalidArgument&) {
    return false;
  }
  const std::string saved = saving::pack(record);
  if (saving::pack(saving::unpack(saved)) != saved) throw std::logic_error("the record changed");
  return true;
}

}  // namespace leaveout::test
