#version 450
// Transposes each plane of the slab in place.
#include "shaders/search/parameters.glsl"

layout(local_size_x = search_tile, local_size_y = search_tile) in;
layout(binding = 0) buffer Slab { vec2 slab[]; };

void main() {
  const ivec3 at = ivec3(gl_GlobalInvocationID);
  if (at.x >= at.y) return;
  const int here = (at.z * given.side + at.y) * given.side + at.x;
  const int there = (at.z * given.side + at.x) * given.side + at.y;
  const vec2 own = slab[here];
  slab[here] = slab[there];
  slab[there] = own;
}
