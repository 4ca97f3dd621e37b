#version 450

// Counts the pixels that may be listed, by magnitude, and finds the first place of the peak.

#include "shaders/backend/pixel_scan.glsl"
#define STATE_BINDING 3
#include "shaders/clean/clark_select.glsl"
#include "shaders/clean/peak.glsl"

void main() {
  Row row = scan_row(parameters.band);
  uint peak = state.top_magnitude;
  uint wanted = wanted_magnitude();
  uint peak_position = ~0u;
  for (int x = first_x(row); x < row.end; x += scan_step) {
    uvec4 magnitudes = magnitude_of(mix(vec4(0), image[quad_at(row, x)], admitted(row, x)));
    for (int i = 0; i < 4; ++i) {
      uint position = packed_position(ivec2(x + i, row.y));
      peak_position = min(peak_position, magnitudes[i] == peak ? position : ~0u);
      if (magnitudes[i] >= wanted) count_magnitude(magnitudes[i], peak);
    }
  }
  if (peak_position != ~0u) atomicMin(state.peak_position, peak_position);
}
