#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include <casacore/tables/Tables/ArrayColumn.h>
#include <casacore/tables/Tables/Table.h>

#include "engine/formats/datasets/dataset.hpp"
#include "engine/formats/ms/tile_reader.hpp"

namespace uvsplat {

/// Reads the array columns of a Measurement Set's main table, in bulk and straight into a block.
class CellColumns {
 public:
  CellColumns(std::filesystem::path path, const casacore::Table& main,
              const std::string& data_column);

  bool has_weight_spectrum(std::uint64_t row) const;
  void read(std::span<const std::uint64_t> rows, const CellRequest& request, VisBlock& block);
  /// The column must be the same in every call.
  void subtract_model(const std::string& column, const CellRequest& request, VisBlock& block);

 private:
  /// Reads cells of `shape`, or the given channels of each, to `target`.
  template <class T>
  void read_column(const casacore::ArrayColumn<T>& column, std::span<const std::uint64_t> rows,
                   const casacore::IPosition& shape, IndexRange channels, T* target);
  void check_shape(const casacore::TableColumn& column, std::uint64_t row,
                   const casacore::IPosition& shape) const;
  void attach_model(const std::string& name);
  void read_weights(std::span<const std::uint64_t> rows, const CellRequest& request, float* target);
  void spread_row_weights(std::span<const std::uint64_t> rows, const CellRequest& request,
                          float* target);

  std::filesystem::path path_;
  casacore::Table main_;
  casacore::ArrayColumn<double> uvw_;
  casacore::ArrayColumn<casacore::Complex> data_;
  casacore::ArrayColumn<bool> flag_;
  casacore::ArrayColumn<float> weight_;
  casacore::ArrayColumn<float> weight_spectrum_;  ///< May be null.
  bool spectrum_always_defined_ = false;
  std::vector<float> row_weights_;
  casacore::ArrayColumn<casacore::Complex> model_;  ///< Null until it is first subtracted.
  BulkVector<Complex> model_values_;
  std::map<const casacore::TableColumn*, TileReader> tile_readers_;
};

}  // namespace uvsplat
