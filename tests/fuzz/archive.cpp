// A libFuzzer harness for the reader of archives; `make fuzz` runs it.
//
// An input is a header, a zero byte and the arrays' bytes. The harness adds the right length and
// checksum, without which nearly every input would stop at the first checks.
#include "saving/forgery.hpp"

using leaveout::test::Forgery;

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t limit);

// The search starts from an empty input, which this replaces by a real archive.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t limit, unsigned /*seed*/) {
  if (size > 1) return LLVMFuzzerMutate(data, size, limit);
  const Forgery sample = Forgery::of(leaveout::test::sample_record());
  return (sample.header + '\0' + sample.data).copy(reinterpret_cast<char*>(data), limit);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  leaveout::test::is_accepted(input);
  const std::size_t cut = input.find('\0');
  if (cut == std::string_view::npos) return 0;
  const Forgery forgery{std::string(input.substr(0, cut)), std::string(input.substr(cut + 1))};
  leaveout::test::is_accepted(forgery.sealed());
  return 0;
}
