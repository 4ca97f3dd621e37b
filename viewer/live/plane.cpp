#include "viewer/live/plane.hpp"

#include "engine/gpu/commands.hpp"
#include "engine/gpu/device.hpp"

namespace uvsplat::live {

const gpu::Buffer& Plane::on(gpu::Device& device) const {
  if (buffer) return *buffer;
  const std::size_t width = image->geometry.width;
  const std::size_t row_bytes = pitch * sizeof(float);
  gpu::Buffer rows(device, row_bytes * image->geometry.height);
  rows.write_parts(rows.bytes(), row_bytes, [&](auto part, std::size_t offset) {
    for (std::size_t at = 0; at < part.size(); at += row_bytes) {
      std::memcpy(&part[at], &image->pixels[(offset + at) / row_bytes * width],
                  width * sizeof(float));
    }
  });
  rows.hand_over();
  return buffer.emplace(std::move(rows));
}

SharedPlane plane_of(std::shared_ptr<const HostImage> image, std::optional<double> noise) {
  const std::size_t row_bytes =
      gpu::groups_for(image->geometry.width * sizeof(float), gpu::binding_alignment) *
      gpu::binding_alignment;
  Plane plane{.pitch = static_cast<int>(row_bytes / sizeof(float)),
              .levels = measure_levels(*image)};
  plane.image = std::move(image);
  plane.levels.noise = noise.value_or(plane.levels.noise);
  return std::make_shared<const Plane>(std::move(plane));
}

SharedPlane plane_of(HostImage image) {
  return plane_of(std::make_shared<HostImage>(std::move(image)), {});
}

}  // namespace uvsplat::live
