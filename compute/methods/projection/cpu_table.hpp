#pragma once

#include "compute/methods/projection/convolver.hpp"

namespace uvsplat::projection {

/// A set's kernels in host memory, made with FFTW. A block holds one quadrant's cells for one phase
/// along u and one along v, so a sample reads a few blocks from end to end.
class CpuTable final : public KernelTable {
 public:
  CpuTable(const ProjectionPlan& plan, const KernelSet& set, std::span<const ScreenPoint> screen,
           const RunContext& context);

  /// Half a kernel along one axis, at phase / oversampling + 0, 1, 2 … cells from its centre.
  struct Half {
    int side = 0;  ///< 0 ahead of the centre, and 1 behind it.
    int phase = 0;
  };

  /// It has a row for each cell along u.
  const Complex* block(int plane, Half u, Half v) const { return &entries_[offset(plane, u, v)]; }

 private:
  std::size_t offset(int plane, Half u, Half v) const {
    const std::size_t halves = static_cast<std::size_t>(sides_) * phases_;
    const auto number = [&](Half half) {
      return (half.side & (sides_ - 1)) * phases_ + half.phase;
    };
    return ((plane * halves + number(u)) * halves + number(v)) * block_entries_;
  }

  int sides_;
  int phases_;
  std::size_t block_entries_;
  BulkVector<Complex> entries_;
};

}  // namespace uvsplat::projection
