#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace uvsplat {

struct ConfigLine {
  int number = 0;
  std::string name;  ///< In lower case, without dashes before it.
  std::string value;
};

/// Reads lines such as "size = 512 512" or "--weight briggs 0". Throws InputError for a file that
/// cannot be read, and UsageError for an option that is set twice. It leaves out a header row and a
/// title, but no line whose first word `is_like_option`.
std::vector<ConfigLine> read_config_file(
    const std::filesystem::path& path, const std::function<bool(std::string_view)>& is_like_option);

/// A switch's state: on when it stands alone. `where` begins the message for an unclear value.
bool is_switched_on(const ConfigLine& line, const std::string& where);

}  // namespace uvsplat
