// Kernel look-ups, shared by the gridders and the degridder so that each is the other's adjoint.
#extension GL_EXT_control_flow_attributes : require
#include "shaders/raster/raster.h"
#include "shaders/shared/select.glsl"

layout(constant_id = 0) const int canvas_side = 1;
layout(constant_id = 1) const int kernel_pixels = 1;
layout(constant_id = 2) const int bin_pixels = 1;
layout(constant_id = 3) const int table_steps = 1;
layout(constant_id = 4) const bool hardware_filter = true;
layout(constant_id = 5) const int lookup = 0;
layout(constant_id = 6) const int support = 1;

layout(push_constant) uniform Block { SplatParameters parameters; };
layout(binding = 0) uniform usamplerBuffer records;
// Layer i holds four taps from tap i - taps_before on, against the sample's place in its cell.
// For a formula, texel 0 holds its beta and decay, and the next table_steps texels its series.
layout(binding = 1) uniform sampler1DArray kernel_table;
// Layer i holds the weights of the touched planes i - 3 to i, against the sample's place.
layout(binding = 2) uniform sampler1DArray plane_table;

vec4 interpolate(sampler1DArray table, int steps, float texel, int layer) {
  if (hardware_filter) {
    return textureLod(table, vec2((texel + 0.5) * (1.0 / float(steps + 1)), layer), 0);
  }
  // As a GPU's sampler does it, with 8-bit weights.
  int left = int(texel);
  float weight = floor((texel - float(left)) * 256 + 0.5) / 256;
  return mix(texelFetch(table, ivec2(left, layer), 0), texelFetch(table, ivec2(left + 1, layer), 0),
             weight);
}

// The kernel at x, which runs from -1 to 1 across it.
vec4 formula(vec4 x) {
  vec2 shape = texelFetch(kernel_table, ivec2(0), 0).xy;
  vec4 y = max((1 - x) * (1 + x), 0);
  // This form of sqrt(y) - 1 does not cancel near the centre.
  if (lookup == lookup_semicircle) return exp(-shape.x * x * x / (1 + sqrt(y)));
  vec4 sum = vec4(0);
  [[unroll]] for (int i = table_steps; i > 0; --i) {
    vec4 terms = texelFetch(kernel_table, ivec2(i, 0), 0);
    sum = (((sum * y + terms.w) * y + terms.z) * y + terms.y) * y + terms.x;
  }
  return sum * exp(-shape.y * x * x);
}

// Taps `first` to `first` + 3 of a kernel that starts `fraction` past a cell; zero beyond its ends.
vec4 taps_from(int first, float fraction) {
  int layer = first + taps_before;
  float texel = fraction * float(table_steps);
  if (lookup == lookup_linear) return interpolate(kernel_table, table_steps, texel, layer);
  if (lookup == lookup_nearest) return texelFetch(kernel_table, ivec2(texel + 0.5, layer), 0);
  ivec4 tap = first + ivec4(0, 1, 2, 3);
  vec4 x = (vec4(2 * tap + 2 - support) - 2 * fraction) * (1.0 / float(support));
  return mix(vec4(0), formula(x), lessThan(uvec4(tap), uvec4(support)));
}

// A bin is one or two pixels wide, so this many of a word's top bits count its cells.
const int fraction_bits = place_bits - bin_pixels;

// The cell of its bin where a sample's kernel starts.
int first_cell(uint word) {
  return int(word >> half_w_bits + fraction_bits);
}

float fraction_of(uint word) {
  return float(int(word >> half_w_bits) & (1 << fraction_bits) - 1) / float(1 << fraction_bits);
}

// The four taps that fall in a sprite's pixel, from -1 on, and in the next.
vec4 taps(uint word, int pixel) {
  return taps_from(2 * pixel - first_cell(word), fraction_of(word));
}

// The weights of the four planes from first_plane on.
vec4 plane_weights(uvec4 record, int slab) {
  const uint mask = (1u << half_w_bits) - 1u;
  int place = int((record.x & mask) << half_w_bits | (record.y & mask));
  return interpolate(plane_table, plane_steps,
                     float(place) * (float(plane_steps) / float(1 << 2 * half_w_bits)),
                     parameters.first_plane - slab + max_planes_per_pass - 1);
}

ivec2 pixel_of(uint address) {
  return ivec2(address, address >> pixel_bits) & ((1 << pixel_bits) - 1);
}

int slab_of(uint address) {
  return int(address >> 2 * pixel_bits);
}
