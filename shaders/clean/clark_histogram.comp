#version 450

// Counts the pixels between the floor and the peak, by magnitude.

#include "shaders/backend/pixel_scan.glsl"
#include "shaders/clean/clark.h"
#include "shaders/shared/magnitude.glsl"

layout(push_constant) uniform Push { SelectParameters parameters; };
layout(binding = 3) buffer Histogram { int counts[]; };

void main() {
  Row row = scan_row(parameters.band);
  for (int x = first_x(row); x < row.end; x += scan_step) {
    uvec4 magnitudes = magnitude_of(mix(vec4(0), image[quad_at(row, x)], admitted(row, x)));
    for (int i = 0; i < 4; ++i) {
      if (magnitudes[i] < parameters.floor_magnitude) continue;
      uint bin = (parameters.peak_magnitude - magnitudes[i]) >> bin_shift;
      if (bin < image_bins) atomicAdd(counts[bin], 1);
    }
  }
}
