#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <casacore/tables/Tables/Table.h>

#include "engine/io/model_writer.hpp"

// While MODEL_DATA is being written, a keyword of the column lists the parts that may be stale.

namespace uvsplat {

inline constexpr const char* model_column_name = "MODEL_DATA";

/// What is wrong with MODEL_DATA, and the cure; empty unless a write to it has not finished.
std::string describe_unfinished_model(const casacore::Table& main);
/// Throws that as an InputError. Call it before reading MODEL_DATA.
void check_model_finished(const std::filesystem::path& path, const casacore::Table& main);

/// Throws InputError for a mark in a format that this version does not know.
std::vector<ModelRegion> read_unfinished_mark(const std::filesystem::path& path,
                                              const casacore::Table& main);
/// Replaces the mark among a column's keywords; no region removes it.
void set_unfinished_mark(casacore::TableRecord& keywords, const std::vector<ModelRegion>& regions);

}  // namespace uvsplat
