#pragma once

#include <vector>

#include "engine/core/host_image.hpp"
#include "engine/core/index_range.hpp"

namespace uvsplat {

/// Equal cells of an image, each with a PSF of its own.
struct PsfGrid {
  int columns = 1;
  int rows = 1;

  int cells() const { return columns * rows; }
  bool is_on() const { return cells() > 1; }
  bool operator==(const PsfGrid&) const = default;
};

inline constexpr int max_psf_cells_across = 100;

struct PsfCell {
  IndexRange x;
  IndexRange y;
  /// The first pixel of the window that it is cleaned in, which lies within the image.
  int window_x = 0;
  int window_y = 0;

  int centre_x() const { return (x.begin + x.end) / 2; }
  int centre_y() const { return (y.begin + y.end) / 2; }
  bool holds(int column, int row) const {
    return column >= x.begin && column < x.end && row >= y.begin && row < y.end;
  }
};

/// Throws UsageError if the cells of an image of this size would be too small.
void check_cells(const PsfGrid& grid, int width, int height);
/// Row by row from the first pixel.
std::vector<PsfCell> cells_of(const PsfGrid& grid, const ImageGeometry& image);
/// That of every window and every local PSF: a cell with a margin.
ImageGeometry window_of(const PsfGrid& grid, const ImageGeometry& image);

/// The window about a pixel, divided by that pixel. Where it passes the image's edge, the opposite
/// side stands in.
HostImage psf_about(const HostImage& response, int x, int y, const ImageGeometry& window);

}  // namespace uvsplat
