#include "engine/gpu/swapchain.hpp"

#include <algorithm>
#include <optional>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/gpu/device_state.hpp"
#include "engine/gpu/loader.hpp"

namespace uvsplat::gpu {
namespace {

constexpr vk::ImageSubresourceRange whole_image{vk::ImageAspectFlagBits::eColor, 0, 1, 0, 1};
/// A hidden window may never hand an image back.
constexpr std::uint64_t patience_ns = 100'000'000;

/// Our colours are sRGB already, so the format must not encode them again.
vk::SurfaceFormatKHR choose_format(const std::vector<vk::SurfaceFormatKHR>& formats) {
  const auto plain = std::ranges::find_if(formats, [](const vk::SurfaceFormatKHR& one) {
    return one.format == vk::Format::eB8G8R8A8Unorm || one.format == vk::Format::eR8G8B8A8Unorm;
  });
  return plain == formats.end() ? formats.front() : *plain;
}

}  // namespace

struct Swapchain::State {
  struct Frame {
    vk::Image image;
    vk::raii::ImageView view;
    vk::raii::Semaphore painted;
  };

  Device& device;
  DeviceState& vulkan = device.state();
  vk::raii::SurfaceKHR surface;
  vk::raii::Fence acquired = vulkan.device.createFence({});
  vk::SurfaceFormatKHR format;
  vk::Extent2D extent;  ///< Zero when the images must be remade.
  vk::raii::SwapchainKHR chain{nullptr};
  std::vector<Frame> frames;

  State(Device& owner, VkSurfaceKHR handle)
      : device(owner), surface(vulkan.instance.handle(), handle) {}

  void wait_for_queue() {
    device.commands().drain();
    const std::scoped_lock lock(vulkan.queue_lock);
    UVSPLAT_VULKAN_FUNCTION(vkQueueWaitIdle);  // NOLINT(readability-identifier-naming)
    vkQueueWaitIdle(*vulkan.queue);
  }

  bool remake(vk::Extent2D wanted) {
    wait_for_queue();
    const vk::SurfaceCapabilitiesKHR allowed =
        vulkan.physical_device->getSurfaceCapabilitiesKHR(*surface);
    const bool any_size = allowed.currentExtent.width == UINT32_MAX;
    if (!any_size && allowed.currentExtent != wanted) return false;
    const auto alphas = static_cast<std::uint32_t>(allowed.supportedCompositeAlpha);
    frames.clear();
    chain = vulkan.device.createSwapchainKHR(
        {.surface = *surface,
         .minImageCount = allowed.minImageCount,
         .imageFormat = format.format,
         .imageColorSpace = format.colorSpace,
         .imageExtent = wanted,
         .imageArrayLayers = 1,
         .imageUsage = vk::ImageUsageFlagBits::eColorAttachment,
         .preTransform = allowed.currentTransform,
         // The lowest bit is "opaque", where that is offered.
         .compositeAlpha = static_cast<vk::CompositeAlphaFlagBitsKHR>(alphas & -alphas),
         .presentMode = vk::PresentModeKHR::eFifo,
         .clipped = VK_TRUE,
         .oldSwapchain = *chain});
    for (const vk::Image image : chain.getImages()) {
      frames.push_back({image,
                        vulkan.device.createImageView({.image = image,
                                                       .viewType = vk::ImageViewType::e2D,
                                                       .format = format.format,
                                                       .subresourceRange = whole_image}),
                        vulkan.device.createSemaphore({})});
    }
    extent = wanted;
    return true;
  }

  std::optional<std::uint32_t> acquire() {
    const auto [result, index] = chain.acquireNextImage(patience_ns, {}, *acquired);
    if (result == vk::Result::eTimeout || result == vk::Result::eNotReady) return {};
    static_cast<void>(vulkan.device.waitForFences(*acquired, VK_TRUE, UINT64_MAX));
    vulkan.device.resetFences(*acquired);
    return index;
  }

  void present(const Picture& picture, std::uint32_t index) {
    const Frame& frame = frames[index];
    Commands& commands = device.commands();
    change_layout(commands, frame.image, vk::ImageLayout::eUndefined, vk::ImageLayout::eGeneral);
    commands.paint(picture, {*frame.view, static_cast<VkFormat>(format.format),
                             static_cast<int>(extent.width), static_cast<int>(extent.height)});
    change_layout(commands, frame.image, vk::ImageLayout::eGeneral,
                  vk::ImageLayout::ePresentSrcKHR);
    commands.submit_and_signal(*frame.painted);
    const std::scoped_lock lock(vulkan.queue_lock);
    static_cast<void>(vulkan.queue.presentKHR({.waitSemaphoreCount = 1,
                                               .pWaitSemaphores = &*frame.painted,
                                               .swapchainCount = 1,
                                               .pSwapchains = &*chain,
                                               .pImageIndices = &index}));
  }
};

Swapchain::Swapchain(Device& device, VkSurfaceKHR surface)
    : state_(std::make_unique<State>(device, surface)) {
  const vk::raii::PhysicalDevice& physical = *device.state().physical_device;
  if (physical.getSurfaceSupportKHR(device.state().queue_family, surface) == VK_FALSE) {
    throw ResourceError(fmt::format(
        "{} cannot draw on this display; choose another device with --device (see 'uvsplat "
        "devices'), or use 'uvsplat image'",
        device.info().name));
  }
  state_->format = choose_format(physical.getSurfaceFormatsKHR(surface));
}

Swapchain::~Swapchain() {
  state_->wait_for_queue();
}

bool Swapchain::show(const Picture& picture, int width, int height) {
  const vk::Extent2D wanted{static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(height)};
  try {
    if (wanted != state_->extent && !state_->remake(wanted)) return false;
    const std::optional<std::uint32_t> index = state_->acquire();
    if (index) state_->present(picture, *index);
    return index.has_value();
  } catch (const vk::OutOfDateKHRError&) {
    state_->extent = vk::Extent2D{};
    return false;
  } catch (const vk::SystemError& error) {
    throw_device_error(error, "showing the window");
  }
}

}  // namespace uvsplat::gpu
