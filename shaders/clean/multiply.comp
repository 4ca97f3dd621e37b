#version 450

// Multiplies spectra and a radial filter, two cells at a time.

#include "shaders/clean/list.h"
#include "shaders/shared/complex.glsl"

layout(local_size_x = list_invocations) in;
layout(push_constant) uniform Push { MultiplyParameters parameters; };
// The target may be one of the factors.
layout(binding = 0) buffer Target { vec4 target[]; };
layout(binding = 1) buffer First { vec4 first[]; };
layout(binding = 2) buffer Second { vec4 second[]; };
layout(binding = 3) uniform samplerBuffer table;

float filter_at(int u, int v) {
  vec2 cycles = vec2(u, v) / vec2(parameters.grid_width, parameters.grid_height);
  float place = min(length(cycles) * parameters.steps_per_cycle, float(parameters.last_step));
  int below = min(int(place), parameters.last_step - 1);
  return mix(texelFetch(table, below).x, texelFetch(table, below + 1).x, place - below);
}

void main() {
  int at = 2 * int(gl_GlobalInvocationID.x);
  int row = int(gl_GlobalInvocationID.y);
  if (at >= parameters.count) return;
  int u = parameters.first_u + row;
  int v = parameters.first_v + at;
  int index = (row * parameters.pitch + parameters.column + at) / 2;
  vec4 pair = first[index];
  if (parameters.has_second != 0) {
    vec4 other = second[index];
    pair = pair_times(pair, other.xy, other.zw);
  }
  // Every row but the first and the last stands for its mirror image too.
  int copies = int(2 * u <= parameters.grid_width) + int(u > 0 && 2 * u < parameters.grid_width);
  float weight = copies / (float(parameters.grid_width) * float(parameters.grid_height));
  target[index] = pair * vec2(filter_at(u, v), filter_at(u, v + 1)).xxyy * vec2(weight, -weight).xyxy;
}
