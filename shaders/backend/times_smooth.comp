#version 450

// Multiplies an image by the cubics through a coarse grid of values, as smooth_image draws them.

#include "shaders/backend/pixel_operations.h"
#include "shaders/backend/pixel_scan.glsl"

layout(constant_id = 0) const int adds = 0;
layout(push_constant) uniform Push { SmoothParameters parameters; };
layout(binding = 3) readonly buffer Coarse { float coarse[]; };
layout(binding = 4) buffer Target { vec4 target[]; };

vec4 cubic_weights(int pixel) {
  float t = float(pixel % parameters.step) / float(parameters.step);
  return vec4(-t * (t - 1) * (t - 2) / 6, (t + 1) * (t - 1) * (t - 2) / 2,
              -(t + 1) * t * (t - 2) / 2, (t + 1) * t * (t - 1) / 6);
}

vec4 four_from(int at) {
  return vec4(coarse[at], coarse[at + 1], coarse[at + 2], coarse[at + 3]);
}

void main() {
  Row row = scan_row(parameters.band);
  int pitch = parameters.columns;
  vec4 down = cubic_weights(row.y);
  for (int x = first_x(row); x < row.end; x += scan_step) {
    vec4 pattern;
    vec4 around = vec4(0);
    for (int i = 0; i < 4; ++i) {
      int pixel = min(x + i, row.end - 1);
      if (i == 0 || pixel % parameters.step == 0) {
        int at = row.y / parameters.step * pitch + pixel / parameters.step;
        around = down.x * four_from(at) + down.y * four_from(at + pitch) +
                 down.z * four_from(at + 2 * pitch) + down.w * four_from(at + 3 * pitch);
      }
      pattern[i] = dot(around, cubic_weights(pixel));
    }
    int quad = quad_at(row, x);
    vec4 values = parameters.factor * pattern * image[quad];
    if (adds != 0) values += target[quad];
    target[quad] = mix(vec4(0), values, on_sky(row, x));
  }
}
