#include "saving/archive.hpp"

#include <numeric>
#include <random>

#include "check.hpp"
#include "saving/forgery.hpp"
#include "saving/limits.hpp"

using namespace leaveout;
using saving::Record;

namespace {

Record map_of(const std::vector<std::string>& keys) {
  Record::Map entries;
  for (const std::string& key : keys) entries.emplace_back(key, Record{});
  return {entries};
}

Record shaped(std::vector<Index> shape) { return {saving::array_of(Vector(), std::move(shape))}; }

}  // namespace

TEST(archive_checksum_is_xxh64_however_the_bytes_are_cut) {
  // The checksums of the bytes 0, 1, 2 and so on, from the xxHash library.
  const std::vector<std::pair<std::size_t, std::string>> known = {
      {0, "ef46db3751d8e999"},  {3, "e5c7bb4533bc65dd"},  {31, "c346d2b59b4d8ee1"},
      {32, "cbf59c5116ff32b4"}, {77, "93f85c1b6280ead3"}, {255, "0f7d97507caad693"}};
  for (const auto& [size, digits] : known) {
    std::string bytes(size, '\0');
    for (std::size_t k = 0; k < size; ++k) bytes[k] = static_cast<char>(k);
    for (std::size_t piece = 1; piece <= size + 1; ++piece) {
      saving::Checksum checksum;
      for (std::size_t k = 0; k < size; k += piece) checksum.add(bytes.substr(k, piece));
      CHECK(checksum.digits() == digits);
    }
  }
}

TEST(archive_keeps_values_and_their_order) {
  const Record record = saving::unpack(saving::pack(test::sample_record()));
  CHECK(record.map().size() == 3 && record.map()[0].first == "z" && record.map()[2].first == "a/b");
  const Record::List& values = record.at("$array").list();
  CHECK(values[0].is_nothing() && values[1].flag() && values[2].integer() == -7);
  CHECK(values[3].unsigned_integer() == ~std::uint64_t{0});
  CHECK(values[4].number() == 0 && std::signbit(values[4].number()) && values[5].number() == 0.1);
  CHECK(std::isnan(values[6].number()) && std::isinf(values[7].number()) && values[7].number() < 0);
  CHECK(values[8].text() == std::string("\0\xC3\xA9", 3));
  CHECK(values[9].array(saving::Element::f32, 2).shape == std::vector<Index>{0, 2});
  CHECK(static_cast<const double*>(record.at("a/b").array(saving::Element::f64, 2).data)[3] == 4);
}

TEST(archive_file_holds_an_array_of_many_pieces) {
  Vector values(50'001);
  std::iota(values.begin(), values.end(), 0.5);
  const Record record{saving::array_of(values, {std::ssize(values)})};
  const auto path =
      std::filesystem::temp_directory_path() / core::join("leaveout-", std::random_device()());
  saving::write_archive(test::sample_record(), path);
  saving::write_archive(record, path);
  const Record read = saving::read_archive(path);
  std::filesystem::remove(path);
  const saving::Array& array = read.array(saving::Element::f64, 1);
  const auto* data = static_cast<const double*>(array.data);
  CHECK(Vector(data, data + array.size()) == values);
}

TEST(archive_writer_refuses_what_the_reader_would) {
  // A stray byte, a cut character, an overlong form, a surrogate, and a number beyond Unicode.
  for (const std::string text : {"\xFF", "a\xC3", "\xC0\x80", "\xED\xA0\x80", "\xF4\x90\x80\x80"}) {
    CHECK_REJECTS("not UTF-8", saving::pack({text}));
    CHECK_REJECTS("not UTF-8", saving::pack(map_of({text})));
  }
  CHECK_REJECTS("'a' occurs twice", saving::pack(map_of({"a", "b", "a"})));
  CHECK_REJECTS("impossible shape", saving::pack(shaped({0, -1})));
  CHECK_REJECTS("impossible shape", saving::pack(shaped({Index{1} << 32, Index{1} << 32})));
  CHECK_REJECTS("too large", saving::pack(shaped({saving::kMaxEmptyExtent + 1, 0})));
  CHECK_REJECTS("dimensions", saving::pack(shaped(std::vector<Index>(33, 0))));
  CHECK_REJECTS("no data", saving::pack(shaped({1})));

  Record nested = shaped({0});
  for (int depth = 0; depth < saving::kMaxDepth; ++depth) nested = {Record::List(1, nested)};
  CHECK(test::is_accepted(saving::pack(nested)));
  CHECK_REJECTS("nested", saving::pack({Record::List(1, nested)}));
}
