#pragma once

#include <filesystem>
#include <string>

namespace uvsplat {

/// Whether casacore would replace a part of this name, such as $NAME, by something else.
bool is_expanded_by_casacore(const std::filesystem::path& path);

/// A name for the path that casacore takes as text. It has no way to quote $NAME, so where that
/// matters this is an alias, which is valid as long as the process runs.
std::string casacore_name(const std::filesystem::path& path);

}  // namespace uvsplat
