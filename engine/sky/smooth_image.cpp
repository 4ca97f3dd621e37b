#include "engine/sky/smooth_image.hpp"

#include <vector>

#include "engine/core/parallel.hpp"
#include "engine/sky/coarse_grid.hpp"

namespace uvsplat {
namespace {

constexpr std::size_t rows_a_task = 16;

}  // namespace

HostImage smooth_image(const ImageGeometry& geometry, double reach_wavelengths,
                       const SkyFunction& function) {
  const CoarseGrid grid(geometry, reach_wavelengths);
  const int step = grid.step;
  const std::vector<double>& l = grid.l;
  const std::vector<double>& m = grid.m;
  std::vector<std::array<float, 4>> weights(step);
  for (int i = 0; i < step; ++i)
    weights[i] = cubic_weights(static_cast<float>(i) / static_cast<float>(step));

  const std::size_t width = geometry.width;
  BulkVector<float> rows(m.size() * width);
  parallel_blocks(m.size(), rows_a_task, [&](std::size_t first, std::size_t end) {
    std::vector<float> coarse((end - first) * l.size());
    function(l, std::span(m).subspan(first, end - first), coarse);
    for (std::size_t row = first; row < end; ++row) {
      for (int x = 0; x < geometry.width; ++x) {
        const float* at = &coarse[(row - first) * l.size() + x / step];
        const auto [a, b, c, d] = weights[x % step];
        rows[row * width + x] = a * at[0] + b * at[1] + c * at[2] + d * at[3];
      }
    }
  });
  HostImage image(geometry);
  parallel_blocks(geometry.height, rows_a_task, [&](std::size_t first, std::size_t end) {
    for (std::size_t y = first; y < end; ++y) {
      const float* at = &rows[y / step * width];
      const auto [a, b, c, d] = weights[y % step];
      for (std::size_t x = 0; x < width; ++x) {
        image.pixels[y * width + x] =
            a * at[x] + b * at[x + width] + c * at[x + 2 * width] + d * at[x + 3 * width];
      }
    }
  });
  return image;
}

}  // namespace uvsplat
