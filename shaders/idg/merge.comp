#version 450
// Sums the images of a subgrid's groups, each times what it sees.
#include "shaders/idg/view.glsl"

layout(binding = 3) uniform samplerBuffer group_images;
layout(binding = 4) writeonly buffer Images { vec2 images[]; };
layout(binding = 5) readonly buffer Subgrids { IdgSubgrid subgrids[]; };

void main() {
  int subgrid = int(gl_GlobalInvocationID.x) / quads;
  int quad = int(gl_GlobalInvocationID.x) % quads;
  if (subgrid >= parameters.count) return;
  Quad sum = repeated(vec2(0));
  int group = subgrids[subgrid].first_group;
  int end = subgrids[subgrid].end_group;
  do {
    int at = 2 * (group * quads + quad);
    sum = plus(sum, times(Quad(texelFetch(group_images, at), texelFetch(group_images, at + 1)),
                          view_of(group, quad)));
  } while (++group < end);
  ivec4 pixels = pixels_of(subgrid, quad);
  [[unroll]] for (int m = 0; m < 4; ++m) images[pixels[m]] = vec2(sum.real[m], sum.imag[m]);
}
