#include "engine/gpu/commands.hpp"

#include <algorithm>
#include <exception>
#include <stdexcept>

#include "engine/gpu/device_state.hpp"
#include "engine/gpu/submission.hpp"

namespace uvsplat::gpu {

struct Commands::State {
  Device& device;
  PipelineCache pipelines;
  std::array<Submission, 3> ring;
  std::size_t current = 0;
  std::exception_ptr failure;

  explicit State(Device& owner)
      : device(owner),
        pipelines(owner.state().device),
        ring{Submission(owner), Submission(owner), Submission(owner)} {}

  template <class Action>
  void guarded(Action&& action) {
    if (failure) std::rethrow_exception(failure);
    try {
      action();
    } catch (const vk::SystemError& error) {
      throw_device_error(error, "running commands");
    }
  }

  void submit() {
    if (!ring[current].recording()) return;
    ring[current].submit();
    current = (current + 1) % ring.size();
  }

  /// Records one command behind a barrier. The commands are large, so a global one costs little.
  template <class Recorder>
  void command(Recorder&& recorder) {
    guarded([&] {
      if (ring[current].full()) submit();
      const vk::raii::CommandBuffer& buffer = ring[current].open();
      using Access = vk::AccessFlagBits;
      constexpr auto all = vk::PipelineStageFlagBits::eAllCommands;
      const vk::MemoryBarrier barrier{.srcAccessMask = Access::eMemoryWrite,
                                      .dstAccessMask = Access::eMemoryRead | Access::eMemoryWrite};
      buffer.pipelineBarrier(all, all, {}, barrier, {}, {});
      recorder(ring[current], buffer);
    });
  }
};

Commands::Commands(Device& device) : state_(std::make_unique<State>(device)) {}

Commands::~Commands() {
  drain();
}

void Commands::dispatch(const Shader& shader, const Bindings& bindings, Parameters parameters,
                        Workgroups groups) {
  const std::size_t most_along_y = DeviceLimits().workgroup_count;
  if (groups.x > state_->device.limits().workgroup_count ||
      std::max(groups.y, groups.z) > most_along_y) {
    throw std::logic_error("a dispatch has more workgroups than the device allows");
  }
  if (groups.x * groups.y * groups.z == 0) return;
  state_->command([&](Submission& submission, const vk::raii::CommandBuffer& buffer) {
    submission.bind(state_->pipelines.compute(shader, bindings), bindings, parameters);
    buffer.dispatch(groups.x, groups.y, groups.z);
  });
}

void Commands::dispatch_indirect(const Shader& shader, const Bindings& bindings,
                                 Parameters parameters, const BufferRange& groups) {
  state_->command([&](Submission& submission, const vk::raii::CommandBuffer& buffer) {
    submission.bind(state_->pipelines.compute(shader, bindings), bindings, parameters);
    buffer.dispatchIndirect(groups.buffer, groups.offset);
  });
}

void Commands::draw(const PointDraw& draw, const Bindings& bindings, Parameters parameters) {
  if (draw.layers > static_cast<int>(state_->device.limits().colour_attachments)) {
    throw std::logic_error("a draw has more attachments than the device allows");
  }
  state_->command([&](Submission& submission, const vk::raii::CommandBuffer& buffer) {
    const vk::RenderPass pass = state_->pipelines.render_pass(draw);
    const vk::Rect2D area{{draw.area.x, draw.area.y},
                          {static_cast<std::uint32_t>(draw.area.width),
                           static_cast<std::uint32_t>(draw.area.height)}};
    const std::vector<vk::ClearValue> zeros(draw.layers);
    const TextureShape& shape = draw.target->shape();
    submission.bind(state_->pipelines.points(draw, bindings), bindings, parameters);
    buffer.beginRenderPass({.renderPass = pass,
                            .framebuffer = submission.framebuffer(pass, *draw.target, draw.layers),
                            .renderArea = area,
                            .clearValueCount = static_cast<std::uint32_t>(zeros.size()),
                            .pClearValues = zeros.data()},
                           vk::SubpassContents::eInline);
    buffer.setViewport(0, vk::Viewport{0, 0, static_cast<float>(shape.width),
                                       static_cast<float>(shape.height), 0, 1});
    buffer.setScissor(0, area);
    buffer.bindVertexBuffers(0, vk::Buffer(draw.points.buffer), draw.points.offset);
    buffer.draw(draw.points.bytes / 16, 1, 0, 0);
    buffer.endRenderPass();
  });
}

void Commands::fill(const BufferRange& range, std::uint32_t word) {
  if (range.bytes == 0) return;
  state_->command([&](Submission&, const vk::raii::CommandBuffer& buffer) {
    buffer.fillBuffer(range.buffer, range.offset, range.bytes, word);
  });
}

void Commands::copy(const BufferRange& source, const BufferRange& target) {
  if (source.bytes != target.bytes) throw std::logic_error("a copy's ranges differ in size");
  if (source.bytes == 0) return;
  state_->command([&](Submission&, const vk::raii::CommandBuffer& buffer) {
    buffer.copyBuffer(source.buffer, target.buffer,
                      vk::BufferCopy{source.offset, target.offset, source.bytes});
  });
}

void Commands::copy(const BufferRange& source, int pitch, const Texture& target, int layer,
                    Rectangle area) {
  const vk::BufferImageCopy region{.bufferOffset = source.offset,
                                   .bufferRowLength = static_cast<std::uint32_t>(pitch),
                                   .imageSubresource = {vk::ImageAspectFlagBits::eColor, 0,
                                                        static_cast<std::uint32_t>(layer), 1},
                                   .imageOffset = {area.x, area.y, 0},
                                   .imageExtent = {static_cast<std::uint32_t>(area.width),
                                                   static_cast<std::uint32_t>(area.height), 1}};
  state_->command([&](Submission&, const vk::raii::CommandBuffer& buffer) {
    buffer.copyBufferToImage(source.buffer, *target.state().image, vk::ImageLayout::eGeneral,
                             region);
  });
}

void Commands::record(const std::function<void(VkCommandBuffer)>& recorder) {
  state_->command([&](Submission&, const vk::raii::CommandBuffer& buffer) { recorder(*buffer); });
}

void Commands::submit() {
  state_->guarded([&] { state_->submit(); });
}

void Commands::finish() {
  state_->guarded([&] {
    state_->submit();
    for (Submission& submission : state_->ring) submission.wait();
  });
}

void Commands::drain() noexcept {
  try {
    finish();
  } catch (...) {
    state_->failure = std::current_exception();
  }
}

}  // namespace uvsplat::gpu
