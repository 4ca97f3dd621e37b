#pragma once

#include <cstddef>
#include <span>

#include "engine/formats/datasets/dataset.hpp"
#include "engine/formats/uvfits/group_layout.hpp"

namespace uvsplat {

/// Whose a group is, by the file's own numbers, which count from 1.
struct GroupLabels {
  int antenna1 = 0;
  int antenna2 = 0;
  int subarray = 1;
  int source = 0;  ///< This and the next are zero where the file has no such parameter.
  int tuning = 0;
  double time_s = 0;
};

/// The value of a parameter in the group that starts at `group`.
double decode_parameter(const GroupLayout& layout, const GroupParameter& parameter,
                        const std::byte* group);

GroupLabels decode_labels(const GroupLayout& layout, const std::byte* group);
/// UU, VV and WW as they are stored, times the speed of light.
Uvw decode_baseline_m(const GroupLayout& layout, const std::byte* group);

/// For each requested channel and needed correlation, the index of its real part among a group's
/// numbers.
std::vector<std::size_t> element_indices(const GroupLayout& layout, const CellRequest& request);

/// Fills one row of `block` with the elements at `indices`.
void decode_cells(const GroupLayout& layout, std::span<const std::size_t> indices,
                  const std::byte* group, std::size_t row, VisBlock& block);

}  // namespace uvsplat
