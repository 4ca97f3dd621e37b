// Kernel look-ups, shared by the gridders and the degridder so that each is the other's adjoint.
#include "shaders/projection/projection.h"
#include "shaders/shared/complex.glsl"

layout(constant_id = 0) const bool in_volume = false;
layout(constant_id = 1) const bool hardware_filter = true;
layout(constant_id = 2) const bool interpolates = true;
layout(constant_id = 3) const bool between_planes = true;
layout(constant_id = 4) const bool even = true;

layout(push_constant) uniform Block { ConvolveParameters parameters; };
layout(binding = 0) uniform usamplerBuffer places;
// One of these holds the set: a quadrant's planes, and unless it is even, those of the other three.
layout(binding = 1) uniform sampler3D volume;
layout(binding = 2) uniform sampler2DArray layers;

ivec2 first_cell(uvec4 place) {
  return ivec2(place.xy >> cell_fraction_bits);
}

// What a look-up needs to know of a sample.
struct Kernel {
  vec2 start;  // How far the first cell lies from the sample.
  float plane;
  float sign;  // -1 below the central w, where the kernel is conjugated and turned about.
};

Kernel kernel_at(uvec4 place) {
  const int one = 1 << cell_fraction_bits;
  vec2 fraction = vec2(ivec2(place.xy) & one - 1) / float(one);
  return Kernel(1 - 0.5 * float(parameters.width) - fraction,
                uintBitsToFloat(place.z & 0x7fffffffu), int(place.z) < 0 ? -1.0 : 1.0);
}

vec2 entry(ivec2 texel, int layer) {
  return in_volume ? texelFetch(volume, ivec3(texel, layer), 0).xy
                   : texelFetch(layers, ivec3(texel, layer), 0).xy;
}

// As a GPU's sampler rounds a weight.
float coarse(float weight) {
  return floor(weight * 256 + 0.5) / 256;
}

vec2 in_plane(vec2 texel, int layer) {
  if (hardware_filter && !in_volume) {
    return textureLod(layers, vec3((texel + 0.5) * parameters.per_side, layer), 0).xy;
  }
  ivec2 low = max(ivec2(ceil(texel)) - 1, 0);
  vec2 past = vec2(coarse(texel.x - float(low.x)), coarse(texel.y - float(low.y)));
  return mix(mix(entry(low, layer), entry(low + ivec2(1, 0), layer), past.x),
             mix(entry(low + ivec2(0, 1), layer), entry(low + 1, layer), past.x), past.y);
}

vec2 look_up(vec2 texel, float plane, int first_layer) {
  if (!interpolates) return entry(ivec2(texel + 0.5), first_layer + int(plane));
  if (!between_planes) return in_plane(texel, first_layer);
  if (hardware_filter && in_volume) {
    return textureLod(volume, vec3((texel + 0.5) * parameters.per_side,
                                   (plane + float(first_layer) + 0.5) * parameters.per_layer), 0).xy;
  }
  int low = min(int(plane), parameters.planes - 2);
  return mix(in_plane(texel, first_layer + low), in_plane(texel, first_layer + low + 1),
             coarse(plane - float(low)));
}

// The kernel's value so many cells past its first.
vec2 tap(Kernel kernel, ivec2 cell) {
  vec2 offset = (kernel.start + vec2(cell)) * kernel.sign;
  int quadrant = even ? 0 : int(offset.x < 0) + 2 * int(offset.y < 0);
  vec2 value = look_up(abs(offset) * parameters.entries, kernel.plane, quadrant * parameters.planes);
  return vec2(value.x, value.y * kernel.sign);
}
