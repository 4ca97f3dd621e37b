#pragma once

#include <vector>

#include "engine/gpu/buffer.hpp"
#include "engine/ops/gridder.hpp"

namespace uvsplat::gpu {

/// The size of a row of complex floats, padded so that a binding can start at any row.
constexpr std::size_t padded_row_bytes(std::size_t columns) {
  return (columns * sizeof(Complex) + binding_alignment - 1) / binding_alignment *
         binding_alignment;
}

/// A grid in device buffers: a row for each u and a column for each v in `cells`.
class DeviceGrid final : public Grid {
 public:
  DeviceGrid(Device& device, const CellBox& cells, int slots)
      : cells_(cells), row_bytes_(padded_row_bytes(cells.v.size())) {
    for (int i = 0; i < slots; ++i) slots_.emplace_back(device, cells.u.size() * row_bytes_);
  }

  /// Cells from one row to the next.
  int pitch() const { return static_cast<int>(row_bytes_ / sizeof(Complex)); }
  int column(int v) const { return v - cells_.v.begin; }
  BufferRange rows(int slot, IndexRange u) const {
    return slots_.at(slot).range((u.begin - cells_.u.begin) * row_bytes_, u.size() * row_bytes_);
  }

 private:
  CellBox cells_;
  std::size_t row_bytes_;
  std::vector<Buffer> slots_;
};

}  // namespace uvsplat::gpu
