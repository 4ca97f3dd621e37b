#version 450
// The mean colour of the points in each pixel, the stronger the more there are.
#include "shaders/view/view.h"

layout(push_constant) uniform Parameters { DensityParameters density; };
layout(binding = 0) uniform sampler2DArray sums;
layout(location = 0) in vec2 place;
layout(location = 1) in vec4 colour;
layout(location = 0) out vec4 result;

void main() {
  vec4 sum = texelFetch(sums, ivec3(place, 0), 0);
  vec3 mean = sum.rgb / max(sum.a, 1e-6);
  float crowding = log2(1 + sum.a) / log2(1 + density.crowd);
  float strength = sum.a > 0 ? min(0.4 + 0.6 * crowding, 1) : 0;
  // Without a background, the points are blended over whatever is beneath.
  vec4 background = unpackUnorm4x8(density.background);
  result = background.a > 0 ? vec4(mix(background.rgb, mean, strength), 1) : vec4(mean, min(strength + 0.1, 0.8));
}
