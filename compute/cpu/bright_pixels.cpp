#include "compute/cpu/bright_pixels.hpp"

#include <array>
#include <bit>

#include "compute/cpu/pixel_rows.hpp"

namespace uvsplat::cpu {
namespace {

constexpr int bright_block_pixels = 256;

}  // namespace

BrightPixels::BrightPixels(const HostImage& image, const Image* mask)
    : image_(image),
      mask_(mask),
      blocks_across_((image.geometry.width + bright_block_pixels - 1) / bright_block_pixels),
      block_peaks_(blocks_across_ * image.geometry.height) {
  const auto magnitude = pixel_kernels().magnitude;
  const auto scan_row = [&](const PixelRow& row, float& band_peak) {
    float* block_peak = &block_peaks_[blocks_across_ * row.y];
    for (int x = row.x.begin; x < row.x.end; x += bright_block_pixels, ++block_peak) {
      *block_peak = magnitude(&image.pixels[row.start], row.mask,
                              {x, std::min(x + bright_block_pixels, row.x.end)});
      band_peak = std::max(band_peak, *block_peak);
    }
  };
  peak_ = std::ranges::max(scan_rows<float>(image.geometry, mask, scan_row));
}

/// Calls visit(x, y, value, band's result) for the admitted pixels above `level`.
template <class Result, class Visitor>
std::vector<Result> BrightPixels::scan_above(float level, Visitor&& visit) const {
  return scan_rows<Result>(image_.geometry, mask_, [&](const PixelRow& row, Result& result) {
    const float* pixels = &image_.pixels[row.start];
    const float* block_peak = &block_peaks_[blocks_across_ * row.y];
    for (int first = row.x.begin; first < row.x.end; first += bright_block_pixels, ++block_peak) {
      if (*block_peak <= level) continue;
      for (int x = first; x < std::min(first + bright_block_pixels, row.x.end); ++x) {
        if (std::abs(pixels[x]) > level && row.admits(x)) visit(x, row.y, pixels[x], result);
      }
    }
  });
}

float BrightPixels::level_for(float lowest, std::size_t max_listed) const {
  constexpr std::uint32_t bins = 1024;
  const auto low = std::bit_cast<std::uint32_t>(lowest);
  const std::uint32_t width = (std::bit_cast<std::uint32_t>(peak_) - low) / bins + 1;
  using Histogram = std::array<std::uint32_t, bins>;
  const auto bands = scan_above<Histogram>(lowest, [&](int, int, float value, Histogram& counts) {
    ++counts[(std::bit_cast<std::uint32_t>(std::abs(value)) - low - 1) / width];
  });
  std::size_t listed = 0;
  for (std::uint32_t bin = bins; bin-- > 0;) {
    std::size_t count = 0;
    for (const Histogram& band : bands) count += band[bin];
    if (listed > 0 && listed + count > max_listed)
      return std::bit_cast<float>(low + (bin + 1) * width);
    listed += count;
  }
  return lowest;
}

PixelList BrightPixels::above(float level) const {
  PixelList list;
  const auto add = [](int x, int y, float value, std::vector<Component>& band) {
    band.push_back({x, y, value});
  };
  for (const auto& band : scan_above<std::vector<Component>>(level, add)) {
    for (const auto& [x, y, value] : band) {
      list.x.push_back(x);
      list.y.push_back(y);
      list.value.push_back(value);
    }
  }
  return list;
}

}  // namespace uvsplat::cpu
