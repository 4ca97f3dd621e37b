#version 450
// Adds rows of cells from the host to the grid.
#include "shaders/raster/raster.h"

layout(local_size_x = raster_workgroup) in;
layout(binding = 0) readonly buffer Addends { vec4 addends[]; };
layout(binding = 1) buffer GridRows { vec4 grid[]; };

void main() {
  uint index = gl_GlobalInvocationID.x;
  if (index < addends.length() && addends[index] != vec4(0)) grid[index] += addends[index];
}
