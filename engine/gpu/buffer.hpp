#pragma once

#include <cstddef>
#include <cstring>
#include <functional>
#include <memory>
#include <span>

#include <vulkan/vulkan_core.h>

namespace uvsplat::gpu {

class Device;
struct BufferState;

/// Every driver accepts a binding that starts at a multiple of this many bytes.
inline constexpr std::size_t binding_alignment = 256;

enum class Placement { device, host };

struct BufferRange {
  VkBuffer buffer = VK_NULL_HANDLE;
  std::size_t offset = 0;
  std::size_t bytes = 0;
};

/// Device memory, with unset contents at first. It may be larger than one binding can reach.
/// It may be destroyed while commands still use it.
class Buffer {
 public:
  /// Receives one part of a transfer, and that part's offset from the start of the transfer.
  using Writer = std::function<void(std::span<std::byte> part, std::size_t offset)>;
  using Reader = std::function<void(std::span<const std::byte> part, std::size_t offset)>;

  Buffer();
  Buffer(Device& device, std::size_t bytes, Placement placement = Placement::device);
  Buffer(Buffer&& other) noexcept;
  Buffer& operator=(Buffer&& other) noexcept;
  ~Buffer();

  explicit operator bool() const { return state_ != nullptr; }
  std::size_t bytes() const { return bytes_; }
  BufferRange range(std::size_t offset, std::size_t bytes) const;
  BufferRange whole() const { return range(0, bytes_); }
  const BufferState& state() const { return *state_; }

  /// Waits for the stream that filled it, and leaves that stream: it can then be bound, and
  /// destroyed, on any thread. Its holder must keep it until the commands that read it are done.
  void hand_over();

  // Transfers keep their place among the commands. A read waits for the device, and a write of up
  // to a megabyte does not. Parts are multiples of `grain` bytes, and may be the device's own
  // memory.
  void write_parts(std::size_t bytes, std::size_t grain, const Writer& writer);
  void read_parts(std::size_t bytes, std::size_t grain, const Reader& reader,
                  std::size_t first_byte = 0) const;

  template <class T>
  void write(std::span<const T> values) {
    write_parts(values.size_bytes(), sizeof(T), [&](std::span<std::byte> part, std::size_t offset) {
      std::memcpy(part.data(), std::as_bytes(values).data() + offset, part.size());
    });
  }
  template <class T>
  void read(std::span<T> values) const {
    read_parts(values.size_bytes(), sizeof(T), [&](auto part, std::size_t offset) {
      std::memcpy(std::as_writable_bytes(values).data() + offset, part.data(), part.size());
    });
  }

 private:
  Device* device_ = nullptr;
  std::size_t bytes_ = 0;
  std::unique_ptr<BufferState> state_;
};

/// A new buffer that holds `values`.
template <class T>
Buffer upload(Device& device, std::span<const T> values) {
  Buffer buffer(device, values.size_bytes());
  buffer.write(values);
  return buffer;
}

}  // namespace uvsplat::gpu
