#pragma once

#include <deque>
#include <optional>

#include <imgui.h>

#include "engine/gpu/device.hpp"
#include "engine/gpu/swapchain.hpp"

namespace uvsplat::viewer {

/// Turns Dear ImGui's triangles into pictures. To Dear ImGui a brush is a texture, so images and
/// points take their place among its shapes, in order and clipped, with shaders of their own.
class Painter {
 public:
  Painter(gpu::Device& device, VkSurfaceKHR surface);

  gpu::Device& device() const { return device_; }
  const gpu::Texture* palettes() const { return &palettes_; }
  /// Takes up Dear ImGui's font. Call it between frames.
  void load_glyphs();

  void begin_frame();
  /// A brush for this frame. `source` owns what it binds, and is kept until the device is done.
  template <class Parameters>
  ImTextureID brush(gpu::Shader fragment, gpu::Bindings bindings, const Parameters& parameters,
                    bool opaque, std::shared_ptr<const void> source) {
    const auto bytes = std::as_bytes(std::span(&parameters, 1));
    sources_.push_back(std::move(source));
    return &brushes_.emplace_back(
        gpu::Brush{std::move(fragment), std::move(bindings), {bytes.begin(), bytes.end()}, opaque});
  }
  /// Device work that this frame's picture needs. Most frames are never painted, and skip it.
  void before_painting(std::function<void()> work) { chores_.push_back(std::move(work)); }
  bool has_chores() const { return !chores_.empty(); }

  enum class Outcome { unchanged, shown, refused };
  /// Shows the frame that Dear ImGui has just rendered, unless the window shows it already.
  Outcome show(bool damaged);
  /// The bytes of a PNG of the frame that was last given to show().
  std::string screenshot();
  int frames_painted() const { return frames_painted_; }
  /// The device's time on the last frame that it finished.
  double frame_seconds() const { return frame_seconds_; }

 private:
  void collect_triangles();
  std::string fingerprint() const;
  void upload_vertices();

  gpu::Device& device_;
  std::vector<std::shared_ptr<const void>> sources_;
  std::vector<std::shared_ptr<const void>> sources_in_use_;
  gpu::Texture palettes_;
  std::optional<gpu::Texture> glyphs_;
  gpu::Brush interface_;
  std::deque<gpu::Brush> brushes_;
  std::vector<std::function<void()>> chores_;
  std::vector<gpu::Vertex> vertices_;
  gpu::Buffer vertex_buffer_;
  gpu::Picture picture_;
  ImVec2 size_;
  std::string on_screen_;
  int frames_painted_ = 0;
  double seconds_before_ = 0;
  double frame_seconds_ = 0;
  gpu::Swapchain swapchain_;  ///< Last, since destroying it waits for all that the others serve.
};

}  // namespace uvsplat::viewer
