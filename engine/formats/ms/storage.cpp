#include "engine/formats/ms/storage.hpp"

#include <algorithm>
#include <array>
#include <span>

#include <casacore/casa/Arrays/IPosition.h>
#include <casacore/casa/Containers/Record.h>
#include <casacore/tables/DataMan/DataManager.h>
#include <casacore/tables/DataMan/StandardStManAccessor.h>
#include <casacore/tables/DataMan/TiledStManAccessor.h>
#include <fmt/core.h>

#include "engine/core/byte_order.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/formats/input_file.hpp"

namespace uvsplat {
namespace {

using casacore::IPosition;

/// A cell may span many tiles, each of which serves many batches of rows. casacore would keep one
/// tile, and read them all again for each batch.
void cache_tiles_of_a_cell(const casacore::Table& main, const std::string& column) {
  casacore::ROTiledStManAccessor tiles(main, column, true);
  for (unsigned cube = 0; cube < tiles.nhypercubes(); ++cube) {
    const IPosition& shape = tiles.getHypercubeShape(cube);
    const IPosition& tile = tiles.getTileShape(cube);
    if (shape.empty() || tile.product() == 0) continue;
    unsigned count = 1;
    for (std::size_t axis = 0; axis + 1 < shape.size(); ++axis) {
      count *= (shape[axis] + tile[axis] - 1) / tile[axis];
    }
    tiles.setHypercubeCacheSize(cube, count);
  }
}

/// The standard manager keeps many columns in each bucket, and would read every bucket again for
/// each column.
void cache_all_buckets(const casacore::Table& main, const std::string& column) {
  constexpr std::uintmax_t max_bytes = 32 << 20;
  std::error_code ignored;
  const casacore::DataManager& manager = *main.findDataManager(column, true);
  const std::uintmax_t bytes = std::filesystem::file_size(manager.fileName().c_str(), ignored);
  if (bytes > max_bytes || static_cast<double>(bytes) > MemoryLimit::cache_bytes()) return;
  const int bucket_bytes = std::max(manager.dataManagerSpec().asInt("BUCKETSIZE"), 128);
  casacore::ROStandardStManAccessor(main, column, true).setCacheSize(bytes / bucket_bytes + 2);
}

template <std::size_t Count>
std::array<std::uint32_t, Count> read_words(const InputFile& file, std::uint64_t offset) {
  std::array<std::uint32_t, Count> words{};
  file.read(offset, std::as_writable_bytes(std::span(words)));
  for (std::uint32_t& word : words) word = little_endian(word);
  return words;
}

}  // namespace

std::string manager_of(const casacore::Table& main, const std::string& column) {
  if (!main.isRootTable() || main.getPartNames().size() != 1) return {};
  return main.findDataManager(column, true)->dataManagerType();
}

bool is_tiled(const std::string& manager) {
  return manager == "TiledShapeStMan" || manager == "TiledColumnStMan";
}

void tune_cache(const casacore::Table& main, const std::string& column) {
  const std::string manager = manager_of(main, column);
  if (is_tiled(manager)) cache_tiles_of_a_cell(main, column);
  if (manager == "StandardStMan") cache_all_buckets(main, column);
}

bool tiles_cover_all_rows(const casacore::Table& main, const std::string& column) {
  if (!is_tiled(manager_of(main, column))) return false;
  const casacore::ROTiledStManAccessor tiles(main, column, true);
  std::uint64_t cells = 0;
  for (unsigned cube = 0; cube < tiles.nhypercubes(); ++cube) {
    const IPosition& shape = tiles.getHypercubeShape(cube);
    if (shape.product() > 0) cells += shape.last();
  }
  return cells == main.nrow();
}

void check_dysco_complete(const std::filesystem::path& path, const casacore::Table& main,
                          const std::string& column) {
  if (manager_of(main, column) != "DyscoStMan") return;
  const InputFile file(main.findDataManager(column, true)->fileName().c_str());
  const auto [header_bytes, column_offset, columns, name_bytes] = read_words<4>(file, 0);
  const auto [block_rows, antennas, block_bytes] =
      read_words<3>(file, 16 + std::uint64_t{name_bytes});
  if (block_rows == 0 || file.size() >= header_bytes + main.nrow() / block_rows * block_bytes)
    return;
  reject_input(path, fmt::format("the Dysco file of the column {} is cut short; copy the set again",
                                 column));
}

}  // namespace uvsplat
