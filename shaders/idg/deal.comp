#version 450
// The transpose of merge.comp: gives each group its subgrid's image, times what it sees.
#include "shaders/idg/view.glsl"

layout(constant_id = 4) const int adds = 0;

layout(binding = 3) uniform samplerBuffer images;
layout(binding = 4) buffer GroupImages { Quad group_images[]; };

void main() {
  int own = int(gl_GlobalInvocationID.x);
  int group = own / quads;
  if (group >= parameters.count) return;
  ivec4 pixels = pixels_of(groups[group].subgrid, own % quads);
  Quad sky;
  [[unroll]] for (int m = 0; m < 4; ++m) {
    vec2 value = texelFetch(images, pixels[m]).xy;
    sky.real[m] = value.x;
    sky.imag[m] = value.y;
  }
  Quad seen = times(sky, view_of(group, own % quads));
  if (adds != 0) seen = plus(seen, group_images[own]);
  group_images[own] = seen;
}
