#version 450
// One sprite of 3 x 3 cells carries a point's values for sixteen trials.
#include "shaders/search/parameters.glsl"

layout(binding = 0) readonly buffer Values { vec2 values[]; };  // [image][point]

layout(location = 0) in uvec4 sprite;
layout(location = 0) flat out vec4 along_v;  // Three taps, and the first cell.
layout(location = 1) flat out vec4 along_u;
layout(location = 2) flat out vec4 layers[search_layers];

vec3 taps(uint word) {
  const uint max_tap = (1u << search_tap_bits) - 1;
  return vec3(uvec3(word, word >> search_tap_bits, word >> 2 * search_tap_bits) & max_tap) / max_tap;
}

vec2 plane(int number) {
  const uint at = 2 * number * given.points + sprite.y / 2;
  const vec2 conjugate = vec2(1, sprite.y % 2 == 0 ? 1 : -1);
  const vec2 a = values[at] * conjugate;
  const vec2 b = values[at + given.points] * conjugate;
  return vec2(a.x - b.y, a.y + b.x);
}

void main() {
  const vec2 first = vec2(sprite.x & 0xffff, sprite.x >> 16);
  gl_Position = vec4((first + 1.5) * (2.0 / given.side) - 1, 0, 1);
  gl_PointSize = 3;
  along_v = vec4(taps(sprite.z), first.x);
  along_u = vec4(taps(sprite.w), first.y);
  layers[0] = vec4(plane(0), plane(1));
  layers[1] = vec4(plane(2), plane(3));
  layers[2] = vec4(plane(4), plane(5));
  layers[3] = vec4(plane(6), plane(7));
}
