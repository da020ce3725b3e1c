#include "kernels/labels.hpp"

namespace leaveout::kernels::LEAVEOUT_LEVEL {
namespace {

template <class Label>
void match(const Label* __restrict row, Index size, Label label, std::uint8_t weight,
           std::uint8_t* __restrict matches, Label* range) {
  Label low = range[0];
  Label high = range[1];
  for (Index h = 0; h < size; ++h) {
    const Label vote = row[h];
    matches[h] += vote == label ? weight : std::uint8_t{0};
    low = vote < low ? vote : low;
    high = vote > high ? vote : high;
  }
  range[0] = low;
  range[1] = high;
}

template <class Label>
void mark(const Label* __restrict rows, Index stride, Index size, Label label,
          std::uint8_t* __restrict marks) {
  for (Index h = 0; h < size; ++h) {
    std::uint8_t bits = 0;
    for (int r = 7; r >= 0; --r) bits = bits + bits + (rows[r * stride + h] == label);
    marks[h] = bits;
  }
}

template <class Label>
constexpr LabelLoops<Label> kLoops = {match<Label>, mark<Label>};

}  // namespace

const Labels labels = {kLoops<std::int8_t>, kLoops<std::uint8_t>, kLoops<std::int16_t>,
                       kLoops<std::int32_t>, kLoops<std::int64_t>};

}  // namespace leaveout::kernels::LEAVEOUT_LEVEL
