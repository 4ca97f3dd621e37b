#version 450
// Finds the peak and the sum of squares down each column, for both images of a plane.
#include "shaders/search/parameters.glsl"

layout(local_size_x = search_workgroup) in;
layout(binding = 0) readonly buffer Slab { vec2 slab[]; };
layout(binding = 1) readonly buffer Correction { float correction[]; };
layout(binding = 2) writeonly buffer Columns { vec4 columns[]; };  // Peak, squares and row.

void main() {
  const int x = min(int(gl_GlobalInvocationID.x), given.side - 1);
  const int plane = int(gl_GlobalInvocationID.y);
  const float factor = correction[x];
  vec2 peak = vec2(0);
  vec2 squares = vec2(0);
  vec2 row = vec2(0);
  for (int y = 0; y < given.side; ++y) {
    const vec2 pixel = slab[(plane * given.side + y) * given.side + x] * (factor * correction[y]);
    row = mix(row, vec2(y), greaterThan(pixel, peak));
    peak = max(peak, pixel);
    squares += pixel * pixel;
  }
  if (x != gl_GlobalInvocationID.x) return;
  const int at = 2 * (given.first_plane + plane) * given.side + x;
  columns[at] = vec4(peak.x, squares.x, row.x, 0);
  columns[at + given.side] = vec4(peak.y, squares.y, row.y, 0);
}
