#include "saving/header.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "saving/archive.hpp"
#include "saving/checksum.hpp"
#include "saving/excerpt.hpp"
#include "saving/json.hpp"
#include "saving/limits.hpp"

namespace leaveout::saving {
namespace {

constexpr std::string_view kMetadata = "__metadata__";
// What safetensors calls each Element.
constexpr std::array<std::string_view, 12> kElementNames = {
    "BOOL", "U8", "I8", "U16", "I16", "U32", "I32", "U64", "I64", "F16", "F32", "F64"};
// No file is this large, and sums and products below it cannot overflow.
constexpr Index kUnreachable = Index{1} << 56;

// The product of the lengths that are not zero.
Index extent_of(const NamedArray& named) {
  const auto& [name, array] = named;
  core::require(std::ssize(array.shape) <= kMaxDimensions, "the array ", Excerpt{name},
                " has more than ", kMaxDimensions, " dimensions");
  Index extent = 1;
  for (const Index length : array.shape) {
    core::require(length >= 0 && length <= kUnreachable / extent, "the array ", Excerpt{name},
                  " has an impossible shape");
    extent *= std::max<Index>(length, 1);
  }
  return extent;
}

Record list_of(const std::vector<Index>& numbers) {
  Record::List list;
  for (const Index number : numbers) list.push_back({static_cast<std::int64_t>(number)});
  return {std::move(list)};
}

Record describe(const Array& array, Index begin, Index end) {
  Record::Map entries;
  const std::string_view element = kElementNames[static_cast<std::size_t>(array.element)];
  entries.emplace_back("dtype", Record{std::string(element)});
  entries.emplace_back("shape", list_of(array.shape));
  entries.emplace_back("data_offsets", list_of({begin, end}));
  return {std::move(entries)};
}

Array described_array(const Record& description) {
  const std::string& element = description.at("dtype").text();
  const auto found = std::ranges::find(kElementNames, element);
  core::require(found != kElementNames.end(), "the type ", Excerpt{element}, " is unknown");
  Array array;
  array.element = static_cast<Element>(found - kElementNames.begin());
  for (const Record& length : description.at("shape").list()) {
    array.shape.push_back(length.integer());
  }
  return array;
}

}  // namespace

Index bytes_of(const NamedArray& named) {
  const Index extent = extent_of(named);
  return named.array.size() == 0 ? 0 : extent * size_of(named.array.element);
}

Index bytes_of(const std::vector<NamedArray>& arrays) {
  Index total = 0;
  for (const NamedArray& named : arrays) {
    total += bytes_of(named);
    core::require(total <= kUnreachable, "the array ", Excerpt{named.name},
                  " has an impossible shape");
  }
  for (const NamedArray& named : arrays) {
    core::require(extent_of(named) <= total + kMaxEmptyExtent, "the empty array ",
                  Excerpt{named.name}, " has lengths that are too large");
  }
  return total;
}

std::string write_header(const Parts& parts) {
  Record::Map metadata;
  metadata.reserve(4);  // Otherwise gcc 12 warns of a write outside the empty vector.
  metadata.emplace_back("format", Record{std::string("leaveout")});
  metadata.emplace_back("checksum", Record{std::string(Checksum::kDigits, '0')});
  metadata.emplace_back("version", Record{std::to_string(kFormatVersion)});
  metadata.emplace_back("record", Record{parts.tree});

  Record::Map entries;
  entries.emplace_back(kMetadata, Record{std::move(metadata)});
  Index begin = 0;
  for (const NamedArray& named : parts.arrays) {
    const Index end = begin + bytes_of(named);
    entries.emplace_back(named.name, describe(named.array, begin, end));
    begin = end;
  }

  std::string text = to_json({std::move(entries)});
  // The padding aligns the arrays for programs that map the file into memory.
  while (text.size() % 8 != 0) text += ' ';
  require_header_size(text.size());
  return text;
}

int version_in(const Record& header) {
  const std::string& text = header.at(kMetadata).at("version").text();
  int version = 0;
  std::from_chars(text.data(), text.data() + text.size(), version);
  core::require(version >= 2 && text == std::to_string(version), "the version ", Excerpt{text},
                " is unknown");
  return version;
}

Parts parts_in(const Record& header) {
  Parts parts;
  parts.tree = header.at(kMetadata).at("record").text();
  Index begin = 0;
  for (const auto& [name, description] : header.map()) {
    if (name == kMetadata) continue;
    NamedArray& named = parts.arrays.emplace_back();
    named.name = name;
    named.array = described_array(description);
    const Index end = begin + bytes_of(named);
    const Record::List& offsets = description.at("data_offsets").list();
    core::require(end <= kUnreachable && offsets.size() == 2 && offsets[0].integer() == begin &&
                      offsets[1].integer() == end,
                  "the array ", Excerpt{name},
                  " overlaps another, leaves a gap or does not fit its shape");
    begin = end;
  }
  return parts;
}

void require_little_endian() {
  core::require(std::endian::native == std::endian::little,
                "archives need a little-endian processor");
}

}  // namespace leaveout::saving
