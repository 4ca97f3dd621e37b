#include "engine/gpu/submission.hpp"

#include <stdexcept>
#include <utility>

#include "engine/core/work_tally.hpp"
#include "engine/gpu/device_state.hpp"
#include "engine/gpu/loader.hpp"

namespace uvsplat::gpu {
namespace {

constexpr std::uint32_t max_sets = 512;
constexpr std::uint32_t max_bindings = 8;

vk::raii::DescriptorPool make_descriptor_pool(const vk::raii::Device& device) {
  constexpr std::uint32_t count = max_sets * max_bindings;
  const std::array<vk::DescriptorPoolSize, 3> sizes{
      {{vk::DescriptorType::eStorageBuffer, count},
       {vk::DescriptorType::eUniformTexelBuffer, count},
       {vk::DescriptorType::eCombinedImageSampler, count}}};
  return device.createDescriptorPool(
      {.maxSets = max_sets, .poolSizeCount = sizes.size(), .pPoolSizes = sizes.data()});
}

/// Software drivers forgive what GPUs do not, so the limits are checked here.
void check_range(const BufferRange& range, std::size_t max_bytes) {
  if (range.offset % binding_alignment != 0) throw std::logic_error("a binding is misaligned");
  if (range.bytes > max_bytes) throw std::logic_error("a binding is larger than the device allows");
}

}  // namespace

Submission::Submission(const Device& device)
    : device_(device),
      command_pool_(device.state().device.createCommandPool(
          {.queueFamilyIndex = device.state().queue_family})),
      buffer_(std::move(device.state().device.allocateCommandBuffers(
          {.commandPool = *command_pool_, .commandBufferCount = 1})[0])),
      descriptor_pool_(make_descriptor_pool(device.state().device)),
      fence_(device.state().device.createFence({})) {
  if (device.state().timestamp_bits == 0) return;
  timestamps_ = device.state().device.createQueryPool(
      {.queryType = vk::QueryType::eTimestamp, .queryCount = 2});
}

bool Submission::full() const {
  return recording_ && sets_ == max_sets;
}

void Submission::open() {
  if (recording_) return;
  buffer_.begin({.flags = vk::CommandBufferUsageFlagBits::eOneTimeSubmit});
  recording_ = true;
  if (*timestamps_) {
    buffer_.resetQueryPool(*timestamps_, 0, 2);
    buffer_.writeTimestamp(vk::PipelineStageFlagBits::eBottomOfPipe, *timestamps_, 0);
  }
}

void Submission::write_descriptor(vk::DescriptorSet set, std::uint32_t slot,
                                  const Binding& binding) {
  const vk::raii::Device& device = device_.state().device;
  vk::WriteDescriptorSet write{.dstSet = set,
                               .dstBinding = slot,
                               .descriptorCount = 1,
                               .descriptorType = descriptor_type(binding)};
  vk::DescriptorBufferInfo buffer;
  vk::DescriptorImageInfo image;
  if (const auto* range = std::get_if<BufferRange>(&binding)) {
    check_range(*range, device_.limits().storage_buffer_bytes);
    buffer = vk::DescriptorBufferInfo{range->buffer, range->offset, range->bytes};
    write.pBufferInfo = &buffer;
  } else if (const auto* texels = std::get_if<TexelRange>(&binding)) {
    check_range(texels->range,
                device_.limits().texel_buffer_elements * texel_bytes(texels->format));
    views_.push_back(device.createBufferView({.buffer = texels->range.buffer,
                                              .format = vulkan_format(texels->format),
                                              .offset = texels->range.offset,
                                              .range = texels->range.bytes}));
    write.pTexelBufferView = &*views_.back();
  } else {
    const TextureState& texture = std::get<const Texture*>(binding)->state();
    image = {*texture.sampler, *texture.view, vk::ImageLayout::eGeneral};
    write.pImageInfo = &image;
  }
  device.updateDescriptorSets(write, {});
}

void Submission::bind(const Pipeline& pipeline, const Bindings& bindings, Parameters parameters) {
  const auto storage_buffers = std::ranges::count(bindings, 0U, &Binding::index);
  if (bindings.size() > max_bindings || storage_buffers > 4) {
    throw std::logic_error("a shader has more bindings than every device allows");
  }
  const vk::DescriptorSet set = device_.state()
                                    .device
                                    .allocateDescriptorSets({.descriptorPool = *descriptor_pool_,
                                                             .descriptorSetCount = 1,
                                                             .pSetLayouts = &*pipeline.set_layout})
                                    .front()
                                    .release();
  ++sets_;
  for (std::uint32_t i = 0; i < bindings.size(); ++i) write_descriptor(set, i, bindings[i]);
  const auto point = pipeline.stages == vk::ShaderStageFlagBits::eCompute
                         ? vk::PipelineBindPoint::eCompute
                         : vk::PipelineBindPoint::eGraphics;
  buffer_.bindPipeline(point, *pipeline.pipeline);
  buffer_.bindDescriptorSets(point, *pipeline.layout, 0, set, {});
  if (parameters.bytes.empty()) return;
  buffer_.pushConstants<std::byte>(
      *pipeline.layout, pipeline.stages, 0,
      {static_cast<std::uint32_t>(parameters.bytes.size()), parameters.bytes.data()});
}

void Submission::begin_pass(vk::RenderPass pass, const std::vector<vk::ImageView>& attachments,
                            vk::Extent2D extent, vk::Rect2D area, vk::ClearValue background) {
  framebuffers_.push_back(device_.state().device.createFramebuffer(
      {.renderPass = pass,
       .attachmentCount = static_cast<std::uint32_t>(attachments.size()),
       .pAttachments = attachments.data(),
       .width = extent.width,
       .height = extent.height,
       .layers = 1}));
  const std::vector clear_values(attachments.size(), background);
  buffer_.beginRenderPass({.renderPass = pass,
                           .framebuffer = *framebuffers_.back(),
                           .renderArea = area,
                           .clearValueCount = static_cast<std::uint32_t>(clear_values.size()),
                           .pClearValues = clear_values.data()},
                          vk::SubpassContents::eInline);
  buffer_.setViewport(0, vk::Viewport{0, 0, static_cast<float>(extent.width),
                                      static_cast<float>(extent.height), 0, 1});
}

void Submission::submit(VkSemaphore done) {
  const vk::MemoryBarrier to_host{.srcAccessMask = vk::AccessFlagBits::eMemoryWrite,
                                  .dstAccessMask = vk::AccessFlagBits::eHostRead};
  buffer_.pipelineBarrier(vk::PipelineStageFlagBits::eAllCommands, vk::PipelineStageFlagBits::eHost,
                          {}, to_host, {}, {});
  if (*timestamps_) {
    buffer_.writeTimestamp(vk::PipelineStageFlagBits::eBottomOfPipe, *timestamps_, 1);
  }
  recording_ = false;
  stage_ = current_stage();
  buffer_.end();
  const vk::Semaphore signalled(done);
  const std::scoped_lock lock(device_.state().queue_lock);
  device_.state().queue.submit(vk::SubmitInfo{.commandBufferCount = 1,
                                              .pCommandBuffers = &*buffer_,
                                              .signalSemaphoreCount = signalled ? 1U : 0U,
                                              .pSignalSemaphores = &signalled},
                               *fence_);
  running_ = true;
}

void Submission::add_up_time() {
  constexpr std::size_t stride = sizeof(std::uint64_t);
  const auto [result, ticks] =
      timestamps_.getResults<std::uint64_t>(0, 2, 2 * stride, stride, vk::QueryResultFlagBits::e64);
  if (result != vk::Result::eSuccess) return;
  const DeviceState& state = device_.state();
  const std::uint64_t elapsed = (ticks[1] - ticks[0]) & (UINT64_MAX >> (64 - state.timestamp_bits));
  device_seconds_ += static_cast<double>(elapsed) * state.seconds_per_tick;
}

void Submission::wait() {
  if (!running_) return;
  running_ = false;
  const vk::raii::Device& device = device_.state().device;
  static_cast<void>(device.waitForFences(*fence_, VK_TRUE, UINT64_MAX));
  device.resetFences(*fence_);
  if (*timestamps_) add_up_time();
  command_pool_.reset();
  descriptor_pool_.reset();
  views_.clear();
  framebuffers_.clear();
  sets_ = 0;
}

void Submission::abandon() noexcept {
  if (!std::exchange(running_, false)) return;
  UVSPLAT_VULKAN_FUNCTION(vkWaitForFences);  // NOLINT(readability-identifier-naming)
  const auto fence = static_cast<VkFence>(*fence_);
  vkWaitForFences(*device_.state().device, 1, &fence, VK_TRUE, UINT64_MAX);
}

}  // namespace uvsplat::gpu
