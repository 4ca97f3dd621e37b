#version 450
// Gather: an invocation sums the samples that reach its cell, and a workgroup has one bin's cells.
#include "shaders/projection/kernel.glsl"
#include "shaders/projection/bins.glsl"

layout(local_size_x = bin_cells, local_size_y = bin_cells) in;
layout(binding = 3) uniform samplerBuffer values;
layout(binding = 4) writeonly buffer Canvas { vec2 canvas[]; };
layout(binding = 5) uniform usamplerBuffer starts;

void main() {
  ivec2 bin = first_bin() + ivec2(gl_WorkGroupID.xy);
  ivec2 cell = bin * bin_cells + ivec2(gl_LocalInvocationID.xy);
  ivec2 farthest = max(bin - (parameters.width + bin_cells - 2) / bin_cells, first_bin());
  vec2 sum = vec2(0);
  for (int row = farthest.y; row <= bin.y; ++row) {
    int first = int(texelFetch(starts, bin_number(ivec2(farthest.x, row))).x);
    int end = int(texelFetch(starts, bin_number(ivec2(bin.x, row)) + 1).x);
    for (int index = first; index < end; ++index) {
      uvec4 place = texelFetch(places, index);
      ivec2 within = cell - first_cell(place);
      ivec2 inside = clamp(within, 0, parameters.width - 1);
      vec2 term = times(texelFetch(values, index).xy, tap(kernel_at(place), inside));
      sum += inside == within ? term : vec2(0);
    }
  }
  if (sum != vec2(0)) canvas[cell.y * parameters.canvas_side + cell.x] = sum;
}
