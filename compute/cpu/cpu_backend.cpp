#include "compute/cpu/cpu_backend.hpp"

#include <cmath>

#include <fmt/core.h>

#include "compute/cpu/pixel_kernels.hpp"
#include "compute/cpu/pixel_rows.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/robust.hpp"
#include "engine/core/text.hpp"

namespace uvsplat {
namespace {

using namespace cpu;

/// Adds `part`, which comes later in row order. Both hold the sum of squares as their rms.
void merge(ImageStatistics& total, const ImageStatistics& part) {
  total.non_finite_pixels += part.non_finite_pixels;
  if (part.pixels == 0) return;
  if (total.pixels == 0 || std::abs(part.peak) > std::abs(total.peak)) {
    std::tie(total.peak, total.peak_x, total.peak_y) =
        std::tie(part.peak, part.peak_x, part.peak_y);
  }
  if (total.pixels == 0 || part.maximum > total.maximum) total.maximum = part.maximum;
  total.sum += part.sum;
  total.rms += part.rms;
  total.pixels += part.pixels;
}

/// On all threads, which also share the cost of first touching the memory.
void copy_pixels(const HostImage& source, HostImage& target) {
  if (&source == &target) return;
  target.geometry = source.geometry;
  target.remainders = source.remainders;
  target.pixels.resize(source.pixels.size());
  parallel_blocks(source.pixels.size(), huge_page_bytes / sizeof(float),
                  [&](std::size_t first, std::size_t end) {
                    std::copy_n(&source.pixels[first], end - first, &target.pixels[first]);
                  });
}

}  // namespace

CpuImage::CpuImage(const ImageGeometry& geometry) : Image(geometry) {
  host.geometry = geometry;
  host.pixels.resize(geometry.pixels());
  parallel_fill(std::span(host.pixels), 0.0F);
}

std::string CpuBackend::device_name() const {
  const int threads = thread_count();
  return fmt::format("the CPU ({}, {})", counted(threads, "thread"), vector_instructions());
}

double CpuBackend::memory_bytes() const {
  return static_cast<double>(host_memory_bytes());
}

std::unique_ptr<Image> CpuBackend::make_image(const ImageGeometry& geometry) {
  return std::make_unique<CpuImage>(geometry);
}

void CpuBackend::upload(const HostImage& source, Image& target) {
  copy_pixels(source, on_host(target));
}

HostImage CpuBackend::download(const Image& image) {
  HostImage pixels;
  copy_pixels(on_host(image), pixels);
  return pixels;
}

ImageStatistics CpuBackend::statistics(const Image& image, const Image* mask) {
  return host_statistics(on_host(image), mask);
}

ImageStatistics host_statistics(const HostImage& image, const Image* mask) {
  const float* pixels = image.pixels.data();
  const auto add_row = [&](const PixelRow& row, ImageStatistics& band) {
    const float* values = pixels + row.start;
    const RowSums sums = pixel_kernels().sum(values, row.mask, row.x);
    ImageStatistics part{.maximum = sums.maximum,
                         .sum = sums.sum,
                         .rms = sums.sum_of_squares,
                         .pixels = sums.pixels,
                         .non_finite_pixels = sums.non_finite_pixels};
    if (sums.pixels > 0 && (band.pixels == 0 || sums.magnitude > std::abs(band.peak))) {
      int x = row.x.begin;
      while (std::abs(values[x]) != sums.magnitude || !row.admits(x)) ++x;
      std::tie(part.peak, part.peak_x, part.peak_y) = std::tie(values[x], x, row.y);
    }
    merge(band, part);
  };
  ImageStatistics total;
  for (const auto& band : scan_rows<ImageStatistics>(image.geometry, mask, add_row))
    merge(total, band);
  if (total.pixels > 0) total.rms = std::sqrt(total.rms / static_cast<double>(total.pixels));
  return total;
}

double CpuBackend::robust_noise(const Image& image, const Image* mask) {
  const ImageGeometry& geometry = image.geometry();
  const bool all_count = !mask && geometry.on_sky(0, 0);
  const std::size_t count = all_count ? geometry.pixels() : statistics(image, mask).pixels;
  const std::size_t stride = std::max<std::size_t>((count + noise_samples - 1) / noise_samples, 1);
  const float* pixels = on_host(image).pixels.data();
  const auto sample_row = [&](const PixelRow& row, std::vector<float>& values) {
    // Each row starts at a scrambled place, so that no pattern in the image can line up with them.
    const std::size_t skip = (static_cast<std::uint32_t>(row.y) * 2654435761U >> 8) % stride;
    std::size_t kept = values.size();
    values.resize(kept + row.x.size() / stride + 1);
    for (auto x = static_cast<int>(row.x.begin + skip); x < row.x.end;
         x += static_cast<int>(stride)) {
      values[kept] = pixels[row.start + x];
      kept += row.admits(x) && std::isfinite(pixels[row.start + x]) ? 1 : 0;
    }
    values.resize(kept);
  };
  std::vector<float> values;
  values.reserve(count / stride + geometry.height);
  for (const auto& band : scan_rows<std::vector<float>>(geometry, mask, sample_row)) {
    values.insert(values.end(), band.begin(), band.end());
  }
  return robust_sigma(std::move(values));
}

void CpuBackend::mark_above(const Image& image, double threshold, const Image* mask, Image& marks) {
  const float* pixels = on_host(image).pixels.data();
  float* marked = on_host(marks).pixels.data();
  const auto level = static_cast<float>(threshold);
  scan_rows<int>(image.geometry(), mask, [&](const PixelRow& row, int& /*unused*/) {
    for (int x = row.x.begin; x < row.x.end; ++x) {
      marked[row.start + x] = row.admits(x) && std::abs(pixels[row.start + x]) > level ? 1 : 0;
    }
  });
}

}  // namespace uvsplat
