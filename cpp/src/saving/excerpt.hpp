// Text from an archive in a message. It may be long, and may hold control characters.
#pragma once

#include <string>
#include <string_view>

namespace leaveout::saving {

struct Excerpt {
  std::string_view text;
};

// core::join calls this. It writes the start of the text, in quotes.
inline void append(std::string& message, Excerpt excerpt) {
  constexpr std::size_t kShownBytes = 100;
  message += '\'';
  std::size_t shown = 0;
  for (const char letter : excerpt.text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool continues_character = (byte & 0xC0) == 0x80;
    if (++shown > kShownBytes && !continues_character) {
      message += "...";
      break;
    }
    message += byte < ' ' ? '?' : letter;
  }
  message += '\'';
}

}  // namespace leaveout::saving
