#version 450

#include "shaders/backend/pixel_operations.h"
#include "shaders/backend/pixel_scan.glsl"

layout(constant_id = 0) const int operation = operation_assign;
layout(push_constant) uniform Push { ApplyParameters parameters; };
layout(binding = 3) buffer Target { vec4 target[]; };

vec4 result(vec4 old, vec4 scaled, int x, int y) {
  if (operation == operation_add) return old + scaled;
  if (operation == operation_multiply) return old * scaled;
  if (operation == operation_positive) return max(scaled, 0.0);
  if (operation == operation_hypot) {
    vec4 size = sqrt(old * old + scaled * scaled);
    return mix(size, -size, lessThan(floatBitsToInt(old), ivec4(0)));
  }
  if (operation == operation_thin) {
    bvec4 in_column = equal((x + ivec4(0, 1, 2, 3)) % parameters.step, ivec4(parameters.x));
    return mix(vec4(0), old, both(in_column, bvec4(y % parameters.step == parameters.y)));
  }
  return scaled;
}

void main() {
  Row row = scan_row(parameters.band);
  for (int x = first_x(row); x < row.end; x += scan_step) {
    int quad = quad_at(row, x);
    vec4 values = result(target[quad], parameters.factor * image[quad], x, row.y);
    target[quad] = mix(vec4(0), values, on_sky(row, x));
  }
}
