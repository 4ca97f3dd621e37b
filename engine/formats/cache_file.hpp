#pragma once

#include <optional>
#include <string>
#include <string_view>

// Files that only save time, so no failure is an error. They lie in $UVSPLAT_CACHE_DIR, or else in
// the user's XDG cache, and nowhere if that variable is empty. A name is like "folder/file".

namespace uvsplat {

/// Nothing if the file is missing or damaged.
std::optional<std::string> read_cache_file(const std::string& name);

/// Returns whether it was written: whole, or not at all. Its folder keeps only the newest few
/// hundred.
bool write_cache_file(const std::string& name, std::string_view bytes);

}  // namespace uvsplat
