#version 450
#include "shaders/fourier/slab.glsl"
#include "shaders/fourier/screen.glsl"

layout(binding = 1) readonly buffer Source { float image[]; };

// Pairs begin at an even distance from the centre, which can be one pixel outside the image.
vec2 screened(int row, int at) {
  int x = parameters.column + at;
  float pixel = x >= 0 && x < parameters.pitch ? image[row * parameters.pitch + x] : 0;
  // Models are mostly empty.
  return pixel == 0 ? vec2(0) : pixel * screen(row, parameters.first + at);
}

vec4 input_pair(int row, int at) {
  return vec4(screened(row, at), screened(row, at + 1));
}

#include "shaders/fourier/split.glsl"
