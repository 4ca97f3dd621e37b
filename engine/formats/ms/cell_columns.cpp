#include "engine/formats/ms/cell_columns.hpp"

#include <algorithm>
#include <utility>

#include <casacore/casa/Arrays/Slicer.h>
#include <casacore/casa/Arrays/Vector.h>
#include <casacore/tables/Tables/ColumnDesc.h>
#include <casacore/tables/Tables/RefRows.h>
#include <casacore/tables/Tables/TableDesc.h>
#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/formats/ms/storage.hpp"
#include "engine/formats/ms/unfinished_mark.hpp"

namespace uvsplat {
namespace {

using casacore::IPosition;

/// As ranges, which storage managers read faster than lists.
casacore::RefRows to_ranges(std::span<const std::uint64_t> rows) {
  if (rows.back() - rows.front() + 1 == rows.size()) return {rows.front(), rows.back()};
  std::vector<casacore::rownr_t> triples;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i == 0 || rows[i] != rows[i - 1] + 1) triples.insert(triples.end(), {rows[i], rows[i], 1});
    triples[triples.size() - 2] = rows[i];
  }
  return {casacore::Vector<casacore::rownr_t>(triples), true};
}

}  // namespace

CellColumns::CellColumns(std::filesystem::path path, const casacore::Table& main,
                         const std::string& data_column)
    : path_(std::move(path)),
      main_(main),
      uvw_(main, "UVW"),
      data_(main, data_column),
      flag_(main, "FLAG"),
      weight_(main, "WEIGHT") {
  std::vector<std::string> columns{data_column, "FLAG"};
  if (main.tableDesc().isColumn("WEIGHT_SPECTRUM")) {
    weight_spectrum_.attach(main, columns.emplace_back("WEIGHT_SPECTRUM"));
    spectrum_always_defined_ = tiles_cover_all_rows(main, columns.back());
  }
  for (const std::string& column : columns) {
    tune_cache(main, column);
    check_dysco_complete(path_, main, column);
  }
}

bool CellColumns::has_weight_spectrum(std::uint64_t row) const {
  return spectrum_always_defined_ ||
         (!weight_spectrum_.isNull() && weight_spectrum_.hasContent(row));
}

void CellColumns::read(std::span<const std::uint64_t> rows, const CellRequest& request,
                       VisBlock& block) {
  static_assert(sizeof(Uvw) == 3 * sizeof(double) && sizeof(bool) == sizeof(std::uint8_t));
  request.prepare(block, rows, request.cell_correlations);
  const IPosition shape{request.cell_correlations, request.cell_channels};
  read_column(uvw_, rows, IPosition{3}, {}, reinterpret_cast<double*>(block.uvw_m.data()));
  read_column(data_, rows, shape, request.channels, block.value.data());
  read_column(flag_, rows, shape, request.channels, reinterpret_cast<bool*>(block.flag.data()));
  read_weights(rows, request, block.weight.data());
}

void CellColumns::subtract_model(const std::string& column, const CellRequest& request,
                                 VisBlock& block) {
  if (model_.isNull()) attach_model(column);
  model_values_.resize(block.value.size());
  read_column(model_, block.source_row, IPosition{request.cell_correlations, request.cell_channels},
              request.channels, model_values_.data());
  for (std::size_t i = 0; i < block.value.size(); ++i) block.value[i] -= model_values_[i];
}

void CellColumns::attach_model(const std::string& name) {
  if (!main_.tableDesc().isColumn(name) ||
      main_.tableDesc().columnDesc(name).dataType() != casacore::TpComplex) {
    reject_input(
        path_, fmt::format("has no complex {} column to subtract; write one with 'uvsplat predict'",
                           name));
  }
  check_model_finished(path_, main_, name);
  model_.attach(main_, name);
  tune_cache(main_, name);
  check_dysco_complete(path_, main_, name);
}

template <class T>
void CellColumns::read_column(const casacore::ArrayColumn<T>& column,
                              std::span<const std::uint64_t> rows, const IPosition& shape,
                              IndexRange channels, T* target) {
  try {
    check_shape(column, rows.front(), shape);
    TileReader& tiles = tile_readers_.try_emplace(&column, column).first->second;
    if (tiles.read(rows, shape, channels, target)) return;
    const bool whole = shape.size() == 1 || channels.size() == shape[1];
    const IPosition part = whole ? shape : IPosition{shape[0], channels.size()};
    casacore::Array<T> view(part.concatenate(IPosition{static_cast<ssize_t>(rows.size())}), target,
                            casacore::SHARE);
    if (whole) {
      column.getColumnCells(to_ranges(rows), view);
    } else {
      column.getColumnCells(to_ranges(rows), casacore::Slicer(IPosition{0, channels.begin}, part),
                            view);
    }
  } catch (const casacore::AipsError& error) {
    for (const std::uint64_t row : rows) check_shape(column, row, shape);
    throw DamagedInput(
        path_,
        fmt::format("cannot read the column {} near row {}, so its file is cut short or "
                    "damaged ({}); copy the set again",
                    column.columnDesc().name().c_str(), rows.front(), printable(error.what())));
  }
}

void CellColumns::check_shape(const casacore::TableColumn& column, std::uint64_t row,
                              const IPosition& shape) const {
  const std::string& name = column.columnDesc().name();
  if (!column.isDefined(row)) {
    const bool is_data = &column == &data_;
    reject_input(path_,
                 fmt::format("the column {} is empty in row {}; {}", name, row,
                             is_data ? "choose another with --data-column" : "repair the set"));
  }
  if (!column.shape(row).isEqual(shape)) {
    reject_input(path_, fmt::format("the column {} has the shape {} in row {}, where the data "
                                    "description implies {}; repair the set",
                                    name, column.shape(row).toString(), row, shape.toString()));
  }
}

void CellColumns::read_weights(std::span<const std::uint64_t> rows, const CellRequest& request,
                               float* target) {
  // Sets that were joined from several can have spectra in some rows only.
  while (!rows.empty()) {
    const bool spectrum = has_weight_spectrum(rows.front());
    std::size_t count = 1;
    while (count < rows.size() && has_weight_spectrum(rows[count]) == spectrum) ++count;
    if (spectrum) {
      read_column(weight_spectrum_, rows.first(count),
                  IPosition{request.cell_correlations, request.cell_channels}, request.channels,
                  target);
    } else {
      spread_row_weights(rows.first(count), request, target);
    }
    target += count * request.channels.size() * request.cell_correlations;
    rows = rows.subspan(count);
  }
}

void CellColumns::spread_row_weights(std::span<const std::uint64_t> rows,
                                     const CellRequest& request, float* target) {
  const std::size_t correlations = request.cell_correlations;
  row_weights_.resize(rows.size() * correlations);
  read_column(weight_, rows, IPosition{request.cell_correlations}, {}, row_weights_.data());
  const std::size_t cell_size = request.channels.size() * correlations;
  for (std::size_t row = 0; row < rows.size(); ++row, target += cell_size) {
    for (int hand = 0; hand < request.needed_correlations; ++hand) {
      const float weight = row_weights_[row * correlations + hand];
      for (std::size_t i = hand; i < cell_size; i += correlations) target[i] = weight;
    }
  }
}

}  // namespace uvsplat
