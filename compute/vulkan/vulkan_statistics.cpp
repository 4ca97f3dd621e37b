#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>
#include <vector>

#include "compute/vulkan/pixel_scan.hpp"
#include "compute/vulkan/vulkan_backend.hpp"
#include "engine/core/robust.hpp"
#include "shaders/backend/statistics.h"
#include "spirv/backend.hpp"

namespace uvsplat {
namespace {

bool has_higher_peak(const glsl::PartialStatistics& part, const ImageStatistics& total) {
  return std::tuple(-std::abs(part.peak), part.peak_y, part.peak_x) <
         std::tuple(-std::abs(total.peak), total.peak_y, total.peak_x);
}

ImageStatistics combine(std::span<const glsl::PartialStatistics> parts) {
  ImageStatistics total;
  double sum_of_squares = 0;
  for (const glsl::PartialStatistics& part : parts) {
    total.non_finite_pixels += part.non_finite_pixels;
    if (part.pixels == 0) continue;
    if (total.pixels == 0 || has_higher_peak(part, total)) {
      total.peak = part.peak;
      total.peak_x = part.peak_x;
      total.peak_y = part.peak_y;
    }
    if (total.pixels == 0 || part.maximum > total.maximum) total.maximum = part.maximum;
    total.sum += part.sum;
    sum_of_squares += part.sum_of_squares;
    total.pixels += part.pixels;
  }
  if (total.pixels > 0) total.rms = std::sqrt(sum_of_squares / static_cast<double>(total.pixels));
  return total;
}

}  // namespace

ImageStatistics VulkanBackend::statistics(const Image& image, const Image* mask) {
  const PixelScan scan(device_, image, mask);
  std::vector<glsl::PartialStatistics> parts(scan.workgroups() * glsl::scan_invocations);
  const gpu::Buffer found(device_, std::span(parts).size_bytes());
  scan.dispatch({embedded::backend_statistics_comp}, {found.whole()}, glsl::StatisticsParameters{});
  found.read(std::span(parts));
  return combine(parts);
}

double VulkanBackend::robust_noise(const Image& image, const Image* mask) {
  const PixelScan scan(device_, image, mask);
  const std::size_t pixels = mask ? statistics(image, mask).pixels : scan.sky_pixels();
  if (pixels == 0) return 0;
  // The sample's size is at most noise_samples on average, and scatters by its square root.
  const glsl::SampleParameters parameters{
      .stride = static_cast<int>(gpu::groups_for(pixels, noise_samples)),
      .capacity =
          static_cast<int>(std::min<std::size_t>(pixels, noise_samples + noise_samples / 8))};
  // The count and the samples share a buffer, so that one wait reads both.
  constexpr std::size_t header = gpu::binding_alignment / sizeof(float);
  std::vector<float> values(header + parameters.capacity);
  const gpu::Buffer found(device_, std::span(values).size_bytes());
  const gpu::BufferRange counter = found.range(0, sizeof(int));
  device_.commands().fill(counter);
  scan.dispatch({embedded::backend_sample_pixels_comp},
                {counter, found.range(gpu::binding_alignment, sizeof(float) * parameters.capacity)},
                parameters);
  found.read(std::span(values));

  const int count = std::min(std::bit_cast<int>(values.front()), parameters.capacity);
  if (count == 0) return 0;
  values.erase(values.begin(), values.begin() + header);
  values.resize(count);
  return robust_sigma(std::move(values));
}

void VulkanBackend::mark_above(const Image& image, double threshold, const Image* mask,
                               Image& marks) {
  PixelScan(device_, image, mask)
      .dispatch({embedded::backend_mark_above_comp}, {},
                glsl::MarkParameters{.threshold = static_cast<float>(threshold)}, &marks);
}

}  // namespace uvsplat
