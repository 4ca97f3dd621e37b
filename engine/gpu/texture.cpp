#include "engine/gpu/texture.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "engine/gpu/loader.hpp"
#include "engine/gpu/stream.hpp"

namespace uvsplat::gpu {
namespace {

vk::ImageSubresourceRange layer_range(std::uint32_t first, std::uint32_t count) {
  return {vk::ImageAspectFlagBits::eColor, 0, 1, first, count};
}

int array_layers(const TextureShape& shape) {
  return shape.kind == TextureKind::volume ? 1 : shape.layers;
}

std::pair<vk::ImageType, vk::ImageViewType> types_of(TextureKind kind) {
  if (kind == TextureKind::tables) return {vk::ImageType::e1D, vk::ImageViewType::e1DArray};
  if (kind == TextureKind::volume) return {vk::ImageType::e3D, vk::ImageViewType::e3D};
  return {vk::ImageType::e2D, vk::ImageViewType::e2DArray};
}

void create_objects(Device& owner, const TextureShape& shape, TextureState& texture) {
  const DeviceState& device = owner.state();
  using Usage = vk::ImageUsageFlagBits;
  vk::ImageUsageFlags usage = Usage::eSampled | Usage::eTransferDst | Usage::eTransferSrc;
  const auto [image_type, view_type] = types_of(shape.kind);
  const bool canvas = shape.kind == TextureKind::canvas;
  if (canvas) usage |= Usage::eColorAttachment;
  texture.image = device.device.createImage({
      .imageType = image_type,
      .format = vulkan_format(shape.format),
      .extent = {static_cast<std::uint32_t>(shape.width), static_cast<std::uint32_t>(shape.height),
                 static_cast<std::uint32_t>(shape.layers / array_layers(shape))},
      .mipLevels = 1,
      .arrayLayers = static_cast<std::uint32_t>(array_layers(shape)),
      .usage = usage,
  });
  owner.commands().stream().adopt(texture, handle_of(*texture.image),
                                  texture.image.getMemoryRequirements(), Placement::device, true);
  texture.image.bindMemory(texture.allocation.memory, texture.allocation.offset);

  const auto view = [&](vk::ImageViewType type, int first, int count) {
    return device.device.createImageView({.image = *texture.image,
                                          .viewType = type,
                                          .format = vulkan_format(shape.format),
                                          .subresourceRange = layer_range(first, count)});
  };
  texture.view = view(view_type, 0, array_layers(shape));
  for (int layer = 0; canvas && layer < shape.layers; ++layer) {
    texture.layer_views.push_back(view(vk::ImageViewType::e2D, layer, 1));
  }
  const vk::Filter filter = shape.filtered ? vk::Filter::eLinear : vk::Filter::eNearest;
  constexpr auto clamp = vk::SamplerAddressMode::eClampToEdge;
  texture.sampler = device.device.createSampler({.magFilter = filter,
                                                 .minFilter = filter,
                                                 .addressModeU = clamp,
                                                 .addressModeV = clamp,
                                                 .addressModeW = clamp});
}

}  // namespace

vk::Format vulkan_format(TexelFormat format) {
  constexpr std::array formats{vk::Format::eR32Sfloat,          vk::Format::eR32G32Sfloat,
                               vk::Format::eR32G32B32A32Sfloat, vk::Format::eR32Uint,
                               vk::Format::eR32G32B32A32Uint,   vk::Format::eR8G8B8A8Unorm};
  return formats.at(static_cast<int>(format));
}

void change_layout(Commands& commands, vk::Image image, vk::ImageLayout from, vk::ImageLayout to) {
  commands.record([&](VkCommandBuffer buffer) {
    const VkImageMemoryBarrier transition = vk::ImageMemoryBarrier{
        .srcAccessMask = vk::AccessFlagBits::eMemoryWrite,
        .dstAccessMask = vk::AccessFlagBits::eMemoryRead | vk::AccessFlagBits::eMemoryWrite,
        .oldLayout = from,
        .newLayout = to,
        .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
        .image = image,
        .subresourceRange = layer_range(0, VK_REMAINING_ARRAY_LAYERS)};
    UVSPLAT_VULKAN_FUNCTION(vkCmdPipelineBarrier);  // NOLINT(readability-identifier-naming)
    vkCmdPipelineBarrier(buffer, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, nullptr, 0, nullptr, 1,
                         &transition);
  });
}

std::size_t texel_bytes(TexelFormat format) {
  return std::array<std::size_t, 6>{4, 8, 16, 4, 16, 4}.at(static_cast<int>(format));
}

int max_volume_side(const Device& device) {
  constexpr int guaranteed = 256;
  if (device.strict()) return guaranteed;
  return static_cast<int>(
      device.state().physical_device->getProperties().limits.maxImageDimension3D);
}

Texture::Texture(Device& device, const TextureShape& shape)
    : device_(device), shape_(shape), state_(std::make_unique<TextureState>()) {
  const bool volume = shape.kind == TextureKind::volume;
  const int max_side =
      volume ? max_volume_side(device) : static_cast<int>(device.limits().framebuffer_side);
  if (std::max(shape.width, shape.height) > max_side ||
      shape.layers > (volume ? max_side : max_layers)) {
    throw std::logic_error("a texture is larger than the device allows");
  }
  try {
    create_objects(device, shape, *state_);
  } catch (const vk::SystemError& error) {
    throw_device_error(error, "allocating a texture");
  }
  change_layout(device.commands(), *state_->image, vk::ImageLayout::eUndefined,
                vk::ImageLayout::eGeneral);
}

Texture::Texture(Device& device, const TextureShape& shape, std::span<const float> texels)
    : Texture(device, shape) {
  const Buffer source = upload(device, texels);
  const std::size_t layer_bytes = source.bytes() / shape.layers;
  for (int layer = 0; layer < shape.layers; ++layer) {
    device.commands().copy(source.range(layer * layer_bytes, layer_bytes), shape.width, *this,
                           layer, {0, 0, shape.width, shape.height});
  }
}

Texture::~Texture() {
  device_.commands().stream().retire(std::move(state_));
}

}  // namespace uvsplat::gpu
