#version 450
// Adds one plane of the canvas to the grid.
#include "shaders/raster/raster.h"

layout(local_size_x = raster_workgroup) in;
layout(constant_id = 0) const int canvas_side = 1;
// Kahan's summation, for the dense tiles that are flushed many times.
layout(constant_id = 1) const bool compensated = false;

layout(push_constant) uniform Block { ResolveParameters parameters; };
layout(binding = 0) uniform sampler2DArray canvas;
layout(binding = 1) buffer GridRows { vec4 grid[]; };
layout(binding = 2) buffer LostDigits { vec4 lost[]; };

void main() {
  ivec2 at = ivec2(gl_GlobalInvocationID.xy);
  if (at.x >= parameters.width) return;
  ivec3 texel = ivec3(parameters.x + at.x, parameters.y + at.y / 2, parameters.layer + at.y % 2);
  vec4 value = texelFetch(canvas, texel, 0);
  // Much of a tile is empty, and a skipped access is a saved one.
  if (value == vec4(0)) return;
  int cell = at.y * parameters.grid_pitch + parameters.grid_column + at.x;
  if (compensated) {
    int slot = (texel.z * canvas_side + texel.y) * canvas_side + texel.x;
    vec4 before = grid[cell];
    precise vec4 addend = value - lost[slot];
    precise vec4 after = before + addend;
    precise vec4 error = (after - before) - addend;
    lost[slot] = error;
    grid[cell] = after;
  } else {
    grid[cell] += value;
  }
}
