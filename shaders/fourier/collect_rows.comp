#version 450
// Copies the wanted outputs of each transform to a row.
#include "shaders/fourier/slab.glsl"

layout(binding = 0) readonly buffer Slab { vec2 slab[]; };
layout(binding = 1) writeonly buffer Target { vec4 target[]; };

void main() {
  int at = 2 * int(gl_GlobalInvocationID.x);
  int row = int(gl_GlobalInvocationID.y);
  if (at >= parameters.count) return;
  int k = parameters.first + at;
  target[row * parameters.pitch + (parameters.column + at) / 2] =
      vec4(slab[slab_index(row, k)], slab[slab_index(row, k + 1)]);
}
