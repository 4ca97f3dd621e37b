#version 450
#include "shaders/fourier/slab.glsl"

layout(binding = 1) readonly buffer Source { vec4 source[]; };

vec4 input_pair(int row, int at) {
  return source[row * parameters.pitch + (parameters.column + at) / 2];
}

#include "shaders/fourier/split.glsl"
