#version 450
// Weights a batch's samples, turns them to the centre of the w-screens, and writes their records.
#include "shaders/sorting/batch.glsl"

// The page's values, and then its weights.
layout(binding = 2) readonly buffer Raw { uint raw[]; };
layout(binding = 3) writeonly buffer Measured { vec4 measured[]; };
layout(binding = 4) writeonly buffer Records { uvec4 records[]; };

// From its bits, so that neither the weight nor the scale need be a normal float.
float scaled_weight(uint bits) {
  if (int(bits) <= 0) return 0;
  int exponent = int(bits >> 23);
  float mantissa = float(bits & 0x7fffffu | (exponent > 0 ? 0x800000u : 0u)) * (1.0 / 0x800000);
  int scaled = clamp(max(exponent, 1) + parameters.weight_exponent, 0, 254);
  return mantissa * parameters.weight_scale * uintBitsToFloat(uint(scaled) << 23);
}

uint rounded(uint fraction, int bits) {
  return min((fraction >> 31 - bits) + 1u >> 1, (1u << bits) - 1u);
}

uint place_in_bin(uvec2 place) {
  return rounded(table.bin_pixels == 1 ? place.x : place.y << 31 | place.x >> 1, place_bits);
}

void main() {
  int i = int(gl_GlobalInvocationID.x);
  if (i >= parameters.count) return;
  uint index = texelFetch(sources, i).x;
  Source source = locate(index);
  vec2 one = scaled_weight(raw[2u * table.samples + index]) * phasor(phase_of(source));
  vec2 value = uintBitsToFloat(uvec2(raw[2u * index], raw[2u * index + 1u]));
  vec2 datum = times(one, mirrored(source, value));
  measured[i] = vec4(datum, one);
  if (parameters.with_records == 0) return;
  uint w = rounded(slab_place(source).x, 2 * half_w_bits);
  records[i] = uvec4(place_in_bin(pixel_place(source, 0u)) << half_w_bits | w >> half_w_bits,
                     place_in_bin(pixel_place(source, 1u)) << half_w_bits | w % (1u << half_w_bits),
                     floatBitsToUint(datum));
}
