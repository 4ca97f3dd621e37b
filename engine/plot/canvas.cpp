#include "engine/plot/canvas.hpp"

#include <array>
#include <cmath>

#include "engine/plot/font.hpp"
#include "engine/plot/rgb_png.hpp"

namespace uvsplat {
namespace {

constexpr int palette_size = 256;
constexpr int darkest_grey = palette_size - Canvas::colour_count - 1;

std::array<Rgb, palette_size> palette_of(ColourMap map) {
  std::array<Rgb, palette_size> palette;
  for (int i = 0; i < Canvas::colour_count; ++i) {
    palette[i] = colour_at(map, i / (Canvas::colour_count - 1.0));
  }
  for (int i = 0; i <= darkest_grey; ++i) {
    const auto level = static_cast<std::uint8_t>(255 - 255 * i / darkest_grey);
    palette[Canvas::colour_count + i] = {level, level, level};
  }
  return palette;
}

}  // namespace

Canvas::Ink Canvas::grey(double darkness) {
  return static_cast<Ink>(colour_count + std::lround(darkness * darkest_grey));
}

Canvas::Canvas(int width, int height, ColourMap map)
    : width_(width),
      height_(height),
      map_(map),
      inks_(static_cast<std::size_t>(width) * height, grey(0)) {}

void Canvas::fill(const Box& box, Ink ink) {
  for (int y = box.top; y < box.bottom(); ++y) {
    for (int x = box.left; x < box.right(); ++x) set(x, y, ink);
  }
}

void Canvas::outline(const Box& box, Ink ink) {
  fill({box.left - 1, box.top - 1, box.width + 2, 1}, ink);
  fill({box.left - 1, box.bottom(), box.width + 2, 1}, ink);
  fill({box.left - 1, box.top, 1, box.height}, ink);
  fill({box.right(), box.top, 1, box.height}, ink);
}

void Canvas::write(int x, int y, std::string_view text, const TextStyle& style) {
  const TextMask mask = render_text(text, style.size);
  const int anchor = mask.width * static_cast<int>(style.align) / 2;
  for (int row = 0; row < mask.height; ++row) {
    for (int column = 0; column < mask.width; ++column) {
      const int coverage = mask.coverage[row * mask.width + column];
      if (coverage == 0) continue;
      const Ink ink = grey(style.darkness * coverage / 255);
      if (style.upwards) {
        set(x + row - mask.middle, y - column + anchor, ink);
      } else {
        set(x + column - anchor, y + row - mask.middle, ink);
      }
    }
  }
}

std::string Canvas::encode_png() const {
  return encode_png_bytes(inks_, width_, height_, palette_of(map_));
}

}  // namespace uvsplat
