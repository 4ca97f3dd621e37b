#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace uvsplat {

/// The bytes of a file or a pipe. Throws InputError.
std::string read_text_file(const std::filesystem::path& path);

/// Every line of UTF-8 or UTF-16 text with any line ending, as UTF-8. Typographic spaces, dashes
/// and quotes become plain ones.
std::vector<std::string> decode_lines(std::string_view bytes);

/// One line of one of our own formats.
struct Statement {
  std::string place;  ///< Such as "edits.txt, line 3", for messages.
  std::vector<std::string> words;
};

/// The lines of a file that starts with "uvsplat FORMAT 1", less that line, blank ones and comments
/// from a #. Spaces, tabs and commas part words, except within double quotes. Throws InputError.
std::vector<Statement> read_statements(const std::filesystem::path& path, std::string_view format);

/// A word that statements and configuration files give back as it is: in double quotes or, where a
/// reader would change it there, in $'...' with \xHH for a byte, as a shell has it.
std::string quoted_text(std::string_view text);
/// If the line starts with such a $'...', takes it off and gives its text.
std::optional<std::string> take_escaped_text(std::string_view& line);

}  // namespace uvsplat
