#include "viewer/live/plane.hpp"

#include "engine/gpu/commands.hpp"
#include "engine/gpu/device.hpp"

namespace uvsplat::live {

SharedPlane plane_of(gpu::Device& device, HostImage image, std::optional<double> noise) {
  const std::size_t width = image.geometry.width;
  const std::size_t row_bytes =
      gpu::groups_for(width * sizeof(float), gpu::binding_alignment) * gpu::binding_alignment;
  Plane plane{.buffer = {device, row_bytes * image.geometry.height},
              .pitch = static_cast<int>(row_bytes / sizeof(float))};
  plane.buffer.write_parts(plane.buffer.bytes(), row_bytes, [&](auto part, std::size_t offset) {
    for (std::size_t at = 0; at < part.size(); at += row_bytes) {
      std::memcpy(&part[at], &image.pixels[(offset + at) / row_bytes * width],
                  width * sizeof(float));
    }
  });
  plane.host = std::move(image);
  plane.levels = measure_levels(plane.host);
  plane.levels.noise = noise.value_or(plane.levels.noise);
  plane.buffer.hand_over();
  return std::make_shared<const Plane>(std::move(plane));
}

}  // namespace uvsplat::live
