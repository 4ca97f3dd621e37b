#version 450

// Lists the pixels at or above the floor, which the histogram has shown to fit. Their order varies
// between runs, and nothing depends on it.

#include "shaders/backend/pixel_scan.glsl"
#include "shaders/clean/clark.h"
#include "shaders/shared/magnitude.glsl"

layout(push_constant) uniform Push { SelectParameters parameters; };
layout(binding = 3) buffer Count { int count; };
layout(binding = 4) writeonly buffer List { PixelValue list[]; };

void main() {
  Row row = scan_row(parameters.band);
  for (int x = first_x(row); x < row.end; x += scan_step) {
    vec4 values = mix(vec4(0), image[quad_at(row, x)], admitted(row, x));
    uvec4 bright = uvec4(greaterThanEqual(magnitude_of(values), uvec4(parameters.floor_magnitude)));
    // Software drivers pay for a store whether or not its branch is taken, so there is only one.
    uint waiting = bright.x | bright.y << 1 | bright.z << 2 | bright.w << 3;
    for (; waiting != 0; waiting &= waiting - 1) {
      int i = findLSB(waiting);
      list[atomicAdd(count, 1)] = PixelValue(x + i, row.y, values[i], 0);
    }
  }
}
