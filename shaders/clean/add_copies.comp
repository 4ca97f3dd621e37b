#version 450

// Adds shifted, scaled copies of one image to another. Each pixel sums its own, in order.

#include "shaders/clean/list.h"

layout(local_size_x = list_invocations) in;
layout(push_constant) uniform Push { CopiesParameters parameters; };
layout(binding = 0) buffer Target { float target[]; };
layout(binding = 1) readonly buffer Source { float source[]; };
layout(binding = 2) uniform samplerBuffer places;  // x, y and the factor
layout(binding = 3) uniform samplerBuffer sky_spans;

void main() {
  ivec2 pixel = ivec2(gl_GlobalInvocationID.xy) + ivec2(parameters.first_x, parameters.first_y);
  ivec2 sky = ivec2(texelFetch(sky_spans, pixel.y).xy);
  if (pixel.x < sky.x || pixel.x >= sky.y) return;
  ivec2 origin = pixel + ivec2(parameters.source_centre_x, parameters.source_centre_y);
  float sum = 0;
  for (int i = parameters.first_place; i < parameters.end_place; ++i) {
    vec4 place = texelFetch(places, i);
    ivec2 at = origin - ivec2(place.xy);
    if (all(lessThan(uvec2(at), uvec2(parameters.source_width, parameters.source_rows)))) {
      sum += place.z * source[at.y * parameters.source_pitch + at.x];
    }
  }
  target[int(gl_GlobalInvocationID.y) * parameters.target_pitch + pixel.x] += sum;
}
