#version 450
// Applies the w-screen and the taper correction, and adds the real part to the image.
#include "shaders/fourier/slab.glsl"
#include "shaders/fourier/screen.glsl"

layout(binding = 0) readonly buffer Slab { vec2 slab[]; };
layout(binding = 1) buffer Target { vec4 image[]; };

void main() {
  int x = 4 * int(gl_GlobalInvocationID.x);
  int row = int(gl_GlobalInvocationID.y);
  if (x >= parameters.count) return;
  vec4 pixels;
  [[unroll]] for (int i = 0; i < 4; ++i) {
    int k = parameters.first + x + i;
    float real = times(slab[slab_index(row, k)], screen(row, k)).x;
    pixels[i] = x + i < parameters.count ? real : 0;
  }
  image[row * parameters.pitch + x / 4] += pixels;
}
