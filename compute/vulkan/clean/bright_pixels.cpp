#include "compute/vulkan/clean/bright_pixels.hpp"

#include <algorithm>
#include <vector>

#include "compute/vulkan/pixel_scan.hpp"
#include "shaders/clean/clark.h"
#include "spirv/clean.hpp"

namespace uvsplat {

BrightPixels::BrightPixels(gpu::Device& device, int capacity)
    : device_(device),
      capacity_(std::clamp(capacity, 1, glsl::max_listed)),
      list_(device, sizeof(glsl::PixelValue) * capacity_) {}

void BrightPixels::select(const Image& image, const Image* mask, std::uint32_t min_magnitude,
                          const MinorCycle& cycle) {
  const PixelScan scan(device_, image, mask);
  const glsl::SelectParameters parameters{.min_magnitude = min_magnitude, .capacity = capacity_};
  scan.dispatch({embedded::clean_clark_histogram_comp}, {cycle.binding()}, parameters);
  device_.commands().dispatch({embedded::clean_clark_level_comp}, {cycle.binding()}, parameters,
                              {});
  scan.dispatch({embedded::clean_clark_list_comp}, {cycle.binding(), list_.whole()}, parameters);
}

std::vector<glsl::PixelValue> BrightPixels::download(int size) const {
  std::vector<glsl::PixelValue> pixels(size);
  list_.read(std::span(pixels));
  return pixels;
}

}  // namespace uvsplat
