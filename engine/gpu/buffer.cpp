#include "engine/gpu/buffer.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/core.h>

#include "engine/core/units.hpp"
#include "engine/gpu/commands.hpp"
#include "engine/gpu/device.hpp"
#include "engine/gpu/device_error.hpp"
#include "engine/gpu/device_state.hpp"

namespace uvsplat::gpu {
namespace {

std::size_t staging_bytes(std::size_t bytes, std::size_t grain) {
  constexpr std::size_t aim = std::size_t{32} << 20;
  return std::min(bytes, std::max<std::size_t>(aim / grain, 1) * grain);
}

}  // namespace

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
    state_->allocation = device.state().allocate(state_->buffer.getMemoryRequirements(), placement);
    state_->buffer.bindMemory(*state_->allocation.memory, 0);
  } catch (const vk::SystemError& error) {
    throw_device_error(error, "allocating " + size);
  }
}

Buffer& Buffer::operator=(Buffer&& other) noexcept {
  std::swap(device_, other.device_);
  std::swap(bytes_, other.bytes_);
  std::swap(state_, other.state_);
  return *this;
}

Buffer::~Buffer() {
  if (state_ && device_) device_->commands().drain();
}

void Buffer::hand_over() {
  device_->commands().finish();
  state_->device = device_->share().shared;
  device_ = nullptr;
}

BufferRange Buffer::range(std::size_t offset, std::size_t bytes) const {
  if (offset + bytes > bytes_) throw std::logic_error("a range passes the end of its buffer");
  return {*state_->buffer, offset, bytes};
}

void Buffer::write_parts(std::size_t bytes, std::size_t grain, const Writer& writer) {
  if (range(0, bytes).bytes == 0) return;
  Commands& commands = device_->commands();
  if (state_->allocation.mapped) {
    commands.finish();
    writer({state_->allocation.mapped, bytes}, 0);
    return;
  }
  const Buffer staging(*device_, staging_bytes(bytes, grain), Placement::host);
  for (std::size_t offset = 0; offset < bytes; offset += staging.bytes()) {
    const std::size_t part = std::min(staging.bytes(), bytes - offset);
    writer({staging.state_->allocation.mapped, part}, offset);
    commands.copy(staging.range(0, part), range(offset, part));
    commands.finish();
  }
}

void Buffer::read_parts(std::size_t bytes, std::size_t grain, const Reader& reader) const {
  if (range(0, bytes).bytes == 0) return;
  Commands& commands = device_->commands();
  if (state_->allocation.mapped) {
    commands.finish();
    reader({state_->allocation.mapped, bytes}, 0);
    return;
  }
  const Buffer staging(*device_, staging_bytes(bytes, grain), Placement::host);
  for (std::size_t offset = 0; offset < bytes; offset += staging.bytes()) {
    const std::size_t part = std::min(staging.bytes(), bytes - offset);
    commands.copy(range(offset, part), staging.range(0, part));
    commands.finish();
    reader({staging.state_->allocation.mapped, part}, offset);
  }
}

}  // namespace uvsplat::gpu
