#version 450
// Places one sprite for a run of samples that share a bin. Sprites lie on whole pixels, and the
// samples' exact places reach the fragments as data: GPUs snap vertices to 1/256 pixel.
#include "shaders/raster/lookup.glsl"

layout(location = 0) in uvec4 sprite;  // Address, first sample, number of samples.
layout(location = 0) flat out uvec4 run;

void main() {
  const float side = float(kernel_pixels + bin_pixels - 1);
  vec2 centre = vec2(pixel_of(sprite.x)) + 0.5 * side;
  gl_Position = vec4(centre * (2.0 / float(canvas_side)) - 1, 0, 1);
  gl_PointSize = side;
  run = sprite;
}
