#version 450

// Subtracts the last round's components from every plane of the list, and counts its peaks.

#include "shaders/clean/list.glsl"

layout(local_size_x = list_invocations) in;
layout(binding = 1) buffer Values { float values[]; };

float residual(int plane, int entry) {
  return values[plane * parameters.size + entry];
}

void main() {
  int entry = int(gl_GlobalInvocationID.x);
  if (state.status != status_running || entry >= parameters.size) return;
  int logged = state.logged;
  vec4 place = texelFetch(places, entry);
  for (int plane = 0; plane < planes; ++plane) {
    float value = residual(plane, entry);
    for (int i = 0; i < logged; ++i) {
      vec2 offset = place.xy - vec2(numbers[logged_at(i)], numbers[logged_at(i) + 1]);
      for (int j = 0; j < seen; ++j) value -= logged_flux(i, plane, j) * response(plane, j, offset);
    }
    values[plane * parameters.size + entry] = value;
  }
  float peak = peak_value(entry, place.z);
  numbers[parameters.peaks + entry] = peak;
  count_magnitude(magnitude_of(peak), state.top_magnitude);
}
