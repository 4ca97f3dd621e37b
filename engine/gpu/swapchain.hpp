#pragma once

#include <memory>

#include "engine/gpu/picture.hpp"

namespace uvsplat::gpu {

/// Shows pictures in a window. It remakes its images whenever the window's size changes.
class Swapchain {
 public:
  /// Takes over the surface. Throws ResourceError if the device cannot present to it.
  Swapchain(Device& device, VkSurfaceKHR surface);
  Swapchain(const Swapchain&) = delete;
  Swapchain& operator=(const Swapchain&) = delete;
  ~Swapchain();

  /// Returns false, having shown nothing, if the window is no longer of this size or is not taking
  /// pictures at present.
  bool show(const Picture& picture, int width, int height);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace uvsplat::gpu
