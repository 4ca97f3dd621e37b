// Adds one plane of a canvas to the grid.
#include "shaders/raster/raster.h"

layout(local_size_x = raster_workgroup) in;
layout(constant_id = 0) const int canvas_side = 1;
// Kahan's summation, for the dense tiles that are flushed many times.
layout(constant_id = 1) const bool compensated = false;

layout(push_constant) uniform Block { ResolveParameters parameters; };
layout(binding = 1) buffer GridRows { vec4 grid[]; };
layout(binding = 2) buffer LostDigits { vec4 lost[]; };

// Two cells. The layer is twice the plane, plus the row within the pixel.
vec4 take_from_canvas(ivec3 texel);

void main() {
  ivec2 at = ivec2(gl_GlobalInvocationID.xy);
  if (at.x >= parameters.width) return;
  ivec3 texel = ivec3(parameters.x + at.x, parameters.y + at.y / 2, parameters.layer + at.y % 2);
  vec4 value = take_from_canvas(texel - ivec3(parameters.shift_x, parameters.shift_y, 0));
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
