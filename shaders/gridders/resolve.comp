#version 450
// Moves one plane of the compute gridders' canvas to the grid, and leaves zeros for the next round.
#include "shaders/raster/resolve.glsl"

layout(binding = 0) buffer Canvas { vec4 canvas[]; };

vec4 take_from_canvas(ivec3 texel) {
  int index = ((texel.z / 2 * canvas_side + texel.y) * 2 + texel.z % 2) * canvas_side + texel.x;
  vec4 value = canvas[index];
  if (value != vec4(0)) canvas[index] = vec4(0);
  return value;
}
