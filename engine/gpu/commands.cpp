#include "engine/gpu/commands.hpp"

#include <algorithm>
#include <exception>
#include <stdexcept>

#include "engine/gpu/device_state.hpp"
#include "engine/gpu/picture.hpp"
#include "engine/gpu/submission.hpp"

namespace uvsplat::gpu {
namespace {

vk::Rect2D rect_of(Rectangle area) {
  return {{area.x, area.y},
          {static_cast<std::uint32_t>(area.width), static_cast<std::uint32_t>(area.height)}};
}

}  // namespace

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

  void submit(VkSemaphore done = VK_NULL_HANDLE) {
    if (!ring[current].recording()) return;
    ring[current].submit(done);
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
  const std::size_t max_along_y = DeviceLimits().workgroup_count;
  if (groups.x > state_->device.limits().workgroup_count ||
      std::max(groups.y, groups.z) > max_along_y) {
    throw std::logic_error("a dispatch has more workgroups than the device allows");
  }
  if (groups.x * groups.y * groups.z == 0) return;
  state_->command([&](Submission& submission, const vk::raii::CommandBuffer& buffer) {
    submission.bind(state_->pipelines.compute(shader, bindings), bindings, parameters);
    buffer.dispatch(groups.x, groups.y, groups.z);
  });
}

void Commands::draw(const PointDraw& draw, const Bindings& bindings, Parameters parameters) {
  if (draw.layers > static_cast<int>(state_->device.limits().colour_attachments)) {
    throw std::logic_error("a draw has more attachments than the device allows");
  }
  state_->command([&](Submission& submission, const vk::raii::CommandBuffer& buffer) {
    const TextureShape& shape = draw.target->shape();
    std::vector<vk::ImageView> layers(draw.layers);
    for (int i = 0; i < draw.layers; ++i) layers[i] = *draw.target->state().layer_views.at(i);
    submission.bind(state_->pipelines.points(draw, bindings), bindings, parameters);
    submission.begin_pass(
        state_->pipelines.render_pass(vulkan_format(shape.format), draw.layers, draw.clear), layers,
        rect_of({0, 0, shape.width, shape.height}).extent, rect_of(draw.area));
    buffer.setScissor(0, rect_of(draw.area));
    buffer.bindVertexBuffers(0, vk::Buffer(draw.points.buffer), draw.points.offset);
    const std::size_t count = draw.points.bytes / 16;
    buffer.draw(draw.quads ? 4 : count, draw.quads ? count : 1, 0, 0);
    buffer.endRenderPass();
  });
}

void Commands::paint(const Picture& picture, const PictureTarget& target) {
  const vk::Rect2D whole = rect_of({0, 0, target.width, target.height});
  const auto format = static_cast<vk::Format>(target.format);
  const vk::ClearValue background(vk::ClearColorValue(picture.background));
  std::size_t next = 0;
  // A submission has only so many descriptor sets, so a long picture takes several passes.
  do {
    state_->command([&](Submission& submission, const vk::raii::CommandBuffer& buffer) {
      submission.begin_pass(state_->pipelines.render_pass(format, 1, next == 0),
                            {vk::ImageView(target.view)}, whole.extent, whole, background);
      buffer.bindVertexBuffers(0, vk::Buffer(picture.vertices.buffer), picture.vertices.offset);
      for (; next < picture.strokes.size() && !submission.full(); ++next) {
        const auto& [brush, clip, first, count] = picture.strokes[next];
        Parameters parameters;
        parameters.bytes = brush->parameters;
        submission.bind(state_->pipelines.triangles(picture.vertex, *brush, format),
                        brush->bindings, parameters);
        buffer.setScissor(0, rect_of(clip));
        buffer.draw(count, 1, first, 0);
      }
      buffer.endRenderPass();
    });
  } while (next < picture.strokes.size());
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
  const bool volume = target.shape().kind == TextureKind::volume;
  const vk::BufferImageCopy region{
      .bufferOffset = source.offset,
      .bufferRowLength = static_cast<std::uint32_t>(pitch),
      .imageSubresource = {vk::ImageAspectFlagBits::eColor, 0,
                           volume ? 0U : static_cast<std::uint32_t>(layer), 1},
      .imageOffset = {area.x, area.y, volume ? layer : 0},
      .imageExtent = {static_cast<std::uint32_t>(area.width),
                      static_cast<std::uint32_t>(area.height), 1}};
  state_->command([&](Submission&, const vk::raii::CommandBuffer& buffer) {
    buffer.copyBufferToImage(source.buffer, *target.state().image, vk::ImageLayout::eGeneral,
                             region);
  });
}

void Commands::copy(const Texture& source, const BufferRange& target) {
  const vk::BufferImageCopy region{
      .bufferOffset = target.offset,
      .imageSubresource = {vk::ImageAspectFlagBits::eColor, 0, 0, 1},
      .imageExtent = {static_cast<std::uint32_t>(source.shape().width),
                      static_cast<std::uint32_t>(source.shape().height), 1}};
  state_->command([&](Submission&, const vk::raii::CommandBuffer& buffer) {
    buffer.copyImageToBuffer(*source.state().image, vk::ImageLayout::eGeneral, target.buffer,
                             region);
  });
}

void Commands::record(const std::function<void(VkCommandBuffer)>& recorder) {
  state_->command([&](Submission&, const vk::raii::CommandBuffer& buffer) { recorder(*buffer); });
}

void Commands::submit() {
  // A software driver gains nothing from a backlog, and a window's frames would wait behind it.
  if (state_->device.has_window() && state_->device.info().software) {
    finish();
  } else {
    state_->guarded([&] { state_->submit(); });
  }
}

void Commands::submit_and_signal(VkSemaphore done) {
  state_->guarded([&] {
    state_->ring[state_->current].open();
    state_->submit(done);
  });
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

double Commands::device_seconds() const {
  double seconds = 0;
  for (const Submission& submission : state_->ring) seconds += submission.device_seconds();
  return seconds;
}

}  // namespace uvsplat::gpu
