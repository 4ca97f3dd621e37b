#pragma once

namespace uvsplat::projection {

/// Tables whose shape is given, whatever that costs: for benchmarks.
struct FixedTables {
  int width = 0;     ///< Of every kernel, or 0 to let each take what it needs.
  int w_planes = 0;  ///< From w = 0 up, or 0 to plan them.
};

}  // namespace uvsplat::projection
