#pragma once

#include <cstdint>
#include <vector>

#include "engine/gpu/buffer.hpp"

namespace uvsplat::gpu {

/// Host memory that a stream's transfers pass through, used round and round. A write waits only
/// if the ring is full.
class StagingRing {
 public:
  explicit StagingRing(Device& device);

  /// The largest write that is made in one part, whatever its grain.
  std::size_t part_bytes() const { return capacity_ / 4; }
  void write(const BufferRange& target, std::size_t grain, const Buffer::Writer& writer);
  void read(const BufferRange& source, std::size_t grain, const Buffer::Reader& reader);

 private:
  using Transfer = std::function<void(std::span<std::byte> memory, const BufferRange& range)>;
  struct Use {
    std::size_t begin, end;
    std::uint64_t submission;
  };

  /// Lends memory that the device is not using.
  void lend(std::size_t bytes, const Transfer& transfer);

  Device& device_;
  std::size_t capacity_;
  Buffer ring_;
  std::vector<Use> uses_;
  bool lent_ = false;
};

}  // namespace uvsplat::gpu
