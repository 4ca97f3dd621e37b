#include "engine/gpu/commands.hpp"

#include <algorithm>
#include <stdexcept>

#include "engine/gpu/picture.hpp"
#include "engine/gpu/stream.hpp"

namespace uvsplat::gpu {
namespace {

using CommandBuffer = const vk::raii::CommandBuffer&;

vk::Rect2D rect_of(Rectangle area) {
  return {{area.x, area.y},
          {static_cast<std::uint32_t>(area.width), static_cast<std::uint32_t>(area.height)}};
}

Access access_to(const BufferRange& range, bool writes) {
  return {handle_of(vk::Buffer(range.buffer)), range.offset, range.offset + range.bytes, writes};
}

/// For a copy to or from a texture, whose area sets how far it goes.
Access access_from(const BufferRange& range, bool writes) {
  return {handle_of(vk::Buffer(range.buffer)), range.offset, SIZE_MAX, writes};
}

Access write_to_layers(const Texture& texture, std::size_t first, std::size_t count) {
  return {texture.state().handle, first, first + count, true};
}

std::vector<Access> accesses_of(const Pipeline& pipeline, const Bindings& bindings) {
  std::vector<Access> accesses;
  for (std::size_t i = 0; i < bindings.size(); ++i) {
    if (const auto* range = std::get_if<BufferRange>(&bindings[i])) {
      accesses.push_back(access_to(*range, (pipeline.written_bindings >> i & 1) != 0));
    } else if (const auto* texels = std::get_if<TexelRange>(&bindings[i])) {
      accesses.push_back(access_to(texels->range, false));
    } else {
      accesses.push_back({std::get<const Texture*>(bindings[i])->state().handle});
    }
  }
  return accesses;
}

}  // namespace

Commands::Commands(Device& device) : stream_(std::make_unique<Stream>(device)) {}

Commands::~Commands() = default;

void Commands::dispatch(const Shader& shader, const Bindings& bindings, Parameters parameters,
                        Workgroups groups) {
  const std::size_t max_along_y = DeviceLimits().workgroup_count;
  if (groups.x > stream_->device().limits().workgroup_count ||
      std::max(groups.y, groups.z) > max_along_y) {
    throw std::logic_error("a dispatch has more workgroups than the device allows");
  }
  if (groups.x * groups.y * groups.z == 0) return;
  const Pipeline* pipeline = nullptr;
  stream_->guarded([&] { pipeline = &stream_->pipelines().compute(shader, bindings); });
  const std::vector<Access> accesses = accesses_of(*pipeline, bindings);
  stream_->command(accesses, {.dispatches = 1}, [&](Submission& submission, CommandBuffer buffer) {
    submission.bind(*pipeline, bindings, parameters);
    buffer.dispatch(groups.x, groups.y, groups.z);
  });
}

void Commands::draw(const PointDraw& draw, const Bindings& bindings, Parameters parameters) {
  if (draw.layers > static_cast<int>(stream_->device().limits().colour_attachments)) {
    throw std::logic_error("a draw has more attachments than the device allows");
  }
  const Pipeline* pipeline = nullptr;
  stream_->guarded([&] { pipeline = &stream_->pipelines().points(draw, bindings); });
  std::vector<Access> accesses = accesses_of(*pipeline, bindings);
  accesses.push_back(access_to(draw.points, false));
  accesses.push_back(write_to_layers(*draw.target, 0, draw.layers));
  stream_->command(accesses, {.draws = 1}, [&](Submission& submission, CommandBuffer buffer) {
    const TextureShape& shape = draw.target->shape();
    std::vector<vk::ImageView> layers(draw.layers);
    for (int i = 0; i < draw.layers; ++i) layers[i] = *draw.target->state().layer_views.at(i);
    submission.bind(*pipeline, bindings, parameters);
    submission.begin_pass(
        stream_->pipelines().render_pass(vulkan_format(shape.format), draw.layers, draw.clear),
        layers, rect_of({0, 0, shape.width, shape.height}).extent, rect_of(draw.area));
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
    stream_->opaque_command([&](Submission& submission, CommandBuffer buffer) {
      submission.begin_pass(stream_->pipelines().render_pass(format, 1, next == 0),
                            {vk::ImageView(target.view)}, whole.extent, whole, background);
      buffer.bindVertexBuffers(0, vk::Buffer(picture.vertices.buffer), picture.vertices.offset);
      for (; next < picture.strokes.size() && !submission.full(); ++next) {
        const auto& [brush, clip, first, count] = picture.strokes[next];
        Parameters parameters;
        parameters.bytes = brush->parameters;
        submission.bind(stream_->pipelines().triangles(picture.vertex, *brush, format),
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
  const std::array accesses{access_to(range, true)};
  stream_->command(accesses, {}, [&](Submission&, CommandBuffer buffer) {
    buffer.fillBuffer(range.buffer, range.offset, range.bytes, word);
  });
}

void Commands::copy(const BufferRange& source, const BufferRange& target) {
  if (source.bytes != target.bytes) throw std::logic_error("a copy's ranges differ in size");
  if (source.bytes == 0) return;
  const std::array accesses{access_to(source, false), access_to(target, true)};
  stream_->command(accesses, {}, [&](Submission&, CommandBuffer buffer) {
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
  const std::array accesses{access_from(source, false), write_to_layers(target, layer, 1)};
  stream_->command(accesses, {}, [&](Submission&, CommandBuffer buffer) {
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
  const std::array accesses{Access{source.state().handle}, access_from(target, true)};
  stream_->command(accesses, {}, [&](Submission&, CommandBuffer buffer) {
    buffer.copyImageToBuffer(*source.state().image, vk::ImageLayout::eGeneral, target.buffer,
                             region);
  });
}

void Commands::record(const std::function<void(VkCommandBuffer)>& recorder) {
  stream_->opaque_command([&](Submission&, CommandBuffer buffer) { recorder(*buffer); });
}

void Commands::submit() {
  // A software driver gains nothing from a backlog, and a window's frames would wait behind it.
  if (stream_->device().has_window() && stream_->device().info().software) {
    finish();
  } else {
    stream_->submit();
  }
}

void Commands::submit_and_signal(VkSemaphore done) {
  stream_->submit(done);
}

void Commands::finish() {
  stream_->finish();
}

void Commands::end_stage() {
  if (stream_->device().state().times_stages) {
    finish();
  } else {
    submit();
  }
}

void Commands::drain() noexcept {
  stream_->drain();
}

double Commands::device_seconds() const {
  return stream_->device_seconds();
}

}  // namespace uvsplat::gpu
