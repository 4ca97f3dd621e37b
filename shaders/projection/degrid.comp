#version 450
// The adjoint of every gridder: an invocation gathers some rows of one sample's kernel.
#include "shaders/projection/kernel.glsl"

layout(local_size_x = projection_workgroup) in;
layout(binding = 3) uniform sampler2DArray canvas;
layout(binding = 4) buffer Sums { vec2 sums[]; };

void main() {
  int index = parameters.begin + int(gl_GlobalInvocationID.x);
  if (index >= parameters.end) return;
  uvec4 place = texelFetch(places, index);
  ivec2 corner = first_cell(place);
  Kernel kernel = kernel_at(place);
  vec2 sum = vec2(0);
  for (int row = parameters.first_row; row < parameters.end_row; ++row) {
    vec2 along = vec2(0);
    for (int column = 0; column < parameters.width; ++column) {
      ivec2 cell = ivec2(column, row);
      along += times(texelFetch(canvas, ivec3(corner + cell, 0), 0).xy, tap(kernel, cell));
    }
    sum += along;
  }
  sums[index] += sum;
}
