// Adds some rows of a batch's cells from the canvas to the grid.
#include "shaders/projection/projection.h"

layout(local_size_x = projection_workgroup) in;
layout(push_constant) uniform Block { ConvolveParameters parameters; };
layout(binding = 1) buffer GridRows { vec2 grid[]; };

vec2 take_from_canvas(ivec2 cell);

void main() {
  ivec2 at = ivec2(gl_GlobalInvocationID.xy);
  if (at.x >= parameters.columns) return;
  vec2 value = take_from_canvas(ivec2(parameters.x, parameters.y) + at);
  if (value != vec2(0)) grid[at.y * parameters.grid_pitch + parameters.grid_column + at.x] += value;
}
