#include "compute/sparse_image.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

#include "compute/vulkan/pixel_scan.hpp"
#include "engine/core/parallel.hpp"
#include "shaders/backend/pixel_operations.h"
#include "spirv/backend.hpp"

namespace uvsplat {
namespace {

constexpr std::size_t max_sparse_pixels = 1 << 17;
static_assert(sizeof(glsl::NonzeroPixel) == sizeof(PixelValue));

/// Nothing if there are too many.
std::optional<std::vector<PixelValue>> list_on_device(gpu::Device& device, const Image& image) {
  const std::size_t capacity = std::min<std::size_t>(image.geometry().pixels(), max_sparse_pixels);
  constexpr std::size_t header = gpu::binding_alignment;
  // The list is written straight to the host, so one wait serves for its length and for it.
  const gpu::Buffer found(device, header + capacity * sizeof(PixelValue), gpu::Placement::host);
  const gpu::Buffer counter(device, sizeof(int));
  device.commands().fill(counter.whole());
  PixelScan(device, image, nullptr)
      .dispatch({embedded::backend_list_nonzero_comp},
                {counter.whole(), found.range(header, found.bytes() - header)},
                glsl::NonzeroParameters{.capacity = static_cast<int>(capacity)});
  device.commands().copy(counter.whole(), found.range(0, sizeof(int)));
  std::uint32_t count = 0;
  found.read(std::span(&count, 1));
  if (count > capacity) return {};
  std::vector<PixelValue> pixels(count);
  const auto bytes = std::as_writable_bytes(std::span(pixels));
  found.read_parts(
      bytes.size(), sizeof(PixelValue),
      [&](auto part, std::size_t offset) { std::memcpy(&bytes[offset], part.data(), part.size()); },
      header);
  return pixels;
}

std::vector<PixelValue> list_on_host(const HostImage& image) {
  const int width = image.geometry.width;
  std::vector<std::vector<PixelValue>> rows(image.geometry.height);
  parallel_blocks(rows.size(), 64, [&](int first, int end) {
    for (int y = first; y < end; ++y) {
      const float* row = &image.pixels[static_cast<std::size_t>(y) * width];
      // Most rows are empty, and counting vectorises.
      int left = 0;
      for (int x = 0; x < width; ++x) left += row[x] != 0 ? 1 : 0;
      for (int x = 0; left > 0; ++x) {
        if (row[x] == 0) continue;
        rows[y].push_back({x, y, row[x]});
        --left;
      }
    }
  });
  std::vector<PixelValue> pixels;
  for (const std::vector<PixelValue>& row : rows)
    pixels.insert(pixels.end(), row.begin(), row.end());
  return pixels;
}

}  // namespace

std::vector<PixelValue> nonzero_pixels(Backend& backend, const Image& image) {
  if (gpu::Device* device = backend.gpu_device()) {
    if (auto few = list_on_device(*device, image)) return std::move(*few);
  }
  HostImage copy;
  return list_on_host(backend.view(image, copy));
}

}  // namespace uvsplat
