#include "engine/plot/font.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include <stb_truetype.h>

namespace uvsplat {
namespace embedded {
extern const std::string_view dejavu_sans;
}

namespace {

constexpr int replacement_character = 0xfffd;
constexpr float capital_height = 0.73F;
/// Room for glyphs that reach beyond their advance.
constexpr int side_bearing = 1;

const stbtt_fontinfo* font() {
  static const stbtt_fontinfo info = [] {
    stbtt_fontinfo loaded{};
    stbtt_InitFont(&loaded, reinterpret_cast<const unsigned char*>(embedded::dejavu_sans.data()),
                   0);
    return loaded;
  }();
  return &info;
}

/// Decodes the character at `offset`, and moves past it.
int next_character(std::string_view text, std::size_t& offset) {
  const auto lead = static_cast<unsigned char>(text[offset++]);
  const int length = std::countl_one(lead);
  if (length == 0) return lead < ' ' ? ' ' : lead;
  if (length == 1 || length > 4) return replacement_character;
  int code = lead & (0x7f >> length);
  for (int i = 1; i < length; ++i) {
    if (offset == text.size() || (text[offset] & 0xc0) != 0x80) return replacement_character;
    code = code << 6 | (text[offset++] & 0x3f);
  }
  return code;
}

struct PlacedGlyph {
  int glyph;
  float left;
  float right;
  std::size_t offset;
};

std::vector<PlacedGlyph> place_glyphs(std::string_view text, float size) {
  const float scale = stbtt_ScaleForMappingEmToPixels(font(), size);
  std::vector<PlacedGlyph> line;
  float pen = side_bearing;
  for (std::size_t offset = 0; offset < text.size();) {
    const std::size_t start = offset;
    const int glyph = stbtt_FindGlyphIndex(font(), next_character(text, offset));
    if (!line.empty()) pen += scale * stbtt_GetGlyphKernAdvance(font(), line.back().glyph, glyph);
    int advance = 0;
    stbtt_GetGlyphHMetrics(font(), glyph, &advance, nullptr);
    line.push_back({glyph, pen, pen + scale * advance, start});
    pen = line.back().right;
  }
  return line;
}

int width_of(const std::vector<PlacedGlyph>& line) {
  return line.empty() ? 0 : static_cast<int>(std::ceil(line.back().right)) + side_bearing;
}

void stamp(TextMask& mask, const PlacedGlyph& placed, float scale, int baseline) {
  const float whole = std::floor(placed.left);
  int width = 0;
  int height = 0;
  int left = 0;
  int top = 0;
  unsigned char* bitmap = stbtt_GetGlyphBitmapSubpixel(font(), scale, scale, placed.left - whole, 0,
                                                       placed.glyph, &width, &height, &left, &top);
  if (bitmap == nullptr) return;
  left += static_cast<int>(whole);
  top += baseline;
  for (int y = std::max(0, -top); y < std::min(height, mask.height - top); ++y) {
    for (int x = std::max(0, -left); x < std::min(width, mask.width - left); ++x) {
      std::uint8_t& covered = mask.coverage[(top + y) * mask.width + left + x];
      covered = std::min(255, covered + bitmap[y * width + x]);
    }
  }
  stbtt_FreeBitmap(bitmap, nullptr);
}

}  // namespace

TextMask render_text(std::string_view text, float size) {
  const std::vector<PlacedGlyph> line = place_glyphs(text, size);
  const int baseline = static_cast<int>(std::ceil(size));
  TextMask mask{.width = width_of(line),
                .height = baseline + static_cast<int>(std::ceil(0.3F * size)),
                .middle = baseline - static_cast<int>(std::lround(capital_height * size / 2))};
  mask.coverage.resize(static_cast<std::size_t>(mask.width) * mask.height);
  const float scale = stbtt_ScaleForMappingEmToPixels(font(), size);
  for (const PlacedGlyph& placed : line) stamp(mask, placed, scale, baseline);
  return mask;
}

int text_width(std::string_view text, float size) {
  return width_of(place_glyphs(text, size));
}

std::string fit_text(std::string_view text, float size, int width) {
  const std::vector<PlacedGlyph> line = place_glyphs(text, size);
  if (line.empty() || width_of(line) <= width) return std::string(text);
  const float room = width - text_width("…", size);
  const auto cut =
      std::ranges::find_if(line, [&](const auto& glyph) { return glyph.right > room; });
  return std::string(text.substr(0, cut->offset)) + "…";
}

}  // namespace uvsplat
