#include <map>

#include "core/checks.hpp"
#include "core/table/cells.hpp"

namespace leaveout {
namespace {

// Equal labels have equal keys, and keys sort as their labels do. A number is its nearest double,
// and then what that double lacks of a whole number above 2^53.
using Key = std::variant<std::pair<double, std::int64_t>, std::string>;

Key key_of(const Cell& label, Index row) {
  core::require(!core::is_missing(label), "the label at row ", row,
                " is missing; give every row a label");
  if (const auto* text = std::get_if<std::string>(&label)) return *text;
  const double number = core::number_of(label);
  const auto* whole = std::get_if<std::int64_t>(&label);
  if (whole == nullptr) return std::pair(number, std::int64_t{0});
  // The double may be 2^63, which only an unsigned number holds.
  const auto rounded = number > 0 ? static_cast<std::uint64_t>(number)
                                  : static_cast<std::uint64_t>(static_cast<std::int64_t>(number));
  return std::pair(number, static_cast<std::int64_t>(static_cast<std::uint64_t>(*whole) - rounded));
}

}  // namespace

std::vector<Cell> find_labels(std::span<const Cell> labels) {
  std::map<Key, Index> first_rows;
  for (Index i = 0; i < std::ssize(labels); ++i) {
    first_rows.try_emplace(key_of(labels[i], i), i);
    core::require(core::is_text(labels[i]) == core::is_text(labels[0]), "the labels at rows 0 and ",
                  i, " mix text and numbers; convert them to one");
  }
  std::vector<Cell> distinct;
  distinct.reserve(first_rows.size());
  for (const auto& [key, row] : first_rows) distinct.push_back(labels[row]);
  return distinct;
}

std::vector<Index> encode_labels(std::span<const Cell> known, std::span<const Cell> labels) {
  std::map<Key, Index> positions;
  for (Index k = 0; k < std::ssize(known); ++k) {
    core::require(positions.try_emplace(key_of(known[k], k), k).second, "the known label at ", k,
                  " repeats an earlier one; let find_labels list them");
  }
  std::vector<Index> codes(labels.size());
  for (Index i = 0; i < std::ssize(labels); ++i) {
    const auto found = positions.find(key_of(labels[i], i));
    codes[i] = found == positions.end() ? -1 : found->second;
  }
  return codes;
}

}  // namespace leaveout
