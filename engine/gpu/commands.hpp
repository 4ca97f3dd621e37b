#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "engine/gpu/buffer.hpp"
#include "engine/gpu/texture.hpp"

namespace uvsplat::gpu {

/// A buffer range that a shader reads with texelFetch, which software drivers vectorise.
struct TexelRange {
  BufferRange range;
  TexelFormat format;
};

/// A storage buffer, a texel buffer or a sampled texture. Bindings are numbered from 0, in set 0.
using Binding = std::variant<BufferRange, TexelRange, const Texture*>;
using Bindings = std::vector<Binding>;

/// Embedded SPIR-V and its specialization constants, numbered from 0.
struct Shader {
  std::string_view spirv;
  std::vector<std::int32_t> constants;
};

/// The bytes of a struct that is shared with a shader, as push constants.
struct Parameters {
  std::span<const std::byte> bytes;

  Parameters() = default;
  template <class Struct>
  Parameters(const Struct& values) : bytes(std::as_bytes(std::span(&values, 1))) {
    static_assert(sizeof(Struct) <= 128 && sizeof(Struct) % 4 == 0);
  }
};

struct Workgroups {
  std::size_t x = 1;
  std::size_t y = 1;
  std::size_t z = 1;
};

struct Rectangle {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;
};

/// Points that are added into the first `layers` layers of a texture, one attachment each.
struct PointDraw {
  Shader vertex;
  Shader fragment;
  const Texture* target = nullptr;
  int layers = 1;
  Rectangle area;      ///< Nothing outside it changes.
  bool clear = false;  ///< Zero the area first.
  BufferRange points;  ///< One uvec4 each.
  bool quads = false;  ///< Draw each as an instance of a strip of four vertices, of any size.
};

struct Picture;
struct PictureTarget;
class Stream;

/// The device's stream of work. Each command sees all that earlier ones wrote, and pipelines are
/// built on first use. Use it from one thread at a time.
class Commands {
 public:
  explicit Commands(Device& device);
  Commands(const Commands&) = delete;
  Commands& operator=(const Commands&) = delete;
  ~Commands();

  void dispatch(const Shader& shader, const Bindings& bindings, Parameters parameters,
                Workgroups groups);
  void draw(const PointDraw& draw, const Bindings& bindings, Parameters parameters);
  void paint(const Picture& picture, const PictureTarget& target);
  void fill(const BufferRange& range, std::uint32_t word = 0);
  void copy(const BufferRange& source, const BufferRange& target);
  /// Copies rows that lie `pitch` texels apart into an area of a texture's layer.
  void copy(const BufferRange& source, int pitch, const Texture& target, int layer, Rectangle area);
  /// Copies a texture's first layer, row by row.
  void copy(const Texture& source, const BufferRange& target);
  /// Lets another library record commands.
  void record(const std::function<void(VkCommandBuffer)>& recorder);

  /// Starts what was recorded. Call it about every 100 ms of device work, because drivers reset a
  /// GPU that takes long. It waits only when a few submissions are ahead.
  void submit();
  /// Submits without waiting, and signals the semaphore when all is done.
  void submit_and_signal(VkSemaphore done);
  /// Submits, and waits for everything.
  void finish();
  /// Submits a stage's last commands. It waits for them only where device_seconds() is kept.
  void end_stage();
  /// finish() for destructors: a failure is kept for the next submission to throw.
  void drain() noexcept;

  /// The device's time on this stream up to the last finish(), from its timestamps. It is zero
  /// unless the device has a window or was asked for them.
  double device_seconds() const;
  Stream& stream() { return *stream_; }

 private:
  std::unique_ptr<Stream> stream_;
};

/// How many groups of `size` cover `count`.
constexpr std::size_t groups_for(std::size_t count, std::size_t size) {
  return (count + size - 1) / size;
}

}  // namespace uvsplat::gpu
