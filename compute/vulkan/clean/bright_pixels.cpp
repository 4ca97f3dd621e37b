#include "compute/vulkan/clean/bright_pixels.hpp"

#include <algorithm>
#include <vector>

#include "compute/vulkan/clean/minor_cycle.hpp"
#include "shaders/clean/clark.h"
#include "spirv/clean.hpp"

namespace uvsplat {

BrightPixels::BrightPixels(gpu::Device& device, const Image& image, const Image* mask, int capacity)
    : commands_(device.commands()),
      scan_(device, image, mask),
      capacity_(std::clamp(capacity, 1, glsl::max_listed)),
      counts_(device, sizeof(int) * glsl::image_bins),
      list_(device, sizeof(glsl::PixelValue) * capacity_) {}

void BrightPixels::select(const ImageStatistics& statistics, std::uint32_t wanted_floor) {
  const std::uint32_t peak = magnitude_of(statistics.peak);
  glsl::SelectParameters parameters{.peak_magnitude = peak, .floor_magnitude = wanted_floor};
  commands_.fill(counts_.whole());
  scan_.dispatch({embedded::clean_clark_histogram_comp}, {counts_.whole()}, parameters);
  std::vector<int> counts(glsl::image_bins);
  counts_.read(std::span(counts));

  std::uint32_t bins = 0;
  for (size_ = 0; bins < counts.size() && counts[bins] <= capacity_ - size_; ++bins) {
    size_ += counts[bins];
  }
  if (bins == 0) {
    // Too many pixels are level with the peak, and a choice among them would not repeat.
    const glsl::PixelValue pixel{statistics.peak_x, statistics.peak_y, statistics.peak};
    list_.write(std::span(&pixel, 1));
    size_ = 1;
    floor_ = peak;
    return;
  }
  floor_ = peak - std::min((bins << glsl::bin_shift) - 1, peak - wanted_floor);
  parameters.floor_magnitude = floor_;
  commands_.fill(counts_.whole());
  scan_.dispatch({embedded::clean_clark_list_comp}, {counts_.whole(), list_.whole()}, parameters);
}

std::vector<glsl::PixelValue> BrightPixels::download() const {
  std::vector<glsl::PixelValue> pixels(size_);
  list_.read(std::span(pixels));
  return pixels;
}

}  // namespace uvsplat
