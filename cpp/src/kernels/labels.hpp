// Comparisons of a matrix of predicted labels, in the labels' own width.
#pragma once

#include <cstdint>

#include "kernels/dispatch.hpp"

namespace leaveout::kernels {

template <class Label>
struct LabelLoops {
  // matches[h] += weight·(row[h] == label), and range = {least, greatest} takes in the row.
  void (*match)(const Label* row, Index size, Label label, std::uint8_t weight,
                std::uint8_t* matches, Label* range);
  // For eight rows: bit r of marks[h] says whether rows[r·stride + h] == label.
  void (*mark)(const Label* rows, Index stride, Index size, Label label, std::uint8_t* marks);
};

// The loops for every type of label. Bind the table to a LabelLoops<Label> reference to pick one.
struct Labels : LabelLoops<std::int8_t>,
                LabelLoops<std::uint8_t>,
                LabelLoops<std::int16_t>,
                LabelLoops<std::int32_t>,
                LabelLoops<std::int64_t> {};

LEAVEOUT_KERNELS(Labels, labels)

}  // namespace leaveout::kernels
