#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <casacore/tables/Tables/Table.h>

namespace uvsplat {

/// The table.dat of a table that stores no cells: a reference to some rows and columns of one
/// table, or a concatenation of several, such as a Multi-MS.
struct TableView {
  bool is_reference = false;
  std::vector<std::filesystem::path> parts;

  // Of a concatenation.
  std::vector<std::string> joined_subtables;

  // Of a reference.
  std::string stored_part_name;
  std::vector<std::string> columns;
  std::map<std::string, std::string> column_in_part;
  std::vector<std::uint64_t> rows;  ///< Of the part.
  std::uint64_t part_rows = 0;
  bool rows_ascend = false;
};

// These throw casacore's exceptions.

/// Nothing for a plain table, or for what is no table at all.
std::optional<TableView> read_table_view(const std::filesystem::path& table);
/// Writes the table.dat of a reference to a new file.
void write_reference(const TableView& view, const std::filesystem::path& file);

/// The table to which a plain one forwards a column, as those of python-casacore's msconcat do.
/// Empty for any other column.
std::filesystem::path forwarded_to(const casacore::Table& table, const std::string& column);

}  // namespace uvsplat
