#include "engine/clean/psf_grid.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/core/error.hpp"

namespace uvsplat {
namespace {

constexpr int min_cell_pixels = 8;
constexpr int min_margin_pixels = 16;

int window_side(int pixels, int cells) {
  const int cell = (pixels + cells - 1) / cells;
  return std::min(pixels, cell + 2 * std::max(cell / 3, min_margin_pixels));
}

}  // namespace

void check_cells(const PsfGrid& grid, int width, int height) {
  const int columns = std::max(width / min_cell_pixels, 1);
  const int rows = std::max(height / min_cell_pixels, 1);
  require(
      grid.columns <= columns && grid.rows <= rows,
      fmt::format("--dd-psf-grid {} {} cuts {} x {} pixels into cells under {} pixels wide; ask "
                  "for at most {} {}",
                  grid.columns, grid.rows, width, height, min_cell_pixels, columns, rows));
}

std::vector<PsfCell> cells_of(const PsfGrid& grid, const ImageGeometry& image) {
  const ImageGeometry window = window_of(grid, image);
  const auto part = [](int pixels, int cells, int index) {
    return IndexRange{index * pixels / cells, (index + 1) * pixels / cells};
  };
  std::vector<PsfCell> cells;
  for (int i = 0; i < grid.cells(); ++i) {
    PsfCell cell{part(image.width, grid.columns, i % grid.columns),
                 part(image.height, grid.rows, i / grid.columns)};
    cell.window_x = std::clamp(cell.centre_x() - window.centre_x(), 0, image.width - window.width);
    cell.window_y =
        std::clamp(cell.centre_y() - window.centre_y(), 0, image.height - window.height);
    cells.push_back(cell);
  }
  return cells;
}

ImageGeometry window_of(const PsfGrid& grid, const ImageGeometry& image) {
  return {window_side(image.width, grid.columns), window_side(image.height, grid.rows),
          image.scale_rad};
}

HostImage psf_about(const HostImage& response, int x, int y, const ImageGeometry& window) {
  const ImageGeometry& image = response.geometry;
  const auto is_known = [&](int column, int row) {
    return column >= 0 && column < image.width && row >= 0 && row < image.height &&
           image.on_sky(column, row);
  };
  const float peak = response.at(x, y);
  HostImage psf(window);
  for (int row = 0; row < window.height; ++row) {
    for (int column = 0; column < window.width; ++column) {
      const int dx = column - window.centre_x();
      const int dy = row - window.centre_y();
      if (is_known(x + dx, y + dy)) {
        psf.at(column, row) = response.at(x + dx, y + dy) / peak;
      } else if (is_known(x - dx, y - dy)) {
        psf.at(column, row) = response.at(x - dx, y - dy) / peak;
      }
    }
  }
  return psf;
}

}  // namespace uvsplat
