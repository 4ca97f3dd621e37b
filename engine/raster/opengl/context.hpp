#pragma once

#include <memory>
#include <mutex>

#include "engine/gpu/device.hpp"

namespace uvsplat::gl {

/// An OpenGL 4.5 context without a window. It must outlive its objects.
class Context {
 public:
  /// The selector is a part of a renderer's name, or its number among EGL's devices. Throws a
  /// ResourceError with the reason and the cure if there is no such context to be had.
  explicit Context(const gpu::DeviceOptions& options);

  /// In the strict profile its limits are the least that the Vulkan gridders assume.
  const gpu::DeviceInfo& info() const { return info_; }
  bool strict() const { return strict_; }

 private:
  friend class Current;

  void* display_ = nullptr;
  std::shared_ptr<void> handle_;
  gpu::DeviceInfo info_;
  bool strict_;
  std::mutex in_use_;
};

/// Lends a context to this thread. Every OpenGL call needs one, deleting an object too; between
/// them the context belongs to no thread. They do not nest.
class Current {
 public:
  explicit Current(Context& context);
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
  ~Current();

 private:
  Context& context_;
  std::lock_guard<std::mutex> lock_;
};

/// Throws if a call has failed since the last check: a ResourceError where memory ran out.
void check_errors();

}  // namespace uvsplat::gl
