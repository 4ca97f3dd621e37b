#include "engine/sky/smooth_image.hpp"

#include <algorithm>
#include <vector>

#include "engine/core/parallel.hpp"

namespace uvsplat {
namespace {

/// Cubics through so many points follow a beam to a part in 100,000.
constexpr double points_in_a_fringe = 24;
constexpr int widest_step = 64;
constexpr std::size_t rows_a_task = 16;

/// Every `step`th pixel, from one step before the first to two past the last.
template <class Coordinate>
std::vector<double> coarse_axis(int pixels, int step, Coordinate&& at) {
  std::vector<double> axis((pixels - 1) / step + 4);
  for (int i = 0; i < std::ssize(axis); ++i) axis[i] = at((i - 1) * step);
  return axis;
}

}  // namespace

HostImage smooth_image(const ImageGeometry& geometry, double reach_wavelengths,
                       const SkyFunction& function) {
  const auto step = static_cast<int>(std::clamp<double>(
      1 / (points_in_a_fringe * reach_wavelengths * geometry.scale_rad), 1, widest_step));
  const auto l = coarse_axis(geometry.width, step, [&](int x) { return geometry.l(x); });
  const auto m = coarse_axis(geometry.height, step, [&](int y) { return geometry.m(y); });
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
