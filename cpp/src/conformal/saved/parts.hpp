// What the saved forms of several models share.
#pragma once

#include <initializer_list>

#include "conformal/local/row_tree.hpp"
#include "conformal/saved/fields.hpp"

namespace leaveout::conformal {

// The members that are left out are never copied.
template <class Fit>
saving::Record record_without(const Fit& fit, std::initializer_list<std::string_view> left_out) {
  saving::Record::Map entries;
  saving::Fields<Fit>::each(fit, [&](const char* name, const auto& member) {
    if (std::ranges::find(left_out, name) != left_out.end()) return;
    entries.emplace_back(name, saving::to_record(member));
  });
  return {std::move(entries)};
}

// A matrix without columns takes no room in a file, so it may claim any number of rows. Copying
// that many would never end.
void require_matrices_have_columns(const saving::Record& record);

// A tree is saved as its rows.
saving::Record saved_tree(const RowTree& tree);
RowTree restore_tree(const saving::Record& saved, const Execution& execution);

}  // namespace leaveout::conformal
