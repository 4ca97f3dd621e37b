#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace uvsplat {

/// The bytes of a file or a pipe. Throws InputError.
std::string read_text_file(const std::filesystem::path& path);

/// The lines, with any line ending and less a byte-order mark. For the headers that programs write.
std::vector<std::string> split_lines(std::string_view bytes);

/// The lines of a user's text. Throws InputError for one that is not UTF-8, or that has a control
/// code or an unusual space. What follows one of `before_file_names` in a line may be any bytes.
std::vector<std::string> utf8_lines(std::string_view bytes, std::string_view origin,
                                    std::initializer_list<std::string_view> before_file_names = {});

/// Throws InputError for a typographic dash or quote, which would not be read as the plain one.
void refuse_typography(std::string_view text, std::string_view origin, int line);

/// The line up to a # comment, with underscores in place of quoted text.
std::string mask_quotes(std::string_view line);

/// The trimmed, unquoted cells between the `separators` that the line's `mask` shows. If a space is
/// among those, a run of them counts as one.
std::vector<std::string> split_cells(std::string_view line, std::string_view mask,
                                     std::string_view separators);

/// One line of one of our own formats.
struct Statement {
  std::string place;  ///< Such as "edits.txt, line 3", for messages.
  std::vector<std::string> words;
};

/// The lines of a file that starts with "uvsplat FORMAT 1", less that line, blank ones and comments
/// from a #. Spaces, tabs and commas part words, except within quotes. Throws InputError.
std::vector<Statement> read_statements(
    const std::filesystem::path& path, std::string_view format,
    std::initializer_list<std::string_view> before_file_names = {});

/// A word that statements and configuration files give back as it is: in double quotes or, where a
/// reader would change it there, in $'...' with \xHH for a byte, as a shell has it.
std::string quoted_text(std::string_view text);
/// The text of such a word, or of one in single quotes. A doubled quote within is one, as in CSV.
std::string unquoted(std::string_view word);

}  // namespace uvsplat
