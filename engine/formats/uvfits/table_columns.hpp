#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "engine/formats/uvfits/group_layout.hpp"

namespace uvsplat {

struct TableVersion {
  int version = 1;
  int hdu = 0;
};

/// The extensions of one name, from the lowest version to the highest.
std::vector<TableVersion> find_tables(FitsReader& file, std::string_view name);

/// A column of plain numbers, as a binary table stores it.
struct StoredColumn {
  int number = 0;  ///< From 1.
  std::string name;
  RowNumbers numbers;
  double zero = 0;
};

/// Of the present table. Each lies within its rows.
std::vector<StoredColumn> read_stored_columns(const FitsReader& file);

/// Numbers, bits or logicals of many rows of the present table, read at once. A column that is
/// absent has no elements.
class NumberColumn {
 public:
  NumberColumn(const FitsReader& file, const std::string& name, std::int64_t first_row,
               std::int64_t rows);
  NumberColumn(const FitsReader& file, const std::string& name)
      : NumberColumn(file, name, 0, file.rows()) {}

  std::size_t width() const { return width_; }
  /// Rows count from the first that was read.
  double at(std::size_t row, std::size_t element = 0, double fallback = 0) const {
    return element < width_ ? values_[row * width_ + element] : fallback;
  }
  /// Zero for anything but a positive number that an int holds.
  int index_at(std::size_t row, std::size_t element = 0) const;

 private:
  std::size_t width_ = 0;
  std::vector<double> values_;
};

}  // namespace uvsplat
