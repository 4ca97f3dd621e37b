#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace uvsplat {

/// One anti-aliased line of text.
struct TextMask {
  int width = 0;
  int height = 0;
  int middle = 0;                      ///< The row halfway up the digits and capitals.
  std::vector<std::uint8_t> coverage;  ///< Row by row from the top; 255 is solid.
};

// Text is UTF-8, set in DejaVu Sans; `size` is the em in pixels.

TextMask render_text(std::string_view text, float size);
int text_width(std::string_view text, float size);

/// The text, cut short with an ellipsis if it is wider than `width`.
std::string fit_text(std::string_view text, float size, int width);

}  // namespace uvsplat
