#version 450

// Subtracts the newest component from every plane of the list, and finds each workgroup's peak.

#include "shaders/clean/list.glsl"

layout(binding = 3) readonly buffer Psfs { float psfs[]; };
layout(binding = 4) uniform samplerBuffer places;  // x, y and the weight

void subtract_newest(int entry, vec2 place) {
  ivec2 shape = ivec2(parameters.psf_width, parameters.psf_height);
  ivec2 at = ivec2(place - texelFetch(places, newest_entry).xy) + shape / 2;
  if (any(greaterThanEqual(uvec2(at), uvec2(shape)))) return;
  int first = at.y * parameters.psf_pitch + at.x;
  int stride = shape.y * parameters.psf_pitch;
  for (int plane = 0; plane < members * products; ++plane) {
    int i = plane / products;
    float response = 0;
    if (taylor != 0) {
      for (int j = 0; j < members; ++j) {
        response += newest_fluxes[j * products + plane % products] * psfs[first + (i + j) * stride];
      }
    } else {
      response = newest_fluxes[plane] * psfs[first + i * stride];
    }
    values[plane * parameters.size + entry] -= response;
  }
}

float peak_value(int entry, float weight) {
  float value = combined(0, 0, entry);
  if (peak_rows * products > 1) {
    float squares = value * value;
    for (int part = 1; part < peak_rows * products; ++part) {
      float other = combined(part / products, part % products, entry);
      squares += other * other;
    }
    value = value < 0 ? -sqrt(squares) : sqrt(squares);
  }
  return negatives == negatives_skip && value < 0 ? 0 : value * weight;
}

void main() {
  if (state.status != status_running) return;
  prepare_workgroup_peak();
  int entry = int(gl_GlobalInvocationID.x);
  Peak own = no_peak;
  if (entry < parameters.size) {
    vec4 place = texelFetch(places, entry);
    if (state.components > 0) subtract_newest(entry, place.xy);
    own = peak_at(ivec2(entry, 0), peak_value(entry, place.z));
  }
  Peak peak = workgroup_peak(own, 0);
  if (gl_LocalInvocationIndex == 0) peaks[gl_WorkGroupID.x] = peak;
}
