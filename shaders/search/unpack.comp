#version 450
// Copies planes of the canvas into the slab that is transformed.
#include "shaders/search/parameters.glsl"

layout(local_size_x = search_workgroup) in;
layout(binding = 0) uniform sampler2DArray canvas;
layout(binding = 1) writeonly buffer Slab { vec2 slab[]; };

void main() {
  const ivec3 at = ivec3(gl_GlobalInvocationID);
  if (at.x >= given.side) return;
  const int plane = given.first_plane + at.z;
  const vec4 cell = texelFetch(canvas, ivec3(at.xy, plane / 2), 0);
  slab[(at.z * given.side + at.y) * given.side + at.x] = plane % 2 == 0 ? cell.xy : cell.zw;
}
