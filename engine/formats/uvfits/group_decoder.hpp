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

/// One of these numbers, times their scale, in the group that starts at `group`.
double decode_number(const RowNumbers& numbers, const std::byte* group, std::size_t index = 0);

/// So that they stay in the first-level cache while one parameter after another is decoded.
inline constexpr std::size_t max_run_groups = 256;

/// The starts of up to so many groups. They are decoded together, which is several times as fast.
using Groups = std::span<const std::byte* const>;

void decode_labels(const GroupLayout& layout, Groups groups, std::span<GroupLabels> labels);
/// UU, VV and WW as they are stored, times the speed of light.
void decode_baselines_m(const GroupLayout& layout, Groups groups, std::span<Uvw> baselines);

/// For each requested channel and needed correlation, the index of its real part among a group's
/// numbers.
std::vector<std::size_t> element_indices(const GroupLayout& layout, const CellRequest& request);

/// Fills rows of `block`, from `first_row` on, with the elements at `indices` of each group.
void decode_cells(const GroupLayout& layout, std::span<const std::size_t> indices, Groups groups,
                  std::size_t first_row, VisBlock& block);

/// Gives a decoded row of `block` the weights and the scale that a table keeps in other columns.
void apply_row_columns(const GroupLayout& layout, IndexRange channels, const std::byte* group,
                       std::size_t row, VisBlock& block);

}  // namespace uvsplat
