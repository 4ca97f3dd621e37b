#pragma once

#include <cstdint>
#include <memory>
#include <span>

namespace uvsplat::gpu {

class Device;
struct TextureState;

enum class TexelFormat { r32f, rg32f, rgba32f, r32ui, rgba32ui, rgba8 };

std::size_t texel_bytes(TexelFormat format);

enum class TextureKind {
  layers,  ///< A sampler2DArray.
  tables,  ///< A sampler1DArray.
  canvas,  ///< A sampler2DArray that can be drawn to.
  volume,  ///< A sampler3D, whose layers are filtered too.
};

/// The most texels along any side of a volume, and the most layers of any other texture.
int max_volume_side(const Device& device);
inline constexpr int max_layers = 256;

struct TextureShape {
  TextureKind kind = TextureKind::layers;
  TexelFormat format = TexelFormat::rgba32f;
  int width = 1;
  int height = 1;
  int layers = 1;
  bool filtered = false;  ///< Linear, not nearest, look-ups. Both clamp at the edges.
};

/// An image on the device, always in the general layout. It may go while commands still use it.
class Texture {
 public:
  Texture(Device& device, const TextureShape& shape);
  /// A texture that holds `texels`, layer by layer.
  Texture(Device& device, const TextureShape& shape, std::span<const float> texels);
  Texture(const Texture&) = delete;
  Texture& operator=(const Texture&) = delete;
  ~Texture();

  const TextureShape& shape() const { return shape_; }
  const TextureState& state() const { return *state_; }

 private:
  Device& device_;
  TextureShape shape_;
  std::unique_ptr<TextureState> state_;
};

}  // namespace uvsplat::gpu
