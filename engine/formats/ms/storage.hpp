#pragma once

#include <filesystem>
#include <string>

#include <casacore/tables/Tables/Table.h>

// What reading needs to know about particular storage managers. Each function leaves alone a
// column that is stored otherwise.

namespace uvsplat {

/// The type of a column's storage manager; empty in tables that only refer to the rows of others.
std::string manager_of(const casacore::Table& main, const std::string& column);
/// Whether it is one of the two that stack the cells of a shape in a hypercube.
bool is_tiled(const std::string& manager);

/// Sizes the column's cache for reading batches of rows in order.
void tune_cache(const casacore::Table& main, const std::string& column);

/// Whether the tiles of a column show, without a look at each row, that every cell is defined.
bool tiles_cover_all_rows(const casacore::Table& main, const std::string& column);

/// Throws InputError if the column's Dysco file is cut short, where Dysco itself would give zeros.
void check_dysco_complete(const std::filesystem::path& path, const casacore::Table& main,
                          const std::string& column);

}  // namespace uvsplat
