#version 450
// Copies the wanted outputs of each transform to a column, for the transform along the other axis.
#include "shaders/fourier/slab.glsl"

layout(binding = 0) readonly buffer Slab { vec2 slab[]; };
layout(binding = 1) writeonly buffer Target { vec4 target[]; };

// A workgroup takes a square, so that both its reads and its writes share cache lines.
const int side = 8;

void main() {
  int lane = int(gl_LocalInvocationID.x);
  int at = int(gl_WorkGroupID.x) * side + lane / side;
  int row = 2 * (int(gl_WorkGroupID.y) * side + lane % side);
  if (at >= parameters.count || row >= parameters.rows) return;
  int index = slab_index(row, parameters.first + at);
  target[at * parameters.pitch + (parameters.column + row) / 2] =
      vec4(slab[index], slab[index + full_length]);
}
