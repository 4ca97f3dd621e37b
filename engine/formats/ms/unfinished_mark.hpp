#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <casacore/tables/Tables/Table.h>

#include "engine/formats/datasets/model_writer.hpp"

// While a model column is being written, a keyword of it lists the parts that may be stale.
// It is kept by each plain table that stores the cells, so every view of them shows it.

namespace uvsplat {

/// What is wrong with the column, and the cure; empty unless a write to it has not finished.
std::string describe_unfinished_model(const casacore::Table& main, const std::string& column);
/// Throws that as an InputError. Call it before reading the column.
void check_model_finished(const std::filesystem::path& path, const casacore::Table& main,
                          const std::string& column);

/// A region in the mark of a plain table.
struct MarkedRegion {
  ModelRegion region;
  /// Zero for all the table's rows and its own time steps. Otherwise a fingerprint of the rows and
  /// steps of the reference or concatenation that was written.
  int view = 0;

  bool operator==(const MarkedRegion&) const = default;
};

/// Of a plain table. Throws InputError for a mark in a format that this version does not know.
std::vector<MarkedRegion> read_unfinished_mark(const std::filesystem::path& path,
                                               const casacore::Table& table,
                                               const std::string& column);
/// Replaces the mark of a plain table; no region removes it. The regions also join the table's
/// predicted channels.
void set_unfinished_mark(casacore::Table& table, const std::string& column,
                         const std::vector<MarkedRegion>& regions);

}  // namespace uvsplat
