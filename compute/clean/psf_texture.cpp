#include "compute/clean/psf_texture.hpp"

#include <algorithm>

#include "compute/backend/vulkan_image.hpp"

namespace uvsplat {
namespace {

constexpr int tile_side = glsl::psf_tile_side;

gpu::Rectangle middle_of(const ImageGeometry& geometry, int side) {
  const int width = std::min(side, geometry.width);
  const int height = std::min(side, geometry.height);
  return {geometry.centre_x() - width / 2, geometry.centre_y() - height / 2, width, height};
}

int tiles_for(int pixels) {
  return static_cast<int>(gpu::groups_for(pixels, tile_side));
}

}  // namespace

PsfTexture::PsfTexture(gpu::Device& device, const Image& psf, int side)
    : area_(middle_of(psf.geometry(), side)),
      is_whole_(side >= std::max(psf.geometry().width, psf.geometry().height)),
      window_{area_.width / 2, area_.height / 2, area_.width, area_.height, tiles_for(area_.width)},
      texture_(device, {.format = gpu::TexelFormat::r32f,
                        .width = std::min(area_.width, tile_side),
                        .height = std::min(area_.height, tile_side),
                        .layers = tiles_for(area_.width) * tiles_for(area_.height)}) {
  const VulkanImage& image = on_device(psf);
  for (int layer = 0; layer < texture_.shape().layers; ++layer) {
    const int x = layer % window_.tiles_across * tile_side;
    const int y = layer / window_.tiles_across * tile_side;
    const std::size_t offset =
        sizeof(float) * (static_cast<std::size_t>(area_.y + y) * image.pitch() + area_.x + x);
    device.commands().copy(
        image.buffer().range(offset, image.buffer().bytes() - offset), image.pitch(), texture_,
        layer, {0, 0, std::min(area_.width - x, tile_side), std::min(area_.height - y, tile_side)});
  }
}

}  // namespace uvsplat
