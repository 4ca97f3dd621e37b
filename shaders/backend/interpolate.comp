#version 450

#define SCAN_WRITES_IMAGE
#include "shaders/backend/pixel_operations.h"
#include "shaders/backend/pixel_scan.glsl"

layout(push_constant) uniform Push { BlockParameters parameters; };
layout(binding = 3) readonly buffer Blocks { float blocks[]; };

float along_row(int row, ivec2 low, ivec2 high, float share) {
  int start = row * parameters.columns;
  return mix(blocks[start + low.x], blocks[start + high.x], share);
}

float value_at(ivec2 pixel) {
  ivec2 last = ivec2(parameters.columns, parameters.rows) - 1;
  vec2 place = clamp((vec2(pixel) + 0.5) / float(parameters.side) - 0.5, vec2(0), vec2(last));
  ivec2 low = ivec2(place);
  ivec2 high = min(low + 1, last);
  vec2 share = place - vec2(low);
  return mix(along_row(low.y, low, high, share.x), along_row(high.y, low, high, share.x), share.y);
}

void main() {
  Row row = scan_row(parameters.band);
  for (int x = first_x(row); x < row.end; x += scan_step) {
    vec4 values;
    for (int i = 0; i < 4; ++i) values[i] = value_at(ivec2(x + i, row.y));
    image[quad_at(row, x)] = mix(vec4(0), values, on_sky(row, x));
  }
}
