#pragma once

#include <cstddef>
#include <span>

#include "engine/io/dataset.hpp"
#include "engine/io/uvfits/group_layout.hpp"

namespace uvsplat {

/// The value of a parameter in the group that starts at `group`.
double decode_parameter(const GroupLayout& layout, const GroupParameter& parameter,
                        const std::byte* group);

/// For each requested channel and hand, the index of its real part among a group's numbers.
std::vector<std::size_t> element_indices(const GroupLayout& layout, const CellRequest& request);

/// Fills one row of `cells` with the baseline and the elements at `indices`.
void decode_cells(const GroupLayout& layout, std::span<const std::size_t> indices,
                  const std::byte* group, std::size_t row, Cells& cells);

}  // namespace uvsplat
