#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <casacore/casa/Arrays/Slicer.h>
#include <casacore/casa/Arrays/Vector.h>
#include <casacore/tables/Tables/ArrayColumn.h>
#include <casacore/tables/Tables/ScalarColumn.h>
#include <casacore/tables/Tables/Table.h>
#include <casacore/tables/Tables/TableDesc.h>

// Cells of subtables, with their units and frames. casacore's exceptions pass through.

namespace uvsplat {

/// Zero where the column is missing.
template <class T>
T optional_cell(const casacore::Table& table, const std::string& column, std::size_t row) {
  return table.tableDesc().isColumn(column) ? casacore::ScalarColumn<T>(table, column)(row) : T();
}

template <class T>
T scalar_cell(const casacore::Table& table, const std::string& column, std::size_t row) {
  return casacore::ScalarColumn<T>(table, column)(row);
}

template <class T>
void read_scalars(const casacore::Table& table, const std::string& column, std::size_t first,
                  std::size_t count, T* target) {
  const casacore::IPosition length{static_cast<ssize_t>(count)};
  casacore::Vector<T> view(length, target, casacore::SHARE);
  const casacore::Slicer range(casacore::IPosition{static_cast<ssize_t>(first)}, length);
  casacore::ScalarColumn<T>(table, column).getColumnRange(range, view);
}

template <class T>
std::vector<T> scalar_cells(const casacore::Table& table, const std::string& column,
                            std::size_t first, std::size_t count) {
  std::vector<T> cells(count);
  read_scalars(table, column, first, count, cells.data());
  return cells;
}

/// Empty where the column or the cell is missing, as is the next.
template <class T>
std::vector<T> array_cell(const casacore::Table& table, const std::string& column,
                          std::size_t row) {
  if (row >= table.nrow() || !table.tableDesc().isColumn(column)) return {};
  const casacore::ArrayColumn<T> cells(table, column);
  return cells.isDefined(row) ? cells(row).tovector() : std::vector<T>();
}

std::string text_cell(const casacore::Table& table, const std::string& column, std::size_t row);

std::string name_of_code(std::span<const std::string_view> names, int code);

/// casacore's name for a cell's frame. `standard` lists the names by their codes.
std::string frame_of(const casacore::Table& table, const std::string& column, std::size_t row,
                     std::span<const std::string_view> standard);
std::string direction_frame_of(const casacore::Table& table, const std::string& column,
                               std::size_t row);

/// What to multiply a column by for radians or hertz.
double unit_of(const casacore::Table& table, const std::string& column);

/// A cell of FIELD or POINTING: two angles, each a polynomial in time.
struct DirectionCell {
  /// `origin` is the column of the time that the polynomials count from.
  DirectionCell(const casacore::Table& table, const std::string& column, std::size_t row,
                const std::string& origin);

  /// Whether it is missing, or holds only the zeros that writers leave.
  bool is_unset() const;
  bool moves() const;
  /// The longitude and the latitude.
  std::pair<double, double> at(double time_s) const;

  std::vector<double> terms;  ///< In radians and seconds, by power and then by angle.
  double origin_s = 0;
  std::string frame;
};

}  // namespace uvsplat
