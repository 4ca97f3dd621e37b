#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include <cairo.h>

#include "engine/core/polygon.hpp"
#include "viewer/theme.hpp"

namespace uvsplat::viewer {

/// A white page of PDF, SVG or PNG. Lengths are in points, and y runs downwards.
class Page {
 public:
  /// The extension says which. Throws UsageError for another.
  Page(const std::filesystem::path& path, Point size);
  Page(const Page&) = delete;
  Page& operator=(const Page&) = delete;

  void stroke(std::span<const Point> line, ImU32 colour, double width, bool dashed = false);
  void fill(std::span<const Point> outline, ImU32 colour);
  /// The anchor is the point of the text that goes at `place`, from (0, 0) at its top left to (1,
  /// 1).
  void write(const std::string& text, Point place, Point anchor, double size, bool upwards = false);
  double width_of(const std::string& text, double size);
  /// The colours go row by row. The first pixel's outer corner lies at `from`, and the last's at
  /// `to`.
  void paint(std::span<const ImU32> colours, int width, Point from, Point to, bool smooth);
  void clipped(const Bounds& box, const std::function<void()>& draw);
  /// The bytes of the file. Nothing is drawn after it.
  std::string finish();

 private:
  void trace(std::span<const Point> line, ImU32 colour);

  std::string bytes_;
  std::shared_ptr<cairo_surface_t> surface_;
  std::shared_ptr<cairo_t> pen_;
};

}  // namespace uvsplat::viewer
