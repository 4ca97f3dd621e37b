// Kernel look-ups, shared by the gridder and the degridder so that each is the other's adjoint.
#extension GL_EXT_control_flow_attributes : require
#include "shaders/raster/raster.h"

layout(constant_id = 0) const int canvas_side = 1;
layout(constant_id = 1) const int kernel_pixels = 1;
layout(constant_id = 2) const int bin_pixels = 1;
layout(constant_id = 3) const int table_steps = 1;
layout(constant_id = 4) const bool hardware_filter = true;

layout(push_constant) uniform Block { SplatParameters parameters; };
layout(binding = 0) uniform usamplerBuffer records;
// Layer i holds the two taps that fall in a sprite's pixel i, against the sample's place.
layout(binding = 1) uniform sampler1DArray kernel_table;
// Layer i holds the weights of the touched planes i - 3 to i, against the sample's place.
layout(binding = 2) uniform sampler1DArray plane_table;

vec4 look_up(sampler1DArray table, uint place, int bits, int layer) {
  float texel = float(int(place)) * (float(table_steps) / float(1 << bits));
  if (hardware_filter) {
    return textureLod(table, vec2((texel + 0.5) * (1.0 / float(table_steps + 1)), layer), 0);
  }
  // As a GPU's sampler does it, with 8-bit weights.
  int left = int(texel);
  float weight = floor((texel - float(left)) * 256 + 0.5) / 256;
  return mix(texelFetch(table, ivec2(left, layer), 0), texelFetch(table, ivec2(left + 1, layer), 0),
             weight);
}

vec2 taps(uint word, int pixel) {
  return look_up(kernel_table, word >> half_w_bits, place_bits, pixel).xy;
}

// The weights of the four planes from first_plane on.
vec4 plane_weights(uvec4 record, int slab) {
  const uint mask = (1u << half_w_bits) - 1u;
  return look_up(plane_table, (record.x & mask) << half_w_bits | (record.y & mask), 2 * half_w_bits,
                 parameters.first_plane - slab + most_planes_per_pass - 1);
}

ivec2 pixel_of(uint address) {
  return ivec2(address, address >> pixel_bits) & ((1 << pixel_bits) - 1);
}

int slab_of(uint address) {
  return int(address >> 2 * pixel_bits);
}
