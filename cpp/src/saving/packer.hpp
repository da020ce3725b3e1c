// Writes an archive in pieces, so that it can go to memory or a file without a whole copy.
#pragma once

#include <functional>

#include "saving/tree.hpp"

namespace leaveout::saving {

class Packer {
 public:
  using Sink = std::function<void(std::size_t offset, std::string_view piece)>;

  // Throws InvalidArgument for a record that no archive can hold.
  explicit Packer(const Record& record);

  // Of the archive, in bytes.
  std::size_t size() const { return size_; }
  // Each piece follows the one before, except the last: it puts the checksum into the header.
  void write(const Sink& sink) const;

 private:
  std::string header_;
  std::vector<NamedArray> arrays_;
  std::size_t size_;
};

}  // namespace leaveout::saving
