#pragma once

#include <cstddef>
#include <tuple>

// For what a VisBlock and a SampleChunk both say of each row.

namespace uvsplat {

/// Leaves out the source rows, which a chunk need not have.
void resize_row_labels(auto& labels, std::size_t rows) {
  labels.uvw_m.resize(rows);
  labels.time_s.resize(rows);
  labels.antenna1.resize(rows);
  labels.antenna2.resize(rows);
}

void copy_row_label(const auto& from, std::size_t row, auto& to, std::size_t place) {
  to.uvw_m[place] = from.uvw_m[row];
  to.time_s[place] = from.time_s[row];
  to.antenna1[place] = from.antenna1[row];
  to.antenna2[place] = from.antenna2[row];
  if (!to.source_row.empty()) to.source_row[place] = from.source_row[row];
}

void copy_row_labels(const auto& from, auto& to) {
  std::tie(to.uvw_m, to.time_s, to.antenna1, to.antenna2, to.source_row) =
      std::tie(from.uvw_m, from.time_s, from.antenna1, from.antenna2, from.source_row);
}

}  // namespace uvsplat
