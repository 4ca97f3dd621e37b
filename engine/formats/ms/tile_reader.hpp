#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <casacore/tables/Tables/Table.h>
#include <casacore/tables/Tables/TableColumn.h>

#include "engine/core/index_range.hpp"

namespace casacore {
class BucketFile;
class TiledStMan;
}  // namespace casacore

namespace uvsplat {

/// Reads a tiled column's file straight into the caller's array, where each tile holds whole cells.
/// casacore would copy every tile through its cache, and look up each row several times.
class TileReader {
 public:
  explicit TileReader(const casacore::TableColumn& column);

  /// Reads some channels of cells of `shape`, or all of a cell with one axis. Returns false if any
  /// of the rows is stored otherwise. casacore's exceptions pass through.
  bool read(std::span<const std::uint64_t> rows, const casacore::IPosition& shape,
            IndexRange channels, void* target);

 private:
  /// Wanted values that lie together. Flags are stored as bits, so places are counted in those.
  struct Extent {
    casacore::BucketFile* file = nullptr;
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
  };

  bool locate(std::span<const std::uint64_t> rows, const casacore::IPosition& shape,
              IndexRange channels);
  /// With one system call. Returns the end of what it filled.
  std::byte* read_together(std::span<const Extent> extents, std::byte* target);

  casacore::Table table_;
  casacore::TiledStMan* manager_ = nullptr;  ///< Null for a column that it cannot read.
  bool has_one_cube_ = false;
  std::uint64_t value_bits_ = 0;
  std::vector<Extent> extents_;
  std::vector<std::byte> buffer_;
};

}  // namespace uvsplat
