// Romein (2012): the canvas is cut into squares as wide as the kernel, and an invocation has the
// same cell in each. It follows a track, and adds its sum only when the kernel leaves its cell.
#include "shaders/projection/scatter.glsl"

void main() {
  int width = parameters.width;
  int id = int(gl_GlobalInvocationID.x);
  if (id >= width * width) return;
  ivec2 own = ivec2(id % width, id / width);
  int first = parameters.begin + int(gl_WorkGroupID.y) * track_samples;
  int end = min(first + track_samples, parameters.end);

  ivec2 held = ivec2(-1);
  vec2 sum = vec2(0);
  for (int index = first; index < end; ++index) {
    uvec4 place = texelFetch(places, index);
    ivec2 corner = first_cell(place);
    // Floats divide much faster, and are exact here.
    ivec2 squares = ivec2((vec2(corner - own + width) - 0.5) / float(width));
    ivec2 cell = own + squares * width;
    if (cell != held) {
      if (index > first) add_to_canvas(held, sum);
      held = cell;
      sum = vec2(0);
    }
    sum += times(texelFetch(values, index).xy, tap(kernel_at(place), cell - corner));
  }
  add_to_canvas(held, sum);
}
