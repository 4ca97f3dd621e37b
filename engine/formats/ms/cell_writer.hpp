#pragma once

#include <memory>
#include <span>
#include <vector>

#include <casacore/casa/Arrays/Array.h>

#include "engine/formats/datasets/input.hpp"
#include "engine/formats/ms/model_cells.hpp"
#include "engine/formats/ms/set_parts.hpp"

namespace uvsplat {

/// Puts a set's predicted cells into the parts that store them.
class CellWriter {
 public:
  /// `locks` and `strategies` are for each part. The first three must outlive it.
  CellWriter(Input& input, const SetParts& parts,
             const std::vector<std::unique_ptr<WriteLock>>& locks,
             std::vector<CellStrategy> strategies);

  void write(const ModelCells& cells);
  void commit();

 private:
  /// `rows` are the table's, and `indices` their places among the cells.
  void write_batch(casacore::Table& table, std::span<const std::uint64_t> rows,
                   const ModelCells& cells, std::span<const std::size_t> indices);
  /// Brings the rows at `indices` up to date, in the set's own conventions.
  void update_stored(const ModelCells& cells, std::span<const std::size_t> indices,
                     std::span<Complex> values);

  Input& input_;
  const SetParts& parts_;
  const std::vector<std::unique_ptr<WriteLock>>& locks_;
  std::vector<CellStrategy> strategies_;
  std::vector<std::unique_ptr<CellUpdate>> updates_;  ///< Null for a part not yet written.
  casacore::Array<casacore::Complex> batch_;
};

}  // namespace uvsplat
