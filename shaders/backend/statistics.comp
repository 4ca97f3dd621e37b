#version 450

#include "shaders/backend/pixel_scan.glsl"
#include "shaders/backend/statistics.h"
#include "shaders/shared/magnitude.glsl"

layout(push_constant) uniform Push { StatisticsParameters parameters; };
layout(binding = 3) writeonly buffer Partials { PartialStatistics partials[]; };

void main() {
  Row row = scan_row(parameters.band);
  PartialStatistics found = PartialStatistics(0.0, 0, row.y, 0.0, 0.0, 0.0, 0, 0);
  for (int x = first_x(row); x < row.end; x += scan_step) {
    vec4 values = image[quad_at(row, x)];
    bvec4 inside = admitted(row, x);
    bvec4 finite = lessThan(magnitude_of(values), uvec4(infinite_magnitude));
    for (int i = 0; i < 4; ++i) {
      bool counts = inside[i] && finite[i];
      bool first = counts && found.pixels == 0;
      float value = counts ? values[i] : 0.0;
      if (first || abs(value) > abs(found.peak)) {
        found.peak = value;
        found.peak_x = x + i;
      }
      if (first || (counts && value > found.maximum)) found.maximum = value;
      found.sum += value;
      found.sum_of_squares += value * value;
      found.pixels += int(counts);
      found.non_finite_pixels += int(inside[i] && !finite[i]);
    }
  }
  uint group = parameters.band.first_group + gl_WorkGroupID.y;
  partials[group * scan_invocations + gl_LocalInvocationIndex] = found;
}
