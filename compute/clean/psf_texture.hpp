#pragma once

#include "engine/gpu/commands.hpp"
#include "engine/ops/backend.hpp"
#include "shaders/clean/clean.h"

namespace uvsplat {

/// The middle of a PSF as a texture. Unlike a buffer, one binding holds any PSF, and software
/// drivers read it at scattered places with vector code.
class PsfTexture {
 public:
  /// Takes at most `side` pixels along each axis.
  PsfTexture(gpu::Device& device, const Image& psf, int side = 1 << glsl::coordinate_bits);

  /// The pixels of the PSF that it holds.
  const gpu::Rectangle& area() const { return area_; }
  bool is_whole() const { return is_whole_; }
  const glsl::PsfWindow& window() const { return window_; }
  const gpu::Texture* binding() const { return &texture_; }

 private:
  gpu::Rectangle area_;
  bool is_whole_;
  glsl::PsfWindow window_;
  gpu::Texture texture_;
};

}  // namespace uvsplat
