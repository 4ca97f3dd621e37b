#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <epoxy/gl.h>

// OpenGL's objects as owners. Their context must be current whenever they are used or destroyed.

namespace uvsplat::gl {

/// Every driver accepts a range of a buffer that starts at a multiple of this.
inline constexpr std::size_t range_alignment = 256;

class Object {
 public:
  using Deleter = void (*)(GLuint);

  Object(GLuint name, Deleter deleter) : name_(name), deleter_(deleter) {}
  Object(Object&& other) noexcept
      : name_(std::exchange(other.name_, 0)), deleter_(other.deleter_) {}
  Object& operator=(Object&&) = delete;
  ~Object() {
    if (name_ != 0) deleter_(name_);
  }

  GLuint name() const { return name_; }

 private:
  GLuint name_;
  Deleter deleter_;
};

struct BufferRange {
  GLuint buffer = 0;
  std::size_t offset = 0;
  std::size_t bytes = 0;

  void clear() const;
  void bind_as_storage(GLuint binding) const;
  /// Maps it while `use` runs. Writing discards what it held; reading waits for the device.
  void write(const std::function<void(std::byte*)>& use) const;
  void read(const std::function<void(const std::byte*)>& use) const;
};

class Buffer : public Object {
 public:
  explicit Buffer(std::size_t bytes);

  BufferRange range(std::size_t offset, std::size_t bytes) const { return {name(), offset, bytes}; }
  BufferRange whole() const { return range(0, bytes_); }

 private:
  std::size_t bytes_;
};

/// Shows shaders any range of a buffer as texels of one format.
class TexelView : public Object {
 public:
  explicit TexelView(GLenum format);
  void bind(GLuint unit, const BufferRange& range) const;

 private:
  GLenum format_;
};

/// A 1-D array texture of four floats.
Object make_table(int width, int layers, std::span<const float> texels, bool filtered);
/// A square 2-D array texture of four floats.
Object make_canvas(int side, int layers);
/// Draws into the canvas's first layers, one for each attachment.
Object make_framebuffer(const Object& canvas, int layers);
/// Vertices of one uvec4 each.
Object make_point_layout();

/// Sums how long the device spends between each start and stop, without waiting for it.
class Stopwatch {
 public:
  void start() { stamp(); }
  void stop() { stamp(); }
  /// Waits for the device, and starts again from zero.
  double take_seconds();

 private:
  void stamp();

  std::vector<Object> stamps_;
};

}  // namespace uvsplat::gl
