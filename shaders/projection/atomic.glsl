// Scatter: an invocation adds one column of one sample's kernel straight to the canvas.
#include "shaders/projection/scatter.glsl"

void main() {
  int column = int(gl_GlobalInvocationID.x) % parameters.width;
  int index = parameters.begin + int(gl_GlobalInvocationID.x) / parameters.width;
  if (index >= parameters.end) return;
  uvec4 place = texelFetch(places, index);
  vec2 value = texelFetch(values, index).xy;
  Kernel kernel = kernel_at(place);
  for (int row = 0; row < parameters.width; ++row) {
    ivec2 cell = ivec2(column, row);
    add_to_canvas(first_cell(place) + cell, times(value, tap(kernel, cell)));
  }
}
