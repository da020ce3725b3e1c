// Python's objects in a record, as python/leaveout/_saving writes them.
//
// An object is {"kind", "version", "parameters", "state"}. The kind stands for its class, and the
// state holds its attributes by name. The files of this folder name the same kinds and attributes
// as Python does, and the tests in tests/cpp/serving fail if the two part.
#pragma once

#include "conformal/saved/fits.hpp"
#include "conformal/saved/local.hpp"
#include "leaveout/errors.hpp"
#include "leaveout/guarantee.hpp"
#include "leaveout/table.hpp"
#include "saving/record.hpp"

namespace leaveout::conformal::serving {

using saving::Record;

// The record is sound, but this release cannot run it in C++. The message continues a sentence that
// starts with the name of the file.
struct Refusal : InvalidArgument {
  using InvalidArgument::InvalidArgument;
};

// Adds an entry, whose value is a record or something that a record holds.
template <class Value>
void put(Record::Map& entries, std::string_view name, Value value) {
  entries.emplace_back(name, Record{std::move(value)});
}

const std::string& kind_of(const Record& object);
// What a user calls the object: its kind or, if the archive left it out, its class.
const std::string& name_of(const Record& object);

// The attributes of an object, which must be of this kind and of a version that this release reads.
const Record& state_of(const Record& object, std::string_view kind);
Record make_object(std::string_view kind, Record::Map state, Record::Map parameters = {});

// The state of an object that lives in the engine is its saved form. It has no parameters.
template <class Fit>
Fit read_held(const Record& object, std::string_view kind, const Execution& execution) {
  return restore<Fit>(state_of(object, kind), execution);
}
Record make_held(std::string_view kind, Record saved);

Guarantee read_guarantee(const Record& object);
Record make_guarantee(const Guarantee& guarantee);

std::vector<Column> read_encoder(const Record& object);
Record make_encoder(std::span<const Column> columns);

// A NumPy array of text, numbers or flags. `what` names it in a refusal.
std::vector<Cell> read_labels(const Record& array, std::string_view what);
Record make_labels(std::span<const Cell> labels);

}  // namespace leaveout::conformal::serving
