#include <algorithm>
#include <map>
#include <vector>

#include "compute/vulkan/pixel_scan.hpp"
#include "compute/vulkan/vulkan_backend.hpp"
#include "shaders/backend/pixel_operations.h"
#include "spirv/backend.hpp"

namespace uvsplat {
namespace {

static_assert(static_cast<int>(PixelOperation::positive) == glsl::operation_positive);

/// Every device takes 65,535 workgroups in a dispatch.
constexpr int max_points_at_once = 65535 * glsl::point_invocations;

glsl::BlockParameters parameters_of(const BlockImage& blocks) {
  return {.side = blocks.side, .columns = blocks.columns, .rows = blocks.rows};
}

}  // namespace

void VulkanBackend::clear(Image& image) {
  device_.commands().fill(on_device(image).buffer().whole());
}

float VulkanBackend::pixel(const Image& image, int x, int y) {
  const VulkanImage& source = on_device(image);
  float value = 0;
  source.buffer().read_parts(
      sizeof value, sizeof value,
      [&](auto part, std::size_t /*offset*/) { std::memcpy(&value, part.data(), sizeof value); },
      source.rows({y, y + 1}).offset + sizeof value * x);
  return value;
}

void VulkanBackend::apply(PixelOperation operation, Image& target, const Image& source,
                          double factor) {
  PixelScan(device_, source, nullptr)
      .dispatch({embedded::backend_apply_comp, {static_cast<int>(operation)}}, {},
                glsl::ApplyParameters{.factor = static_cast<float>(factor)}, &target);
}

void VulkanBackend::thin(Image& image, int step, int x, int y) {
  PixelScan(device_, image, nullptr)
      .dispatch({embedded::backend_apply_comp, {glsl::operation_thin}}, {},
                glsl::ApplyParameters{.step = step, .x = x % step, .y = y % step}, &image);
}

void VulkanBackend::add_points(Image& image, std::span<const PixelValue> points) {
  const VulkanImage& target = on_device(image);
  for (const IndexRange& rows : target.bands()) {
    std::map<int, float> sums;
    for (const auto& [x, y, value] : points) {
      if (y >= rows.begin && y < rows.end) sums[(y - rows.begin) * target.pitch() + x] += value;
    }
    if (sums.empty()) continue;
    std::vector<glsl::PointToAdd> distinct;
    distinct.reserve(sums.size());
    for (const auto& [index, value] : sums) distinct.push_back({index, value});
    const gpu::Buffer list = gpu::upload<glsl::PointToAdd>(device_, distinct);
    const auto total = static_cast<int>(distinct.size());
    for (int first = 0; first < total; first += max_points_at_once) {
      const glsl::PointParameters part{first, std::min(total - first, max_points_at_once)};
      device_.commands().dispatch({embedded::backend_add_points_comp},
                                  {target.rows(rows), list.whole()}, part,
                                  {gpu::groups_for(part.count, glsl::point_invocations)});
    }
  }
}

BlockImage VulkanBackend::mean_squares(const Image& image, int side) {
  BlockImage blocks(image.geometry(), side);
  const std::size_t columns = blocks.columns;
  std::vector<glsl::RowSquares> parts(columns * image.geometry().height);
  const gpu::Buffer found(device_, std::span(parts).size_bytes());
  device_.commands().fill(found.whole());
  PixelScan(device_, image, nullptr)
      .dispatch({embedded::backend_row_squares_comp}, {found.whole()}, parameters_of(blocks));
  found.read(std::span(parts));

  std::vector<int> pixels(blocks.values.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::size_t block = i / columns / side * columns + i % columns;
    blocks.values[block] += parts[i].sum;
    pixels[block] += parts[i].pixels;
  }
  for (std::size_t i = 0; i < pixels.size(); ++i)
    blocks.values[i] /= static_cast<float>(std::max(pixels[i], 1));
  return blocks;
}

void VulkanBackend::interpolate(const BlockImage& blocks, Image& target) {
  const gpu::Buffer values = gpu::upload<float>(device_, blocks.values);
  PixelScan(device_, target, nullptr)
      .dispatch({embedded::backend_interpolate_comp}, {values.whole()}, parameters_of(blocks));
}

}  // namespace uvsplat
