#include "engine/gpu/staging_ring.hpp"

#include <algorithm>

#include "engine/gpu/stream.hpp"

namespace uvsplat::gpu {
namespace {

/// At least one grain.
std::size_t whole_grains(std::size_t bytes, std::size_t grain) {
  return std::max<std::size_t>(bytes / grain, 1) * grain;
}

}  // namespace

// Where the host shares the device's memory, large transfers need no staging.
StagingRing::StagingRing(Device& device)
    : device_(device), capacity_(device.state().shares_host_memory ? 4 << 20 : 32 << 20) {}

void StagingRing::lend(std::size_t bytes, const Transfer& transfer) {
  Stream& stream = device_.commands().stream();
  // A writer may fill several buffers at once, and a grain may be a whole buffer.
  if (lent_ || bytes > capacity_) {
    const Buffer own(device_, bytes, Placement::host);
    stream.wait_for(stream.last_use(own.state()));
    return transfer({own.state().allocation.mapped, bytes}, own.whole());
  }
  if (!ring_) ring_ = Buffer(device_, capacity_, Placement::host);
  std::erase_if(uses_, [&](const Use& use) { return stream.is_done(use.submission); });
  std::size_t begin =
      uses_.empty() ? 0 : whole_grains(uses_.back().end + binding_alignment - 1, binding_alignment);
  if (begin + bytes > capacity_) begin = 0;
  std::uint64_t busy_until = ring_.state().allocation.busy_until;
  for (const Use& use : uses_) {
    if (use.begin < begin + bytes && begin < use.end) busy_until = use.submission;
  }
  stream.wait_for(busy_until);
  lent_ = true;
  try {
    transfer({ring_.state().allocation.mapped + begin, bytes}, ring_.range(begin, bytes));
  } catch (...) {
    lent_ = false;
    throw;
  }
  lent_ = false;
  uses_.push_back({begin, begin + bytes, stream.last_use(ring_.state())});
}

void StagingRing::write(const BufferRange& target, std::size_t grain,
                        const Buffer::Writer& writer) {
  Commands& commands = device_.commands();
  const std::size_t step = whole_grains(part_bytes(), grain);
  for (std::size_t offset = 0; offset < target.bytes; offset += step) {
    // The device copies one part while the host fills the next.
    if (offset > 0) commands.stream().submit();
    lend(std::min(step, target.bytes - offset), [&](auto memory, const BufferRange& range) {
      writer(memory, offset);
      commands.copy(range, {target.buffer, target.offset + offset, range.bytes});
    });
  }
}

void StagingRing::read(const BufferRange& source, std::size_t grain, const Buffer::Reader& reader) {
  Commands& commands = device_.commands();
  // Half of the ring, so that a read seldom has to wait for room as well.
  const std::size_t step = whole_grains(capacity_ / 2, grain);
  for (std::size_t offset = 0; offset < source.bytes; offset += step) {
    lend(std::min(step, source.bytes - offset), [&](auto memory, const BufferRange& range) {
      commands.copy({source.buffer, source.offset + offset, range.bytes}, range);
      commands.finish();
      reader(memory, offset);
    });
  }
}

}  // namespace uvsplat::gpu
