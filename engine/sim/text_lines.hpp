#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/core/text_file.hpp"

namespace uvsplat {

/// A line of a hand-made or exported table, cut into trimmed, unquoted cells.
struct TextLine {
  int number = 0;        ///< From 1.
  bool comment = false;  ///< The whole line is a comment, and the cells are its words.
  bool tabbed = false;   ///< Its empty cells may be only alignment.
  std::vector<std::string> cells;
};

/// The lines that hold anything. The bytes are UTF-8 or UTF-16, with any line ending. Each line is
/// cut at its semicolons, tabs, commas or spaces, whichever separate its cells.
std::vector<TextLine> split_lines(std::string_view bytes);

}  // namespace uvsplat
