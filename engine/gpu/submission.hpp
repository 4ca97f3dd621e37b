#pragma once

#include <string>
#include <vector>

#include "engine/gpu/device.hpp"
#include "engine/gpu/pipelines.hpp"

namespace uvsplat::gpu {

/// One command buffer, and the short-lived objects that its commands refer to.
class Submission {
 public:
  explicit Submission(const Device& device);

  bool recording() const { return recording_; }
  bool full() const;
  /// Starts recording, unless it has. Its last use must have been waited for.
  void open();
  const vk::raii::CommandBuffer& buffer() const { return buffer_; }
  void bind(const Pipeline& pipeline, const Bindings& bindings, Parameters parameters);
  /// The viewport is the attachments' whole `extent`, of which only `area` changes.
  void begin_pass(vk::RenderPass pass, const std::vector<vk::ImageView>& attachments,
                  vk::Extent2D extent, vk::Rect2D area, vk::ClearValue background = {});
  /// `done` may be null.
  void submit(VkSemaphore done);
  /// The one that it was last submitted in.
  const std::string& stage() const { return stage_; }
  /// Waits for it, and recycles it.
  void wait();
  /// Only waits, whatever has failed.
  void abandon() noexcept;
  /// Of all its uses that have been waited for.
  double device_seconds() const { return device_seconds_; }

 private:
  void write_descriptor(vk::DescriptorSet set, std::uint32_t slot, const Binding& binding);
  void add_up_time();

  const Device& device_;
  vk::raii::CommandPool command_pool_;
  vk::raii::CommandBuffer buffer_;
  vk::raii::DescriptorPool descriptor_pool_;
  vk::raii::Fence fence_;
  vk::raii::QueryPool timestamps_{nullptr};
  double device_seconds_ = 0;
  std::vector<vk::raii::BufferView> views_;
  std::vector<vk::raii::Framebuffer> framebuffers_;
  std::string stage_;
  std::uint32_t sets_ = 0;
  bool recording_ = false;
  bool running_ = false;
};

}  // namespace uvsplat::gpu
