#include "compute/vulkan/vulkan_backend.hpp"

#include <cstring>

#include "compute/vulkan/vulkan_image.hpp"
#include "engine/gpu/commands.hpp"

namespace uvsplat {

std::unique_ptr<Image> VulkanBackend::make_image(const ImageGeometry& geometry) {
  return std::make_unique<VulkanImage>(device_, geometry);
}

void VulkanBackend::upload(const HostImage& source, Image& target) {
  VulkanImage& image = on_device(target);
  const std::size_t width = image.geometry().width;
  const std::size_t used = sizeof(float) * width;
  const std::size_t pitch = sizeof(float) * image.pitch();
  image.buffer().write_parts(image.buffer().bytes(), pitch, [&](auto part, std::size_t offset) {
    for (std::size_t at = 0; at < part.size(); at += pitch) {
      std::memcpy(&part[at], &source.pixels[(offset + at) / pitch * width], used);
      std::memset(part.data() + at + used, 0, pitch - used);
    }
  });
}

HostImage VulkanBackend::download(const Image& image) {
  const gpu::Buffer& buffer = on_device(image).buffer();
  const std::size_t width = image.geometry().width;
  const std::size_t pitch = sizeof(float) * on_device(image).pitch();
  HostImage result;
  result.geometry = image.geometry();
  result.pixels.resize(result.geometry.pixels());
  buffer.read_parts(buffer.bytes(), pitch, [&](auto part, std::size_t offset) {
    for (std::size_t at = 0; at < part.size(); at += pitch) {
      std::memcpy(&result.pixels[(offset + at) / pitch * width], &part[at], sizeof(float) * width);
    }
  });
  return result;
}

void VulkanBackend::copy(const Image& source, Image& target) {
  device_.commands().copy(on_device(source).buffer().whole(), on_device(target).buffer().whole());
}

}  // namespace uvsplat
