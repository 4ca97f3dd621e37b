#include "engine/gpu/picture.hpp"

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/gpu/device_state.hpp"

namespace uvsplat::gpu {

std::vector<std::uint32_t> paint_to_host(Device& device, const Picture& picture, int width,
                                         int height) {
  const std::uint32_t max_side = device.limits().framebuffer_side;
  if (static_cast<std::uint32_t>(std::max(width, height)) > max_side) {
    throw ResourceError(
        fmt::format("{} cannot save a picture over {} pixels a side; make it smaller",
                    device.info().name, max_side));
  }
  const Texture canvas(device, {TextureKind::canvas, TexelFormat::rgba8, width, height});
  std::vector<std::uint32_t> pixels(static_cast<std::size_t>(width) * height);
  const Buffer copy(device, pixels.size() * sizeof pixels[0], Placement::host);
  device.commands().paint(
      picture, {*canvas.state().layer_views.front(), VK_FORMAT_R8G8B8A8_UNORM, width, height});
  device.commands().copy(canvas, copy.whole());
  copy.read(std::span(pixels));
  return pixels;
}

}  // namespace uvsplat::gpu
