#include "engine/formats/ms/tile_reader.hpp"

#include <algorithm>
#include <bit>

#include <casacore/casa/Exceptions/Error.h>
#include <casacore/casa/IO/BucketFile.h>
#include <casacore/casa/OS/Conversion.h>
#include <casacore/casa/Utilities/ValType.h>
#include <casacore/tables/DataMan/TSMCube.h>
#include <casacore/tables/DataMan/TSMFile.h>
#include <casacore/tables/DataMan/TiledStMan.h>
#include <casacore/tables/Tables/ColumnDesc.h>

#include "engine/formats/ms/storage.hpp"

namespace uvsplat {
namespace {

/// Reading past this much that is not wanted is cheaper than another system call.
constexpr std::uint64_t max_gap_bits = 8 << 13;
/// Of extents that are read together, and then copied apart.
constexpr std::uint64_t max_joined_bits = 8 << 17;

/// casacore tells only derived classes where a hypercube's tiles are.
struct CubePlace : casacore::TSMCube {
  static casacore::BucketFile* file(const TSMCube& cube) {
    return (cube.*&CubePlace::filePtr_p)->bucketFile();
  }
  static std::uint64_t offset(const TSMCube& cube) { return cube.*&CubePlace::fileOffset_p; }
};

/// A hypercube's last axis counts its cells.
bool tiles_hold_whole_cells(const casacore::TSMCube& cube, const casacore::IPosition& cell) {
  const auto stacks_cells = [&](const casacore::IPosition& shape) {
    return shape.size() == cell.size() + 1 && shape.last() > 0 &&
           std::equal(cell.begin(), cell.end(), shape.begin());
  };
  return stacks_cells(cube.cubeShape()) && stacks_cells(cube.tileShape());
}

void read_bytes(casacore::BucketFile& file, std::uint64_t offset, std::span<std::byte> bytes) {
  constexpr std::size_t max_bytes = 1 << 30;
  file.open();
  file.seek(static_cast<casacore::Int64>(offset));
  while (!bytes.empty()) {
    const auto count = static_cast<unsigned>(std::min(bytes.size(), max_bytes));
    if (file.read(bytes.data(), count) != count) throw casacore::AipsError("a tile is missing");
    bytes = bytes.subspan(count);
  }
}

}  // namespace

TileReader::TileReader(const casacore::TableColumn& column) : table_(column.table()) {
  const casacore::ColumnDesc& description = column.columnDesc();
  const std::string type = manager_of(table_, description.name());
  if (!is_tiled(type) || std::endian::native != std::endian::little) return;
  auto* manager =
      dynamic_cast<casacore::TiledStMan*>(table_.findDataManager(description.name(), true));
  if (manager == nullptr || manager->ncolumn() != 1 || manager->asBigEndian()) return;
  manager_ = manager;
  has_one_cube_ = type == "TiledColumnStMan";
  value_bits_ = description.dataType() == casacore::TpBool
                    ? 1
                    : 8 * casacore::ValType::getTypeSize(description.dataType());
}

bool TileReader::read(std::span<const std::uint64_t> rows, const casacore::IPosition& shape,
                      IndexRange channels, void* target) {
  // Another part of this process may have written cells that are still in casacore's cache.
  if (manager_ == nullptr || table_.isWritable() || !locate(rows, shape, channels)) return false;
  auto* next = static_cast<std::byte*>(target);
  for (std::span<const Extent> left = extents_; !left.empty();) {
    const auto joins = [&](const Extent& before, const Extent& after) {
      return after.file == before.file && after.begin >= before.end &&
             after.begin - before.end <= max_gap_bits &&
             after.end - left.front().begin <= max_joined_bits;
    };
    std::size_t count = 1;
    while (count < left.size() && joins(left[count - 1], left[count])) ++count;
    next = read_together(left.first(count), next);
    left = left.subspan(count);
  }
  return true;
}

bool TileReader::locate(std::span<const std::uint64_t> rows, const casacore::IPosition& shape,
                        IndexRange channels) {
  const std::uint64_t channel_bits = value_bits_ * shape[0];
  const std::uint64_t cell_bits = value_bits_ * shape.product();
  if (shape.size() == 1) channels = {0, 1};
  extents_.clear();
  casacore::IPosition position;
  const casacore::TSMCube* cube = nullptr;
  for (const std::uint64_t row : rows) {
    if (cube == nullptr || !has_one_cube_) {
      const casacore::TSMCube* own = manager_->getHypercube(row, position);
      if (own != cube && !tiles_hold_whole_cells(*own, shape)) return false;
      cube = own;
    }
    const std::uint64_t cell = has_one_cube_ ? row : position.last();
    if (cell >= static_cast<std::uint64_t>(cube->cubeShape().last())) return false;
    const std::uint64_t tile_cells = cube->tileShape().last();
    const std::uint64_t tile = CubePlace::offset(*cube) + cell / tile_cells * cube->bucketSize();
    const std::uint64_t start = 8 * tile + cell % tile_cells * cell_bits;
    const Extent extent{CubePlace::file(*cube), start + channels.begin * channel_bits,
                        start + channels.end * channel_bits};
    if (!extents_.empty() && extents_.back().file == extent.file &&
        extents_.back().end == extent.begin) {
      extents_.back().end = extent.end;
    } else {
      extents_.push_back(extent);
    }
  }
  return true;
}

std::byte* TileReader::read_together(std::span<const Extent> extents, std::byte* target) {
  const std::uint64_t first_byte = extents.front().begin / 8;
  const std::size_t bytes = (extents.back().end + 7) / 8 - first_byte;
  if (extents.size() == 1 && value_bits_ > 1) {
    read_bytes(*extents.front().file, first_byte, {target, bytes});
    return target + bytes;
  }
  buffer_.resize(std::max(buffer_.size(), bytes));
  read_bytes(*extents.front().file, first_byte, {buffer_.data(), bytes});
  for (const Extent& extent : extents) {
    const std::byte* source = &buffer_[extent.begin / 8 - first_byte];
    const std::size_t bits = extent.end - extent.begin;
    if (value_bits_ > 1) {
      target = std::copy_n(source, bits / 8, target);
      continue;
    }
    if (const std::size_t skipped = extent.begin % 8; skipped > 0) {
      casacore::Conversion::bitToBool(target, source, skipped, bits);
    } else {
      casacore::Conversion::bitToBool(target, source, bits);  // A byte at a time.
    }
    target += bits;
  }
  return target;
}

}  // namespace uvsplat
