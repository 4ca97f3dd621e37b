#version 450

// Adds shifted, scaled copies of one image to another. Each pixel sums its own, in order.

#include "shaders/clean/list.h"

layout(local_size_x = list_invocations) in;
layout(push_constant) uniform Push { CopiesParameters parameters; };
layout(binding = 0) buffer Target { float target[]; };
layout(binding = 1) readonly buffer Source { float source[]; };
layout(binding = 2) uniform samplerBuffer places;  // x, y and the factor
layout(binding = 3) uniform usamplerBuffer rows;   // A CopiesRow for each

void main() {
  int row = int(gl_GlobalInvocationID.y);
  ivec4 texel = ivec4(texelFetch(rows, row));
  CopiesRow own = CopiesRow(texel.x, texel.y, texel.z, texel.w);
  ivec2 pixel = ivec2(own.first_x + int(gl_GlobalInvocationID.x), parameters.first_y + row);
  if (pixel.x >= own.end_x) return;
  ivec2 origin = pixel + ivec2(parameters.source_centre_x, parameters.source_centre_y);
  float sum = 0;
  for (int i = own.first_place; i < own.end_place; ++i) {
    vec4 place = texelFetch(places, i);
    ivec2 at = origin - ivec2(place.xy);
    if (uint(at.x) < uint(parameters.source_width)) {
      sum += place.z * source[at.y * parameters.source_pitch + at.x];
    }
  }
  target[row * parameters.target_pitch + pixel.x] += sum;
}
