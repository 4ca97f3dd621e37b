#pragma once

#include <filesystem>
#include <string>

#include <casacore/tables/Tables/Table.h>

// Every table is opened through these, so that $ and ~ in its path stay text. They open for
// reading, take no lock, and throw casacore's exceptions.

namespace uvsplat {

casacore::Table open_table(const std::filesystem::path& path);

/// The table that a keyword of `owner` names; null if the keyword or the table is missing.
casacore::Table open_keyword_table(const casacore::Table& owner, const std::string& keyword);

}  // namespace uvsplat
