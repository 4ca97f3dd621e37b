#include "compute/vulkan/clean/psf_lookup.hpp"

#include <algorithm>

#include "compute/vulkan/vulkan_image.hpp"

namespace uvsplat {
namespace {

constexpr int tile_side = glsl::psf_tile_side;
constexpr gpu::TexelFormat format = gpu::TexelFormat::rgba32f;
constexpr gpu::TextureShape placeholder{.format = gpu::TexelFormat::r32f, .layers = 1};

int tiles_for(int pixels) {
  return static_cast<int>(gpu::groups_for(pixels, tile_side));
}

gpu::TextureShape tiles_over(const gpu::Rectangle& area) {
  return {.format = gpu::TexelFormat::r32f,
          .width = std::min(area.width, tile_side),
          .height = std::min(area.height, tile_side),
          .layers = tiles_for(area.width) * tiles_for(area.height)};
}

}  // namespace

gpu::Rectangle middle_of(const ImageGeometry& geometry, int side) {
  const int width = std::min(side, geometry.width);
  const int height = std::min(side, geometry.height);
  return {geometry.centre_x() - width / 2, geometry.centre_y() - height / 2, width, height};
}

PsfLookup::PsfLookup(gpu::Device& device, const Image& psf, int side)
    : area_(middle_of(psf.geometry(), side)),
      window_{.centre_x = area_.width / 2,
              .centre_y = area_.height / 2,
              .width = area_.width,
              .height = area_.height,
              .origin = area_.x,
              .pitch = on_device(psf).pitch(),
              .tiles_across = tiles_for(area_.width)},
      texels_{on_device(psf).rows({area_.y, area_.y + area_.height}), format},
      is_tiled_(texels_.range.bytes / gpu::texel_bytes(format) >
                device.limits().texel_buffer_elements),
      tiles_(device, is_tiled_ ? tiles_over(area_) : placeholder) {
  if (!is_tiled_) return;
  texels_.range.bytes = gpu::texel_bytes(format);
  copy_to_tiles(device, psf);
}

glsl::PsfWindow PsfLookup::window(int side) const {
  const gpu::Rectangle part = middle_of({area_.width, area_.height}, side);
  glsl::PsfWindow window = window_;
  window.first_x = part.x;
  window.first_y = part.y;
  window.width = part.width;
  window.height = part.height;
  return window;
}

void PsfLookup::copy_to_tiles(gpu::Device& device, const Image& psf) const {
  const gpu::Buffer& buffer = on_device(psf).buffer();
  for (int layer = 0; layer < tiles_.shape().layers; ++layer) {
    const int x = layer % window_.tiles_across * tile_side;
    const int y = layer / window_.tiles_across * tile_side;
    const std::size_t offset =
        sizeof(float) * (static_cast<std::size_t>(area_.y + y) * window_.pitch + area_.x + x);
    device.commands().copy(
        buffer.range(offset, buffer.bytes() - offset), window_.pitch, tiles_, layer,
        {0, 0, std::min(area_.width - x, tile_side), std::min(area_.height - y, tile_side)});
  }
}

gpu::Bindings PsfLookup::after(gpu::Bindings others) const {
  others.emplace_back(texels_);
  others.emplace_back(&tiles_);
  return others;
}

}  // namespace uvsplat
