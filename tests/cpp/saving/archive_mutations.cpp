// Damaged and forged archives. The sanitizers turn any bad access here into a failure.
#include <array>
#include <cctype>

#include "check.hpp"
#include "core/machine.hpp"
#include "saving/forgery.hpp"

using namespace leaveout;
using test::Forgery;

namespace {

// The reader uses no kernel, so one CPU level is enough for these longer tests.
bool is_repeat() { return core::active_cpu_level() != core::CpuLevel::baseline; }

// Cuts a header into words, numbers and single other characters.
std::vector<std::string> tokens_of(std::string_view header) {
  const auto is_word = [](char letter) { return std::isalnum(static_cast<unsigned char>(letter)); };
  std::vector<std::string> tokens;
  for (const char letter : header) {
    if (tokens.empty() || !is_word(letter) || !is_word(tokens.back().back())) tokens.emplace_back();
    tokens.back() += letter;
  }
  return tokens;
}

// Values at the edges of the reader's checks, and values of the wrong type.
constexpr std::array kAwkward = {"0",
                                 "1",
                                 "-1",
                                 "4294967296",
                                 "72057594037927936",
                                 "9223372036854775807",
                                 "18446744073709551615",
                                 "18446744073709551616",
                                 "1e999",
                                 "0.5",
                                 "null",
                                 "[]",
                                 "{}",
                                 "[[0]]",
                                 "0,0",
                                 "BOOL",
                                 "I64",
                                 "$",
                                 "z",
                                 "\\u0000",
                                 "\\ud800",
                                 "\xFF",
                                 ""};

}  // namespace

TEST(archive_refuses_every_truncation) {
  if (is_repeat()) return;
  const std::string bytes = saving::pack(test::sample_record());
  for (std::size_t size = 1; size < bytes.size(); ++size) {
    // A block of just this size lets the sanitizer see a read past its end.
    const std::vector<char> start(bytes.data(), bytes.data() + size);
    CHECK_REJECTS("truncated", saving::unpack({start.data(), size}));
  }
  CHECK_REJECTS("is empty", saving::unpack({}));
  CHECK_REJECTS("1 bytes follow", saving::unpack(bytes + '\0'));
}

TEST(archive_refuses_every_flipped_bit) {
  if (is_repeat()) return;
  const std::string bytes = saving::pack(test::sample_record());
  CHECK(test::is_accepted(bytes));
  for (std::size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    std::string flipped = bytes;
    flipped[bit / 8] = static_cast<char>(flipped[bit / 8] ^ (1 << (bit % 8)));
    CHECK(!test::is_accepted(flipped));
  }
}

TEST(archive_survives_forged_headers) {
  if (is_repeat()) return;
  const Forgery original = Forgery::of(test::sample_record());
  CHECK(original.sealed() == saving::pack(test::sample_record()));
  const std::size_t fixed = saving::kSignature.size() + saving::Checksum::kDigits;
  const std::vector<std::string> tokens = tokens_of(original.header.substr(fixed));
  std::vector<Index> words;
  for (Index k = 0; k < std::ssize(tokens); ++k) {
    if (std::isalnum(static_cast<unsigned char>(tokens[k][0])) != 0) words.push_back(k);
  }

  core::Random random(1);
  const auto any = [&](const auto& items) { return items[random.below(std::ssize(items))]; };
  constexpr int kForgeries = 2000;
  int accepted = 0;
  for (int trial = 0; trial < kForgeries; ++trial) {
    std::vector<std::string> changed = tokens;
    Forgery forgery{original.header.substr(0, fixed), original.data};
    for (Index changes = 1 + random.below(2); changes > 0; --changes) {
      const Index kind = random.below(8);
      if (kind < 4) {
        changed[any(words)] = any(kAwkward);
      } else if (kind < 6) {
        changed[any(words)] = tokens[any(words)];
      } else if (kind == 6) {
        changed[random.below(std::ssize(changed))] = any(tokens);
      } else {
        forgery.data[random.below(std::ssize(forgery.data))] = static_cast<char>(random.bits());
      }
    }
    for (const std::string& token : changed) forgery.header += token;
    accepted += test::is_accepted(forgery.sealed()) ? 1 : 0;
  }
  // Both outcomes are common, so the forgeries do reach the last steps of the reader.
  CHECK(accepted > kForgeries / 20 && accepted < kForgeries / 2);
}
