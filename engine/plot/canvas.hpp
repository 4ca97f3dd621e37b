#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "engine/plot/colour_map.hpp"

namespace uvsplat {

/// Screen pixels; y runs downwards.
struct Box {
  int left = 0;
  int top = 0;
  int width = 0;
  int height = 0;

  int right() const { return left + width; }
  int bottom() const { return top + height; }
};

enum class Align { start, centre, end };

struct TextStyle {
  float size = 16;
  Align align = Align::start;
  double darkness = 1;
  bool upwards = false;  ///< Turned to read from bottom to top.
};

/// A white page whose pixels index a palette of one colour map and a ramp of greys. That is all a
/// figure needs, and it compresses several times faster than true colour.
class Canvas {
 public:
  using Ink = std::uint8_t;
  static constexpr int colour_count = 224;

  /// Inks from 0 to colour_count − 1 follow the colour map; the greys come after them.
  static Ink grey(double darkness);

  Canvas(int width, int height, ColourMap map);

  /// Like all drawing, it is clipped to the page.
  void set(int x, int y, Ink ink) {
    if (contains(x, y)) inks_[static_cast<std::size_t>(y) * width_ + x] = ink;
  }
  void fill(const Box& box, Ink ink);
  /// Draws a line around the outside of the box.
  void outline(const Box& box, Ink ink);
  /// (x, y) is the aligned point along the text, halfway up its digits. Text belongs on white.
  void write(int x, int y, std::string_view text, const TextStyle& style);

  std::string encode_png() const;

 private:
  bool contains(int x, int y) const { return x >= 0 && x < width_ && y >= 0 && y < height_; }

  int width_;
  int height_;
  ColourMap map_;
  std::vector<Ink> inks_;
};

}  // namespace uvsplat
