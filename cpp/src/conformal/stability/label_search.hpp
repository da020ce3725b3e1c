// Finds the hull of a set of labels that is known only by trying them one at a time.
#pragma once

#include <functional>

namespace leaveout::conformal {

struct Hull {
  double lower;
  double upper;
};

// `radius` is a guess, above 0, of the half width about `center`; infinity gives the whole line.
// Each finite end is a rejected label. If no trial is kept, both ends are `center`.
Hull search_labels(const std::function<bool(double label)>& keeps, double center, double radius);

}  // namespace leaveout::conformal
