#version 450
#include "shaders/projection/flush.glsl"

layout(binding = 0) uniform sampler2DArray canvas;

vec2 take_from_canvas(ivec2 cell) {
  return texelFetch(canvas, ivec3(cell, 0), 0).xy;
}
