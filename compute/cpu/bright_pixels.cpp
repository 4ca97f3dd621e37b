#include "compute/cpu/bright_pixels.hpp"

#include <array>
#include <bit>

#include "compute/cpu/pixel_rows.hpp"

namespace uvsplat::cpu {
namespace {

/// Calls visit(x, y, value, band's result) for the admitted pixels above `level`.
template <class Result, class Visitor>
std::vector<Result> scan_above(const HostImage& image, const Image* mask, float level,
                               Visitor&& visit) {
  return scan_rows<Result>(image.geometry, mask, [&](const PixelRow& row, Result& result) {
    const float* pixels = &image.pixels[row.start];
    for (int first = row.x.begin; first < row.x.end; first += 256) {
      const IndexRange part{first, std::min(first + 256, row.x.end)};
      if (pixel_kernels().magnitude(pixels, row.mask, part) <= level) continue;
      for (int x = part.begin; x < part.end; ++x) {
        if (row.admits(x) && std::abs(pixels[x]) > level) visit(x, row.y, pixels[x], result);
      }
    }
  });
}

}  // namespace

float listing_level(const HostImage& image, const Image* mask, float lowest, float peak,
                    std::size_t max_listed) {
  constexpr std::uint32_t bins = 1024;
  const auto low = std::bit_cast<std::uint32_t>(lowest);
  const std::uint32_t width = (std::bit_cast<std::uint32_t>(peak) - low) / bins + 1;
  using Histogram = std::array<std::uint32_t, bins>;
  const auto bands =
      scan_above<Histogram>(image, mask, lowest, [&](int, int, float value, Histogram& counts) {
        ++counts[(std::bit_cast<std::uint32_t>(std::abs(value)) - low - 1) / width];
      });
  std::size_t above = 0;
  for (std::uint32_t bin = bins; bin-- > 0;) {
    std::size_t count = 0;
    for (const Histogram& band : bands) count += band[bin];
    if (above > 0 && above + count > max_listed)
      return std::bit_cast<float>(low + (bin + 1) * width);
    above += count;
  }
  return lowest;
}

PixelList list_above(const HostImage& image, const Image* mask, float level) {
  PixelList list;
  const auto add = [](int x, int y, float value, std::vector<Component>& band) {
    band.push_back({x, y, value});
  };
  for (const auto& band : scan_above<std::vector<Component>>(image, mask, level, add)) {
    for (const auto& [x, y, value] : band) {
      list.x.push_back(x);
      list.y.push_back(y);
      list.value.push_back(value);
    }
  }
  return list;
}

}  // namespace uvsplat::cpu
