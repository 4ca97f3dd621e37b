#include "engine/gpu/buffer.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/core.h>

#include "engine/core/units.hpp"
#include "engine/gpu/device_error.hpp"
#include "engine/gpu/stream.hpp"

namespace uvsplat::gpu {

Buffer::Buffer() = default;
Buffer::Buffer(Buffer&& other) noexcept = default;

Buffer::Buffer(Device& device, std::size_t bytes, Placement placement)
    : device_(&device), bytes_(bytes), state_(std::make_unique<BufferState>()) {
  const std::string size = format_bytes(static_cast<double>(bytes));
  if (bytes > device.limits().allocation_bytes) {
    throw DeviceError(fmt::format(
        "a buffer of {} is more than the {} that {} allows; use a smaller --size or less data",
        size, format_bytes(static_cast<double>(device.limits().allocation_bytes)),
        device.info().name));
  }
  using Usage = vk::BufferUsageFlagBits;
  try {
    state_->buffer = device.state().device.createBuffer(
        {.size = std::max(bytes, binding_alignment),
         .usage = Usage::eStorageBuffer | Usage::eUniformTexelBuffer | Usage::eVertexBuffer |
                  Usage::eTransferSrc | Usage::eTransferDst});
    device.commands().stream().adopt(*state_, handle_of(*state_->buffer),
                                     state_->buffer.getMemoryRequirements(), placement, false);
    state_->buffer.bindMemory(state_->allocation.memory, state_->allocation.offset);
  } catch (const vk::SystemError& error) {
    throw_device_error(error, "allocating " + size);
  }
  // Recycled memory may hold anything, and a NaN shows.
  if (device.strict() && placement == Placement::device)
    device.commands().fill(range(0, bytes / 4 * 4), UINT32_MAX);
}

Buffer& Buffer::operator=(Buffer&& other) noexcept {
  std::swap(device_, other.device_);
  std::swap(bytes_, other.bytes_);
  std::swap(state_, other.state_);
  return *this;
}

Buffer::~Buffer() {
  if (!state_ || !state_->stream) return;
  Stream& stream = *state_->stream;
  stream.retire(std::move(state_));
}

void Buffer::hand_over() {
  device_->commands().finish();
  state_->device = device_->share().shared;
  state_->stream = nullptr;
  device_ = nullptr;
}

BufferRange Buffer::range(std::size_t offset, std::size_t bytes) const {
  if (offset + bytes > bytes_) throw std::logic_error("a range passes the end of its buffer");
  return {*state_->buffer, offset, bytes};
}

void Buffer::write_parts(std::size_t bytes, std::size_t grain, const Writer& writer) {
  const BufferRange target = range(0, bytes);
  if (bytes == 0) return;
  Stream& stream = *state_->stream;
  device_->state().count({.uploaded_bytes = static_cast<std::int64_t>(bytes)});
  // The device works while the host writes.
  stream.start_shaders();
  const std::uint64_t last_use = stream.last_use(*state_);
  const bool queues = !stream.is_done(last_use) && bytes <= stream.staging().part_bytes();
  if (queues || !state_->allocation.mapped) return stream.staging().write(target, grain, writer);
  stream.wait_for(last_use);
  writer({state_->allocation.mapped, bytes}, 0);
}

void Buffer::read_parts(std::size_t bytes, std::size_t grain, const Reader& reader,
                        std::size_t first_byte) const {
  const BufferRange source = range(first_byte, bytes);
  if (bytes == 0) return;
  Stream& stream = *state_->stream;
  device_->state().count({.downloaded_bytes = static_cast<std::int64_t>(bytes)});
  if (!state_->allocation.mapped) return stream.staging().read(source, grain, reader);
  stream.wait_for(stream.last_use(*state_));
  reader({state_->allocation.mapped + first_byte, bytes}, 0);
}

}  // namespace uvsplat::gpu
