#pragma once

#include "engine/gpu/commands.hpp"
#include "engine/ops/backend.hpp"
#include "shaders/clean/clean.h"

namespace uvsplat {

/// At most `side` pixels along each axis, around the centre.
gpu::Rectangle middle_of(const ImageGeometry& geometry, int side);

/// Shows the PSF to shaders/clean/psf.glsl, even one too large for a storage buffer's binding. It
/// is read in place as a texel buffer, which software drivers do fastest. Where the device's texel
/// buffers are too short, it is copied to the layers of a texture. The PSF must outlive it.
class PsfLookup {
 public:
  /// Shows at most `side` pixels along each axis, around the centre.
  PsfLookup(gpu::Device& device, const Image& psf, int side = 1 << glsl::coordinate_bits);

  const glsl::PsfWindow& window() const { return window_; }
  /// The same, cut down to at most `side` pixels.
  glsl::PsfWindow window(int side) const;
  gpu::Shader specialize(std::string_view spirv) const { return {spirv, {is_tiled_ ? 1 : 0}}; }
  /// A shader's other bindings, and then the PSF's.
  gpu::Bindings after(gpu::Bindings others) const;

 private:
  void copy_to_tiles(gpu::Device& device, const Image& psf) const;

  gpu::Rectangle area_;
  glsl::PsfWindow window_;
  gpu::TexelRange texels_;
  bool is_tiled_;
  gpu::Texture tiles_;
};

}  // namespace uvsplat
