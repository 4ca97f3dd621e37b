#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace uvsplat {

/// The bytes of a file or a pipe. Throws InputError.
std::string read_text_file(const std::filesystem::path& path);

/// Every line of UTF-8 or UTF-16 text with any line ending, as UTF-8. Typographic spaces, dashes
/// and quotes become plain ones.
std::vector<std::string> decode_lines(std::string_view bytes);

}  // namespace uvsplat
