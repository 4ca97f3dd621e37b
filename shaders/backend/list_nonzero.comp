#version 450

// Lists the pixels that are not zero, in an order that varies. A count above the capacity says
// only that they did not fit.

#include "shaders/backend/pixel_operations.h"
#include "shaders/backend/pixel_scan.glsl"

layout(push_constant) uniform Push { NonzeroParameters parameters; };
layout(binding = 3) buffer Count { int count; };
layout(binding = 4) writeonly buffer List { NonzeroPixel list[]; };

void main() {
  Row row = scan_row(parameters.band);
  bool full = false;
  for (int x = first_x(row); x < row.end && !full; x += scan_step) {
    vec4 values = image[quad_at(row, x)];
    bvec4 listed = notEqual(floatBitsToUint(values) << 1, uvec4(0));
    if (!any(listed)) continue;
    for (int i = 0; i < 4; ++i) {
      if (!listed[i]) continue;
      int slot = atomicAdd(count, 1);
      full = slot >= parameters.capacity;
      if (!full) list[slot] = NonzeroPixel(x + i, row.y, values[i]);
    }
  }
}
