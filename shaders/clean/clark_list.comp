#version 450

// Lists the peak, and the pixels that the histogram has shown to fit. Their order varies between
// runs, and nothing depends on it.

#include "shaders/backend/pixel_scan.glsl"
#define STATE_BINDING 3
#include "shaders/clean/clark_select.glsl"
#include "shaders/clean/peak.glsl"

layout(binding = 4) writeonly buffer List { PixelValue list[]; };

void main() {
  Row row = scan_row(parameters.band);
  int end = state.status == status_running ? row.end : 0;
  uvec4 lowest = uvec4(state.list_magnitude);
  uvec4 peak_position = uvec4(state.peak_position);
  for (int x = first_x(row); x < end; x += scan_step) {
    vec4 values = mix(vec4(0), image[quad_at(row, x)], admitted(row, x));
    uvec4 positions = packed_position(ivec2(x, row.y)) + uvec4(0, 1, 2, 3);
    uvec4 bright = uvec4(greaterThanEqual(magnitude_of(values), lowest)) |
                   uvec4(equal(positions, peak_position));
    // Software drivers pay for a store whether or not its branch is taken, so there is only one.
    uint waiting = bright.x | bright.y << 1 | bright.z << 2 | bright.w << 3;
    for (; waiting != 0; waiting &= waiting - 1) {
      int i = findLSB(waiting);
      list[atomicAdd(state.candidates, 1)] = PixelValue(x + i, row.y, values[i], 0);
    }
  }
}
