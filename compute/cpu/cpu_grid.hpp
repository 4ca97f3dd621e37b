#pragma once

#include <complex>
#include <vector>

#include "engine/core/parallel.hpp"
#include "engine/ops/gridder.hpp"

namespace uvsplat::cpu {

/// A grid in host memory: a row for each u and a column for each v in `cells`.
template <class Real>
class CpuGrid final : public Grid {
 public:
  CpuGrid(const CellBox& cells, int slots)
      : cells_(cells), slots_(slots, BulkVector<std::complex<Real>>()) {
    for (auto& slot : slots_)
      slot.resize(static_cast<std::size_t>(cells.u.size()) * cells.v.size());
  }

  std::complex<Real>* at(int slot, int u, int v) { return &slots_[slot][index(u, v)]; }
  const std::complex<Real>* at(int slot, int u, int v) const { return &slots_[slot][index(u, v)]; }
  std::size_t pitch() const { return cells_.v.size(); }
  void clear(int slot, const CellBox& cells) {
    parallel_blocks(cells.u.size(), 64, [&](std::size_t first, std::size_t end) {
      for (auto row = static_cast<int>(first); row < static_cast<int>(end); ++row)
        std::fill_n(at(slot, cells.u.begin + row, cells.v.begin), cells.v.size(), 0);
    });
  }

 private:
  std::size_t index(int u, int v) const {
    return (u - cells_.u.begin) * pitch() + (v - cells_.v.begin);
  }

  CellBox cells_;
  std::vector<BulkVector<std::complex<Real>>> slots_;
};

}  // namespace uvsplat::cpu
