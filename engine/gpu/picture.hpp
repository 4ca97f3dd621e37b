#pragma once

#include <array>
#include <vector>

#include "engine/gpu/commands.hpp"

namespace uvsplat::gpu {

struct Vertex {
  float x, y;  ///< From −1 to 1 across the target, rightwards and downwards.
  float s, t;
  std::uint32_t colour;  ///< Red in the lowest byte, and opacity in the highest.
};

/// How triangles are filled.
struct Brush {
  Shader fragment;
  Bindings bindings;
  std::vector<std::byte> parameters;
  bool opaque = false;  ///< Replace what lies beneath, which is quicker than blending over it.
};

struct Stroke {
  const Brush* brush = nullptr;
  Rectangle clip;  ///< Within the target.
  std::uint32_t first_vertex = 0;
  std::uint32_t vertices = 0;
};

/// Triangles, painted in order over a plain background.
struct Picture {
  Shader vertex;
  BufferRange vertices;
  std::vector<Stroke> strokes;
  std::array<float, 4> background{};
};

/// A colour attachment in the general layout.
struct PictureTarget {
  VkImageView view = VK_NULL_HANDLE;
  VkFormat format = VK_FORMAT_UNDEFINED;
  int width = 0;
  int height = 0;
};

/// Paints off the screen, and returns the pixels row by row from the top, packed as a vertex's
/// colour is.
std::vector<std::uint32_t> paint_to_host(Device& device, const Picture& picture, int width,
                                         int height);

}  // namespace uvsplat::gpu
